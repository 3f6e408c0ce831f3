"use strict";

const LABEL_WIDTH = 170;
const AXIS_HEIGHT = 22;

// The same name always has the same colour.
function colourOf({text, kind}) {
  let hash = 7;
  for (let index = 0; index < text.length; ++index) hash = (hash * 31 + text.charCodeAt(index)) % 100003;
  if (kind === "c") return `hsl(${24 + (hash % 20)} 90% 64%)`;
  if (kind === "a") return `hsl(${205 + (hash % 30)} 18% ${66 + (hash % 12)}%)`;
  if (kind === "r") return `hsl(${(hash * 137) % 360} 55% 79%)`;
  return `hsl(${150 + (hash % 130)} 62% 66%)`;
}

// Draws a view, which has the times `from` and `to`, on a canvas that it clears.
class TimelinePainter {
  constructor(canvas, model, view) {
    Object.assign(this, {model, view, width: canvas.clientWidth, height: canvas.clientHeight});
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.pixelCount = Math.max(this.width - LABEL_WIDTH, 1);
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
  }

  x(time) {
    return LABEL_WIDTH + ((time - this.view.from) / (this.view.to - this.view.from)) * this.pixelCount;
  }

  box(colour, left, top, width, height, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = colour;
    this.pen.fillRect(left, top, width, height);
    this.pen.globalAlpha = 1;
  }

  text(colour, text, left, middle, room) {
    let shown = text.slice(0, room / 4);
    while (shown.length > 2 && this.pen.measureText(shown).width > room) shown = `${shown.slice(0, -2)}…`;
    this.pen.fillStyle = colour;
    if (shown.length > 2) this.pen.fillText(shown, left, middle);
  }

  colourOfName(index) {
    const name = this.model.names[index];
    return (name.colour ??= colourOf(name));
  }

  // The devices' activity, with `part` marked.
  paintOverview(part) {
    if (this.model.activity?.length !== this.pixelCount) {
      this.model.activity = new Float32Array(this.pixelCount);
      for (const lane of this.model.deviceLanes) {
        const {shares} = lane.coverage(0, this.model.length, this.pixelCount);
        shares.forEach((share, pixel) => (this.model.activity[pixel] += share));
      }
    }
    const most = this.model.activity.reduce((a, b) => Math.max(a, b), 1);
    this.model.activity.forEach((share, pixel) => {
      const height = share > 0 ? Math.max(1, (share / most) * (this.height - 6)) : 0;
      this.box(this.colour("accent"), LABEL_WIDTH + pixel, this.height - height, 1, height, 0.7);
    });
    this.text(this.colour("quiet"), "Device activity", 10, this.height / 2, LABEL_WIDTH);
    const [left, right] = [this.x(part.from), this.x(part.to)];
    this.box(this.colour("line"), LABEL_WIDTH, 0, left - LABEL_WIDTH, this.height, 0.55);
    this.box(this.colour("line"), right, 0, this.width - right, this.height, 0.55);
    for (const edge of [left, right - 1]) this.box(this.colour("alarm"), edge, 0, 1, this.height);
  }

  paintTracks(scrollTop, arrows, selected) {
    this.shift = AXIS_HEIGHT - scrollTop;
    const rows = this.model.rows.filter((row) => row.top + row.height > scrollTop && row.top < scrollTop + this.height);
    for (const row of rows) {
      const top = row.top + this.shift;
      if (row.isHeading || row.is_device) this.box(this.colour("stripe"), 0, top, this.width, row.height);
      this.box(this.colour("line"), 0, top, this.width, 1, 0.6);
      this.text(this.colour(row.isHeading ? "accent" : "text"), row.label, 10, top + 13,
        row.isHeading || (row.points && !row.is_memory) ? this.width / 2 : LABEL_WIDTH - 14);
    }
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(LABEL_WIDTH, 0, this.pixelCount, this.height);
    this.pen.clip();
    for (const row of rows) {
      if (row.points) this.paintPlot(row);
      row.lanes?.forEach((lane, depth) => this.paintLane(lane, this.topOf({row, depth})));
    }
    for (const slice of arrows.slices) this.paintArrow(slice, arrows.isChosen);
    if (selected) this.paintOutline(selected);
    this.pen.restore();
    this.paintAxis();
  }

