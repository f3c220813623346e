// Lays the charts out and redraws those that changed. All the maths has been done in Python.
import { drawBars } from "./bars.js";
import { html } from "./drawing.js";
import { drawHeatmap } from "./heatmap.js";
import { drawLines } from "./lines.js";
import { drawLinks } from "./links.js";
import { drawTokens } from "./tokens.js";
import { drawTree } from "./tree.js";

const DRAW = {
  Bars: drawBars,
  Heatmap: drawHeatmap,
  Lines: drawLines,
  Links: drawLinks,
  Tokens: drawTokens,
  Tree: drawTree,
};
const [GAP, NARROWEST] = [14, 215];

function render({ model, el }) {
  const board = html(el, "div", "tc-board");
  const busy = html(board, "div", "tc-busy");
  const messages = html(board, "div", "tc-messages");
  messages.setAttribute("aria-live", "polite");
  const grid = html(board, "div", "tc-charts");
  const tooltip = html(board, "div", "tc-tip");
  const slots = [];
  let fullWidth = 0;

  function tip(event, text) {
    const box = board.getBoundingClientRect();
    tooltip.textContent = text;
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const flipped = x + 14 + tooltip.offsetWidth > box.width;
    tooltip.style.left = `${flipped ? x - 14 - tooltip.offsetWidth : x + 14}px`;
    tooltip.style.top = `${Math.max(0, y - 8 - tooltip.offsetHeight)}px`;
  }
  grid.onmouseout = () => (tooltip.textContent = "");

  function drawChart(element, spec, buffer, room) {
    tooltip.textContent = ""; // it described the old chart
    element.replaceChildren();
    element.className = spec.pick ? "tc-chart tc-clickable" : "tc-chart";
    element.style.width = `${room}px`;
    element.dataset.kind = spec.kind;
    element.setAttribute("role", "figure");
    element.setAttribute("aria-label", spec.title);
    html(element, "div", "tc-title", spec.title);
    const legend = html(element, "div", "tc-legend");
    for (const [name, colour] of spec.legend) {
      html(legend, "span", "tc-entry", name).style.borderColor = colour;
    }
    const bytes = buffer?.buffer?.slice(buffer.byteOffset, buffer.byteOffset + buffer.byteLength);
    const pick = (row, column) => spec.pick && model.send({ chart: spec.pick, row, column });
    DRAW[spec.kind](html(element, "div", "tc-plot"), spec, new Float32Array(bytes), { room, tip, pick });
  }

  function update() {
    busy.textContent = model.get("busy");
    messages.replaceChildren();
    for (const [kind, text] of model.get("messages")) html(messages, "div", `tc-${kind}`, text);
    const specs = model.get("specs");
    for (const slot of slots.splice(specs.length)) slot.element.remove();
    specs.forEach((spec, i) => {
      const slot = (slots[i] ??= { element: html(grid, "div") });
      const full = fullWidth || 800; // the board has no width until it is on the page
      const room = Math.max(NARROWEST, Math.floor(spec.width * (full + GAP) - GAP) - 1);
      const [key, buffer] = [JSON.stringify([spec, room]), model.get(`numbers_${i}`)];
      if (slot.key !== key || slot.buffer !== buffer) drawChart(slot.element, spec, buffer, room);
      Object.assign(slot, { key, buffer });
    });
  }

  const resized = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === fullWidth) return;
    fullWidth = contentRect.width;
    requestAnimationFrame(update);
  });
  resized.observe(board);
  model.on("change", update);
  update();
  return () => resized.disconnect();
}

export default { render };
