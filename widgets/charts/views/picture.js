// Lays out one view, and redraws the charts that changed. It knows nothing of Jupyter, so a
// recorded view can be replayed with it. All the maths has been done in Python.
import { drawBars } from "./bars.js";
import { html, redraw } from "./drawing.js";
import { drawGraph } from "./graph.js";
import { drawHeatmap } from "./heatmap.js";
import { drawLines } from "./lines.js";
import { drawLinks } from "./links.js";
import { drawModel } from "./model.js";
import { drawTokens } from "./tokens.js";
import { drawTranscript } from "./transcript.js";
import { drawTree } from "./tree.js";

const DRAW = {
  Bars: drawBars,
  Graph: drawGraph,
  Heatmap: drawHeatmap,
  Lines: drawLines,
  Links: drawLinks,
  Tokens: drawTokens,
  Transcript: drawTranscript,
  Tree: drawTree,
};
const [GAP, NARROWEST] = [14, 215];
const GUESSED_WIDTH = 800; // Jupyter draws a widget before it is on the page, when it has no width

function roomFor(spec, fullWidth) {
  const share = Math.floor(spec.width * (fullWidth + GAP) - GAP) - 1;
  const standsAlone = share < spec.min_width || fullWidth < 2 * NARROWEST + GAP; // as on a phone
  return Math.max(NARROWEST, standsAlone ? Math.floor(fullWidth) - 1 : share);
}

export function asFloats(bytes) {
  if (!bytes?.byteLength) return new Float32Array();
  return new Float32Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength));
}

// `onPick(chart, row, column)` is called when a chart that takes clicks is clicked.
export function createPicture(board, onPick) {
  const messages = html(board, "div", "tc-messages");
  messages.setAttribute("aria-live", "polite");
  const grid = html(board, "div", "tc-charts");
  const tooltip = html(board, "div", "tc-tip");
  const slots = [];
  let fullWidth = 0;
  let shown = { messages: [], specs: [], numbers: [] };

  function tip(event, text) {
    const box = board.getBoundingClientRect();
    tooltip.textContent = text;
    const scale = box.width / board.offsetWidth; // a slide enlarges its charts
    const [x, y] = [(event.clientX - box.left) / scale, (event.clientY - box.top) / scale];
    const flipped = x + 14 + tooltip.offsetWidth > board.offsetWidth;
    tooltip.style.left = `${Math.max(0, flipped ? x - 14 - tooltip.offsetWidth : x + 14)}px`;
    tooltip.style.top = `${Math.max(0, y - 8 - tooltip.offsetHeight)}px`;
  }
  grid.onmouseout = () => (tooltip.textContent = "");

  function drawChart(element, spec, bytes, room) {
    tooltip.textContent = ""; // it described the old chart
    if (element.dataset.kind !== spec.kind) {
      element.replaceChildren();
      for (const className of ["tc-title", "tc-legend", "tc-plot"]) html(element, "div", className);
    }
    const [title, legend, plot] = element.children;
    element.className = spec.pick ? "tc-chart tc-clickable" : "tc-chart";
    element.style.width = `${room}px`;
    element.dataset.kind = spec.kind;
    element.setAttribute("role", "figure");
    element.setAttribute("aria-label", spec.title);
    title.textContent = spec.title;
    if (spec.hint) html(title, "span", "tc-hint", spec.hint);
    legend.replaceChildren();
    for (const [name, colour] of spec.legend) {
      html(legend, "span", "tc-entry", name).style.borderColor = colour;
    }
    const pick = (row, column, name = spec.pick) => spec.pick && onPick(name, row, column);
    // This one is large, so it keeps its elements, and itself decides which to draw again.
    if (spec.kind === "Model") return drawModel(plot, spec, bytes, { room, tip, pick });
    return redraw(plot, () => DRAW[spec.kind](plot, spec, asFloats(bytes), { room, tip, pick }));
  }

  // A view is its messages as [kind, text], and for each chart a spec and its numbers as bytes.
  function show(view) {
    fullWidth ||= board.getBoundingClientRect().width || GUESSED_WIDTH;
    if (JSON.stringify(view.messages) !== JSON.stringify(shown.messages)) {
      messages.replaceChildren();
      for (const [kind, text] of view.messages) html(messages, "div", `tc-${kind}`, text);
    }
    shown = view;
    for (const slot of slots.splice(view.specs.length)) slot.element.remove();
    view.specs.forEach((spec, i) => {
      const slot = (slots[i] ??= { element: html(grid, "div") });
      const room = roomFor(spec, fullWidth);
      const [key, bytes] = [JSON.stringify([{ ...spec, outline: null }, room]), view.numbers[i]];
      const outline = JSON.stringify(spec.outline);
      if (slot.key !== key || slot.bytes !== bytes) {
        slot.moveOutline = drawChart(slot.element, spec, bytes, room);
      } else if (slot.outline !== outline) {
        slot.moveOutline(spec.outline); // only a heatmap has one
      }
      Object.assign(slot, { key, bytes, outline });
    });
  }

  const resized = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === fullWidth) return;
    fullWidth = contentRect.width;
    requestAnimationFrame(() => show(shown));
  });
  resized.observe(board);
  return { show, close: () => resized.disconnect() };
}

export function bytesOf(base64) {
  return Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
}

// Shows what `View.record` returned.
export function replay(picture, { messages, specs, numbers }) {
  picture.show({ messages, specs, numbers: numbers.map(bytesOf) });
}