  topOf({row, depth}) { return row.top + this.shift + 4 + depth * LANE_HEIGHT; }

  paintLane(lane, top) {
    const {from, to} = this.view;
    const height = LANE_HEIGHT - 2;
    const {shares, names} = lane.coverage(from, to, this.pixelCount);
    names.forEach((name, pixel) => {
      if (name >= 0) this.box(this.colourOfName(name), LABEL_WIDTH + pixel, top, 1, height, Math.min(1, 0.4 + 0.6 * shares[pixel]));
    });
    for (let index = lane.firstEndingAfter(from); index < lane.length && lane.starts[index] <= to; ++index) {
      const left = Math.max(this.x(lane.starts[index]), LABEL_WIDTH);
      const width = Math.min(this.x(lane.ends[index]), this.width) - left;
      if (width > 4) this.box(this.colour("card"), Math.floor(left + width), top, 1, height);
      if (width < 30) continue;
      const name = this.model.names[lane.name(index)];
      const label = lane.count(index) > 1 ? `${countText(lane.count(index))} merged` : name.label ?? name.text;
      this.text("#14181f", label, left + 4, top + height / 2 + 1, width - 8);
    }
  }

  paintPlot({points, highest, top, height, is_memory: isMemory}) {
    const bottom = top + this.shift + height - 1;
    for (let at = 0; at < points.length; at += 2) {
      const left = Math.max(this.x(points[at]), 0);
      const end = points[at + 2] ?? (isMemory ? this.model.length : points[at] + this.model.length / 200);
      const right = Math.min(this.x(end), this.width);
      const rise = highest > 0 ? (points[at + 1] / highest) * (height - 6) : 0;
      if (right > left) this.box(this.colour("accent"), left, bottom - rise, Math.max(right - left, 0.5), rise, 0.3);
    }
    const label = `max ${(isMemory ? sizeText : amountText)(highest)}`;
    this.text(this.colour("quiet"), label, this.width - this.pen.measureText(label).width - 6, bottom - height + 14, 200);
  }

  paintArrow(slice, isChosen) {
    const launch = slice.lane.launch(slice.index);
    const [fromX, toX] = [launch.time, slice.lane.starts[slice.index]].map((time) => clamp(this.x(time), -1e5, 1e5));
    const fromY = this.topOf({row: this.model.tracks[launch.track], depth: 0}) + LANE_HEIGHT - 2;
    const toY = this.topOf(slice);
    const pen = this.pen;
    pen.strokeStyle = pen.fillStyle = this.colour(isChosen ? "alarm" : "quiet");
    pen.globalAlpha = isChosen ? 1 : 0.45;
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.bezierCurveTo(fromX, (fromY + toY) / 2, toX, (fromY + toY) / 2 - 8, toX, toY - 3);
    pen.stroke();
    pen.fill(new Path2D(`M ${toX} ${toY + 1} l -3 -5 h 6 z`));
    pen.globalAlpha = 1;
  }

  paintOutline(slice) {
    const [left, right] = [slice.lane.starts, slice.lane.ends].map((times) => clamp(this.x(times[slice.index]), 0, this.width + 2));
    this.pen.strokeStyle = this.colour("alarm");
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left, this.topOf(slice), right - left, LANE_HEIGHT - 2);
  }

  paintAxis() {
    const {from, to} = this.view;
    const rough = ((to - from) * 130) / this.pixelCount;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((times) => times * power).find((each) => each >= rough);
    const [unit, name] = to >= 1e9 ? [1e9, "s"] : to >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
    const digits = clamp(Math.ceil(Math.log10(unit / step)), 0, 9);
    this.box(this.colour("card"), 0, 0, this.width, AXIS_HEIGHT);
    for (let count = 0, first = Math.ceil(from / step); count < 50 && (first + count) * step <= to; ++count) {
      const time = (first + count) * step;
      this.box(this.colour("line"), Math.round(this.x(time)), 4, 1, AXIS_HEIGHT - 4);
      this.text(this.colour("quiet"), `${(time / unit).toFixed(digits)} ${name}`, this.x(time) + 5, AXIS_HEIGHT / 2, 120);
    }
  }
}
