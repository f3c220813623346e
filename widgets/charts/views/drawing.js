// What the chart views share. Text only ever goes in through textContent, so it stays text.
import { exactNumber, roundTicks } from "./formats.js";

// Inside `redraw`, this has for each parent the next of its old children that is not yet used.
let oldChildren = null;

// Calls `draw`, which makes the contents of `root` as if it were empty. `svg` and `keptHtml` keep the
// old element in that place if it is much alike, because laying out and painting new text is slow.
export function redraw(root, draw) {
  const outer = oldChildren;
  outer?.delete(root);
  oldChildren = new Map([[root, root.firstElementChild]]);
  try {
    return draw();
  } finally {
    for (const firstUnused of oldChildren.values()) {
      while (firstUnused?.nextElementSibling) firstUnused.nextElementSibling.remove();
      firstUnused?.remove();
    }
    oldChildren = outer;
  }
}

function takeOldChild(parent) {
  const old = oldChildren?.get(parent);
  if (old) oldChildren.set(parent, old.nextElementSibling);
  return old;
}

function put(parent, element, old) {
  if (old) old.replaceWith(element);
  else parent.append(element);
  return element;
}

export function html(parent, tag, className = "", text = "") {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  return put(parent, element, takeOldChild(parent));
}

// Like `html`, but the element may be an old one, so always set its handlers again.
// Give it either a text or children. What must lose its scroll position, such as a transcript,
// needs `html`.
export function keptHtml(parent, tag, className, { text = null, style = "" } = {}) {
  const old = oldChildren?.get(parent);
  const isAlike = old?.localName === tag && old.className === className;
  const element = isAlike ? takeOldChild(parent) : html(parent, tag, className);
  if (text !== null && element.textContent !== text) element.textContent = text;
  if (element.getAttribute("style") !== style) element.setAttribute("style", style);
  if (isAlike) oldChildren.set(old, old.firstElementChild);
  return element;
}

export function svg(parent, tag, attributes = {}, text = "") {
  const old = takeOldChild(parent);
  const isAlike = old?.localName === tag && `${old.getAttributeNames()}` === `${Object.keys(attributes)}`;
  const element = isAlike ? old : document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isAlike || old.getAttribute(name) !== `${value}`) element.setAttribute(name, value);
  }
  if (tag === "text" && element.textContent !== `${text ?? ""}`) element.textContent = text;
  if (!isAlike) return put(parent, element, old);
  oldChildren.set(old, old.firstElementChild);
  return old;
}

const TO_BASELINE = 4; // pixels, from the middle of a label

export function label(parent, x, y, text, anchor = "middle", more = {}) {
  return svg(parent, "text", { x, y: y + TO_BASELINE, "text-anchor": anchor, ...more }, text);
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";
const widths = new Map(); // a slider changes few labels, and measuring is slow

function widthOf(text) {
  if (widths.size > 5000) widths.clear();
  if (!widths.has(text)) widths.set(text, ruler.measureText(text).width);
  return widths.get(text);
}
export const widest = (texts) => Math.max(0, ...texts.map(widthOf));

// A function from data to pixels, with about `count` round ticks.
export function axis([low, high], from, to, count, kind = "linear") {
  const warp = kind === "log" ? Math.log10 : (value) => value;
  const [start, end] = [warp(low), warp(high)];
  const place = (value) => from + ((warp(value) - start) / (end - start)) * (to - from);
  place.ticks = roundTicks(low, high, count, kind);
  return place;
}

export const TOP_MARGIN = 8;

// An svg with a plotting area of the given size and margins, and the two axis titles.
export function plotArea(host, spec, { left, width, right = 12, bottom = 22 }) {
  const height = TOP_MARGIN + spec.height + bottom + (spec.x_label ? 18 : 0);
  const root = svg(host, "svg", { width: left + width + right, height });
  const plot = svg(root, "g", { transform: `translate(${left},${TOP_MARGIN})` });
  label(plot, width / 2, spec.height + bottom + 7, spec.x_label, "middle", { class: "tc-soft" });
  const upright = `translate(${7 - left},${spec.height / 2}) rotate(-90)`;
  label(plot, 0, 0, spec.y_label, "middle", { class: "tc-soft", transform: upright });
  const pointer = (event) => {
    const box = root.getBoundingClientRect();
    const scale = box.height / root.height.baseVal.value; // a slide enlarges its charts
    return [(event.clientX - box.left) / scale - left, (event.clientY - box.top) / scale - TOP_MARGIN];
  };
  return { root, plot, pointer };
}

export function xTicks(plot, x, height) {
  for (const tick of x.ticks) {
    svg(plot, "line", { x1: x(tick), x2: x(tick), y1: 0, y2: height, class: "tc-grid" });
    label(plot, x(tick), height + 12, exactNumber(tick, 6));
  }
}

// One line of a tooltip. A chart may have no name for an axis.
export function named(name, text) {
  return name ? `${name}: ${text}` : text;
}
