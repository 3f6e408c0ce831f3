"use strict";
// The rows of the timeline. Times are nanoseconds from the start of the report.

const LANE_HEIGHT = 19;
const PLOT_HEIGHT = 36;

// Slices that do not overlap, in order. tracks.cpp describes the numbers.
class Lane {
  constructor(numbers) {
    this.numbers = numbers;
    this.length = numbers.length / 6;
    this.starts = new Float64Array(this.length);
    this.ends = new Float64Array(this.length);
    for (let index = 0, end = 0; index < this.length; ++index) {
      this.starts[index] = end + numbers[6 * index];
      end = this.ends[index] = this.starts[index] + numbers[6 * index + 1];
    }
  }

  name(index) { return this.numbers[6 * index + 2]; }
  count(index) { return this.numbers[6 * index + 3]; }
  busy(index) { return this.numbers[6 * index + (this.count(index) > 1 ? 4 : 1)]; }

  launch(index) {
    const delay = this.count(index) > 1 ? 0 : this.numbers[6 * index + 4];
    return delay > 0 ? {time: this.starts[index] - delay, track: this.numbers[6 * index + 5]} : null;
  }

  firstEndingAfter(time) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // For each pixel, the share of it that is busy, and the name of its longest slice.
  coverage(from, to, pixelCount) {
    const shares = new Float32Array(pixelCount);
    const longest = new Float64Array(pixelCount).fill(-1);
    const names = new Int32Array(pixelCount).fill(-1);
    const scale = pixelCount / (to - from);
    for (let index = this.firstEndingAfter(from); index < this.length && this.starts[index] <= to; ++index) {
      const left = Math.max(0, (this.starts[index] - from) * scale);
      const right = Math.min(pixelCount, (this.ends[index] - from) * scale);
      const length = this.ends[index] - this.starts[index];
      const density = length > 0 ? this.busy(index) / length : 1;
      for (let pixel = Math.floor(left); pixel <= right && pixel < pixelCount; ++pixel) {
        const share = density * (Math.min(right, pixel + 1) - Math.max(left, pixel));
        shares[pixel] += share;
        if (share > longest[pixel]) [longest[pixel], names[pixel]] = [share, this.name(index)];
      }
    }
    return {shares, names};
  }
}

class TimelineModel {
  constructor(timeline, length) {
    this.length = Math.max(length, 1);
    this.names = timeline.names;
    this.tracks = timeline.tracks.map((track) => ({...track, lanes: track.lanes.map((lane) => new Lane(lane))}));
    this.deviceLanes = this.tracks.filter((track) => track.is_device).flatMap((track) => track.lanes);
    this.rows = timeline.processes.flatMap((label, process) => {
      const own = (row) => row.process === process;
      const heading = timeline.processes.length > 1 ? [{label, isHeading: true}] : [];
      return [...heading, ...TimelineModel.sorted(this.tracks.filter(own)), ...timeline.plots.filter(own)];
    });
    this.height = 0;
    for (const row of this.rows) {
      row.top = this.height;
      row.height = row.points ? PLOT_HEIGHT : Math.max(row.lanes?.length ?? 0, 1) * LANE_HEIGHT + 6;
      if (row.points) row.highest = row.points.reduce((most, value, at) => (at % 2 ? Math.max(most, value) : most), 0);
      this.height += row.height;
    }
  }

  // Threads come before devices, and a thread's ranges before its calls.
  static sorted(tracks) {
    const key = (track) => track.label.replace(/: calls$/, ": z");
    return tracks.sort((a, b) => a.is_device - b.is_device || key(a).localeCompare(key(b), "en", {numeric: true}));
  }

  // The slice or point at a height, within `reach` of a time.
  find(time, reach, y) {
    const row = this.rows.find((each) => y >= each.top && y < each.top + each.height);
    if (row?.points) {
      const at = row.points.findLastIndex((value, index) => index % 2 === 0 && value <= time);
      return at < 0 ? null : {row, value: row.points[at + 1]};
    }
    const depth = Math.floor((y - row?.top - 3) / LANE_HEIGHT);
    const lane = row?.lanes?.[depth];
    if (!lane) return null;
    const next = lane.firstEndingAfter(time);
    const index = [next, next - 1].find((at) => lane.starts[at] <= time + reach && lane.ends[at] >= time - reach);
    return index === undefined ? null : {row, lane, depth, index};
  }

  // The kernels and copies between two times that have a launch, or null if there are more than `most`.
  launches(from, to, most, keeps = () => true) {
    const found = [];
    for (const row of this.tracks.filter((track) => track.is_device)) {
      for (const [depth, lane] of row.lanes.entries()) {
        for (let index = lane.firstEndingAfter(from); index < lane.length && lane.starts[index] <= to; ++index) {
          const launch = lane.launch(index);
          if (launch && keeps(launch) && found.push({row, lane, depth, index}) > most) return null;
        }
      }
    }
    return found;
  }
}
