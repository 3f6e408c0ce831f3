"use strict";

const report = JSON.parse(byId("data").textContent);
const runNs = report.end_ns - report.start_ns;

function showHeader() {
  const [first] = report.processes;
  const products = [...new Set(report.devices.map((device) => device.product))];
  const processCount = report.processes.length + (report.processes_left_out ?? 0);
  const who = processCount > 1 ? `${processCount} processes` : `pid ${first.pid}, ${first.ending}`;
  document.title = `${first.command} – warpwave`;
  byId("command").append(first.command);
  byId("subtitle").append([...products, who].join(" · "));

  const busyNs = sum(report.devices, (device) => device.busy_ns);
  const idleNs = sum(report.devices, (device) => device.idle_ns);
  const peakBytes = Math.max(0, ...report.devices.map((device) => device.peak_memory_bytes));
  const devices = report.devices.length > 1 ? `${report.devices.length} devices` : "Device";
  const figures = {
    "Traced for": durationText(runNs),
    [`${devices} busy`]: busyNs && `${durationText(busyNs)} (${((100 * busyNs) / (busyNs + idleNs)).toFixed(0)}%)`,
    [`${devices} idle`]: busyNs && durationText(idleNs),
    "Launches": countText(sum(report.processes, (process) => process.kernels)),
    "Peak device memory": peakBytes && sizeText(peakBytes),
    "Records": `${countText(sum(report.processes, (process) => process.records))}, ${report.is_complete ? "none lost" : "incomplete"}`,
  };
  for (const [name, value] of Object.entries(figures)) {
    if (value) byId("figures").append(element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  }
  byId("warnings").hidden = report.warnings.length === 0;
  byId("warnings").append(...report.warnings.map((warning) => element("li", {}, warning)));
  byId("notes").append(...[report.completeness, ...report.notes].map((note) => element("p", {}, note)));
}

function showFindings(timeline) {
  const cards = report.findings.map((finding) => {
    const look = () => {
      timeline.showAround(finding.example.offset_ns, finding.example.duration_ns);
      byId("timeline").scrollIntoView({block: "nearest"});
    };
    return element("article", {class: "card finding"},
      element("h3", {}, finding.title),
      element("p", {class: "stake"}, `${durationText(finding.at_stake_ns)} (${finding.percent.toFixed(0)}%)`, meter(finding.percent)),
      element("p", {}, finding.evidence.replace(/(\d) us\b/g, "$1 µs")),
      element("p", {}, element("strong", {}, "Next: "), finding.next_step),
      finding.example && element("button", {class: "link", click: look}, "Show the worst case"));
  });
  byId("findings").append(cards.length > 0
    ? element("div", {class: "findings"}, cards)
    : element("p", {class: "quiet"}, "None: no known fault takes 5% of the devices' time."));
}

function showTimeline() {
  const {events, slices, left_out: leftOut, resolution_ns: resolutionNs, ...rest} = report.timeline;
  const sentences = [
    slices < events && `Aggregated: ${countText(events)} events are drawn as ${countText(slices)} slices, by merging ` +
      `${resolutionNs ? `neighbours within ${durationText(resolutionNs)}` : "those that overlap deeply"}. Merged slices have no ` +
      "arrows. The tables count every event. For the detail, make a report of a part, with --start and --end.",
    rest.plot_resolution_ns && `Plots show the highest and last value of each ${durationText(rest.plot_resolution_ns)}.`,
    leftOut && `${countText(leftOut)} events are not drawn, as they have no times or there are too many tracks.`,
    rest.lacks_plots && "Only the first 32 plots are shown.",
  ].filter(Boolean);
  byId("aggregation").hidden = sentences.length === 0;
  byId("aggregation").append(sentences.join(" "));
  return new Timeline(new TimelineModel(report.timeline, runNs));
}

function histogram({bins, min_ns: minNs, max_ns: maxNs}, width, height) {
  const most = Math.max(...bins);
  const step = width / bins.length;
  return shape("svg", {class: "histogram", width, height, role: "img"},
    shape("title", {}, `${durationText(minNs)} to ${durationText(maxNs)}, on a logarithmic scale`),
    shape("rect", {class: "base", y: height - 1, width, height: 1}),
    bins.map((count, index) => {
      const rise = Math.max(2, (count / most) * height);
      return count > 0 && shape("rect", {x: index * step, y: height - rise, width: step - 1, height: rise});
    }));
}

const column = (title, key, show) => ({title, value: (row) => row[key], show});
const timeColumn = (title, key) => column(title, key, durationText);

function totalColumns(rows) {
  const allNs = sum(rows, (row) => row.total_ns) || 1;
  const share = (ns) => [percentText((100 * ns) / allNs), meter((100 * ns) / allNs)];
  return [column("Count", "count", countText), timeColumn("Total", "total_ns"), column("Share", "total_ns", share)];
}

function showTable(id, key, columns, details) {
  return new Table(byId(id), report[key], columns, {details, leftOut: report[`${key}_left_out`]});
}

function kernelDetails(kernel) {
  const size = ({x, y, z}) => `${x}×${y}×${z}`;
  const shapes = (kernel.launches ?? []).map((each) =>
    `grid ${size(each.grid)} in groups of ${size(each.workgroup)}: ${countText(each.count)} times, median ${durationText(each.median_ns)}`);
  const sites = report.launch_sites.filter((site) => site.kernels.some(({name}) => name === kernel.name));
  const lines = [
    `shortest ${durationText(kernel.min_ns)}, mean ${durationText(kernel.mean_ns)}, longest ${durationText(kernel.max_ns)}`,
    ...shapes, ...sites.map((site) => `launched from ${site.place}`)];
  return [element("pre", {}, kernel.name), element("pre", {class: "quiet"}, lines.join("\n"))];
}

function showKernels() {
  report.kernels.forEach((kernel, index) => (kernel.bins = report.histograms[index]));
  const table = showTable("kernels", "kernels", [
    column("Kernel", "brief_name", (name, row) => element("span", {title: row.name}, name)),
    ...totalColumns(report.kernels), timeColumn("Median", "median_ns"), timeColumn("p99", "p99_ns"),
    {title: "Groups × size", show: (_, row) => row.usual_launch.replace(" x ", " × ")},
    {title: "Durations", show: (_, row) => histogram(row, 120, 18)},
  ], kernelDetails);
  byId("kernel-filter").oninput = ({target}) => table.filter((row) => row.name.toLowerCase().includes(target.value.toLowerCase()));
}

function showOtherTables() {
  const spread = [timeColumn("Median", "median_ns"), timeColumn("p99", "p99_ns")];
  const words = (name) => name.replace("MEMORY_COPY_", "").replaceAll("_", " ").toLowerCase();
  const list = (lines) => element("pre", {}, lines.join("\n"));
  showTable("counters", "counted_kernels", [
    column("Kernel", "brief_name"), ...totalColumns(report.counted_kernels),
    column("Memory, of peak", "memory_percent", percentText), column("Arithmetic, of peak", "compute_percent", percentText),
  ], (kernel) => list(Object.entries(kernel.means).map(([name, mean]) => `${name}: ${amountText(mean)}`)));
  showTable("launch-sites", "launch_sites", [column("Line", "place"), ...totalColumns(report.launch_sites)], (site) => [
    element("strong", {}, "Kernels"),
    list(site.kernels.map((each) => `${durationText(each.total_ns).padStart(9)}  ${each.name.slice(0, 150)}`)),
    element("strong", {}, "The stack with the most time, innermost first"), list(site.stack)]);
  showTable("ranges", "ranges", [
    column("Range", "name"), ...totalColumns(report.ranges).slice(0, 2), ...spread,
    column("Kernels", "kernels", countText), timeColumn("Kernel time", "kernel_ns"), timeColumn("Copy time", "copy_ns")]);
  showTable("copies", "copies", [
    column("Direction", "name", words), ...totalColumns(report.copies), ...spread,
    column("Size", "bytes", sizeText), column("Rate", "bytes_per_s", rateText)]);
  showTable("calls", "calls", [column("Function", "name"), ...totalColumns(report.calls), ...spread]);
  showTable("processes", "processes", [
    column("Process", "label", (label, row) => [label, quiet(row.ending)]), column("Kernels", "kernels", countText),
    timeColumn("Kernel time", "kernel_ns"), timeColumn("In collectives", "collective_ns"), column("Records", "records", countText)]);
  byId("processes").hidden = report.processes.length < 2;
}

showHeader();
const timeline = showTimeline();
showFindings(timeline);
showKernels();
showRoofline(byId("roofline"), report);
showHotSource(byId("hot-source"), report.hot_functions);
showOtherTables();
