"use strict";

// What the mouse and keys do to the timeline.
class Timeline {
  static mostArrows = 150;

  constructor(model) {
    this.model = model;
    this.canvas = byId("tracks");
    this.selected = null;
    const height = Math.min(model.height + AXIS_HEIGHT, 560);
    this.canvas.style.height = `${height}px`;
    byId("filler").style.height = `${model.height + AXIS_HEIGHT - height}px`;
    this.listenToTracks();
    this.listenToOverview();
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.show(0, model.length);
    byId("scroller").onscroll = () => this.repaint();
    new ResizeObserver(() => this.repaint()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.repaint();
    this.showDeviceWork();
  }

  // Starting and ending often take far longer.
  showDeviceWork() {
    const {deviceLanes, length} = this.model;
    if (deviceLanes.length === 0) return this.show(0, length);
    const first = deviceLanes.reduce((time, lane) => Math.min(time, lane.starts[0]), length);
    const last = deviceLanes.reduce((time, lane) => Math.max(time, lane.ends.at(-1)), 0);
    const margin = (last - first) / 30;
    this.show(first - margin, last + margin);
  }

  show(from, to) {
    const span = clamp(to - from, Math.min(100, this.model.length), this.model.length);
    this.from = clamp(from, 0, this.model.length - span);
    this.to = this.from + span;
    byId("visible-span").value = `${durationText(Math.round(span))} of ${durationText(this.model.length)}`;
    this.repaint();
  }

  showAround(start, length) { this.show(start - length, start + 2 * length); }

  zoom(factor, centre = (this.from + this.to) / 2) {
    if (factor < 1 && this.to - this.from <= 100) return;
    this.show(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
  }

  pan(share) {
    const distance = share * (this.to - this.from);
    this.show(this.from + distance, this.to + distance);
  }

  repaint() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.paint());
  }

  paint() {
    new TimelinePainter(byId("overview"), this.model, {from: 0, to: this.model.length}).paintOverview(this);
    new TimelinePainter(this.canvas, this.model, this).paintTracks(byId("scroller").scrollTop, this.arrows(), this.selected);
  }

  // Those of the selected slice, or else all if they are few.
  arrows() {
    const {model, selected} = this;
    if (!selected) return {slices: model.launches(this.from, this.to, Timeline.mostArrows) ?? []};
    if (selected.row.is_device) return {slices: selected.lane.launch(selected.index) ? [selected] : [], isChosen: true};
    const start = selected.lane.starts[selected.index];
    const isIt = (launch) => launch.time === start && model.tracks[launch.track] === selected.row;
    return {slices: model.launches(start, model.length, 10 * Timeline.mostArrows, isIt) ?? [], isChosen: true};
  }

  shareAt(event) { return (event.offsetX - LABEL_WIDTH) / (this.canvas.clientWidth - LABEL_WIDTH); }
  timeAt(event) { return this.from + this.shareAt(event) * (this.to - this.from); }

  find(event) {
    if (event.offsetX < LABEL_WIDTH || event.offsetY < AXIS_HEIGHT) return null;
    const reach = (2 * (this.to - this.from)) / this.canvas.clientWidth;
    return this.model.find(this.timeAt(event), reach, event.offsetY - AXIS_HEIGHT + byId("scroller").scrollTop);
  }

  describe({row, lane, index, value}) {
    if (!lane) return `${row.label}\n${(row.is_memory ? sizeText : amountText)(value)}`;
    const name = this.model.names[lane.name(index)].text;
    const times = `${durationText(lane.ends[index] - lane.starts[index])}, from ${durationText(lane.starts[index])}`;
    if (lane.count(index) > 1) {
      return `${countText(lane.count(index))} events merged, busy for ${durationText(lane.busy(index))} of ${times}\nThe longest: ${name}`;
    }
    const launch = lane.launch(index);
    return `${name}\n${times}${launch ? `\nSubmitted ${durationText(lane.starts[index] - launch.time)} earlier` : ""}`;
  }

  showTooltip(event) {
    const [tooltip, found] = [byId("tooltip"), this.find(event)];
    tooltip.hidden = !found;
    if (!found) return;
    tooltip.textContent = this.describe(found);
    tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight)}px`;
  }

  listenToTracks() {
    const canvas = this.canvas;
    let drag = null;
    canvas.onpointerdown = (event) => {
      drag = {firstX: event.offsetX, time: this.timeAt(event)};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return this.showTooltip(event);
      byId("tooltip").hidden = true;
      this.pan((drag.time - this.timeAt(event)) / (this.to - this.from));
    };
    canvas.onpointerup = (event) => {
      const isClick = drag && Math.abs(event.offsetX - drag.firstX) < 3;
      drag = null;
      if (!isClick) return;
      const found = this.find(event);
      this.selected = found?.lane ? found : null;
      this.repaint();
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => (byId("tooltip").hidden = true);
    canvas.ondblclick = (event) => {
      const {lane, index} = this.find(event) ?? {};
      if (lane) this.showAround(lane.starts[index], lane.ends[index] - lane.starts[index]);
    };
    canvas.addEventListener("wheel", (event) => {
      const zooms = event.ctrlKey || event.metaKey;
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (zooms) this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.timeAt(event));
      else this.pan(event.deltaX / canvas.clientWidth);
    }, {passive: false});
    addEventListener("keydown", (event) => {
      const act = {w: () => this.zoom(2 / 3), s: () => this.zoom(1.5), a: () => this.pan(-0.2), d: () => this.pan(0.2)};
      const isTyping = event.target instanceof HTMLInputElement;
      if (!isTyping && !event.ctrlKey && !event.metaKey && event.key.length === 1) act[event.key]?.();
    });
  }

  listenToOverview() {
    const overview = byId("overview");
    const timeAt = (event) => clamp(this.shareAt(event), 0, 1) * this.model.length;
    overview.onpointerdown = (down) => {
      const first = timeAt(down);
      const half = (this.to - this.from) / 2;
      this.show(first - half, first + half);
      overview.setPointerCapture(down.pointerId);
      overview.onpointermove = (event) => {
        if (timeAt(event) !== first) this.show(Math.min(first, timeAt(event)), Math.max(first, timeAt(event)));
      };
    };
    overview.onlostpointercapture = () => (overview.onpointermove = null);
  }
}
