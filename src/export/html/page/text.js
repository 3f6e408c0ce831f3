"use strict";
// Names from a trace reach the page only through this, as text nodes and attribute values.

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const byId = (id) => document.getElementById(id);
const quiet = (text) => element("span", {class: "quiet"}, text);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function meter(percent) {
  return element("span", {class: "meter"}, element("span", {style: `width: ${clamp(percent, 0, 100)}%`}));
}

// Three significant digits, in the largest unit that gives at least 1.
function scaled(value, step, units) {
  if (value === undefined || value === null) return "–";
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit + 1 < units.length; ++unit) value /= step;
  const isWhole = Math.abs(value) >= 99.95 || (unit === 0 && Number.isInteger(value));
  return `${isWhole ? value.toFixed(0) : value.toPrecision(3)} ${units[unit]}`.trim();
}

const durationText = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const sizeText = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const rateText = (bytes) => scaled(bytes, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
const amountText = (value) => scaled(value, 1000, ["", "k", "M", "G", "T", "P"]);
const countText = (count) => count?.toLocaleString("en-US") ?? "–";
const percentText = (percent) => (percent === undefined ? "–" : `${percent.toFixed(1)}%`);
