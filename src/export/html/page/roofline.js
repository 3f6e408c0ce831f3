"use strict";

// Instructions a second over instructions a byte, on logarithmic axes.
function showRoofline(section, report) {
  const points = report.counted_kernels
    .filter((kernel) => kernel.instructions && kernel.bytes)
    .map((kernel) => ({
      kernel,
      x: kernel.instructions / kernel.bytes,
      y: (kernel.instructions * kernel.count * 1e9) / kernel.total_ns,
    }))
    .filter(({x, y}) => x > 1e-12 && x < 1e12 && y > 0 && y < 1e20);
  if (points.length === 0) return;

  const bandwidth = report.peak_bytes_per_s || Math.max(...points.map(({x, y}) => y / x));
  const ceiling = report.peak_instructions_per_s || Math.max(...points.map(({y}) => y));
  const ridge = ceiling / bandwidth;
  const axis = (values, firstPixel, lastPixel) => {
    const low = Math.floor(Math.log10(Math.min(...values)) - 0.2);
    const high = Math.ceil(Math.log10(Math.max(...values)) + 0.2);
    return {
      ticks: Array.from({length: high - low + 1}, (_, index) => 10 ** (low + index)),
      at: (value) => firstPixel + ((Math.log10(value) - low) / (high - low)) * (lastPixel - firstPixel),
    };
  };
  const across = axis([ridge, ...points.map(({x}) => x)], 80, 880);
  const [least, most] = [across.ticks[0], across.ticks.at(-1)];
  const up = axis([ceiling, least * bandwidth, ...points.map(({y}) => y)], 350, 15);
  const label = (x, y, anchor, text, more = {}) => shape("text", {x, y, "text-anchor": anchor, ...more}, text);
  const tickText = (tick) => (tick < 1 ? tick.toPrecision(1) : amountText(tick).replace(/\.0+/, ""));
  const roof = [[least, least * bandwidth], [ridge, ceiling], [most, ceiling]];
  const allNs = sum(points, ({kernel}) => kernel.total_ns);

  const chart = shape("svg", {class: "roofline", viewBox: "0 0 900 395", role: "img", "aria-label": "Roofline"},
    across.ticks.flatMap((tick) => [
      shape("line", {x1: across.at(tick), x2: across.at(tick), y1: 15, y2: 350}),
      label(across.at(tick), 366, "middle", tickText(tick))]),
    up.ticks.flatMap((tick) => [
      shape("line", {x1: 80, x2: 880, y1: up.at(tick), y2: up.at(tick)}),
      label(72, up.at(tick) + 4, "end", tickText(tick))]),
    label(480, 386, "middle", "Instructions for each byte of device memory"),
    label(-182, 16, "middle", "Instructions a second", {transform: "rotate(-90)"}),
    shape("polyline", {points: roof.map(([x, y]) => `${across.at(x)},${up.at(y)}`).join(" ")}),
    points.map(({kernel, x, y}) =>
      shape("circle", {cx: across.at(x), cy: up.at(y), r: 4 + 8 * Math.sqrt(kernel.total_ns / allNs)},
        shape("title", {}, `${kernel.name}\n${amountText(y)} instructions/s, ${rateText(y / x)}, ${durationText(kernel.total_ns)}`))),
    points.slice(0, 6).map(({kernel, x, y}) =>
      label(across.at(x), up.at(y) + 25, "middle", kernel.brief_name.slice(0, 30), {class: "label"})));

  const origin = (peak) => (peak ? "the device's peak" : "the highest in this trace, as the device's peak is not known");
  section.hidden = false;
  section.append(element("div", {class: "card"}, chart), element("p", {class: "quiet"},
    `The slope is ${rateText(bandwidth)}: ${origin(report.peak_bytes_per_s)}. ` +
    `The top is ${amountText(ceiling)} instructions of whole waves a second: ${origin(report.peak_instructions_per_s)}.`));
}
