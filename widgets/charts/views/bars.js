import { axis, label, named, plotArea, svg, widest, xTicks } from "./drawing.js";
import { amount, exactNumber, fixedNumber, shorten } from "./formats.js";

export function drawBars(host, spec, numbers, { room, tip, pick }) {
  const names = spec.labels.map((text) => shorten(text, 30));
  const write = spec.range[0] === 0 ? amount : fixedNumber;
  const written = names.map((_, i) => write(numbers[i], spec.digits));
  const left = widest(names) + (spec.y_label ? 28 : 10);
  const right = Math.max(46, widest(written) + 8);
  const width = Math.max(40, room - left - right);
  const { plot } = plotArea(host, spec, { left, width, right });
  const x = axis(spec.range, 0, width, width / 70);
  xTicks(plot, x, spec.height);
  // A bar that passes a limit ends there, and a value that is not finite has no bar.
  const endOf = (value) => Math.min(width, Math.max(0, x(Number.isFinite(value) ? value : 0)));
  const base = endOf(0);
  const h = spec.height / names.length;
  names.forEach((name, i) => {
    const [value, behind] = [numbers[i], numbers[names.length + i]];
    const row = svg(plot, "g", { class: "tc-row", transform: `translate(0,${(i + 0.5) * h})` });
    svg(row, "rect", { x: -left, y: -h / 2, width: room, height: h, class: "tc-backdrop" });
    const bar = (end, share, fill) => {
      const [from, length] = [Math.min(base, end), Math.abs(end - base)];
      svg(row, "rect", { x: from, y: (-h * share) / 2, width: length, height: h * share, fill });
    };
    const lines = [shorten(spec.labels[i], 80), named(spec.x_label, exactNumber(value))];
    if (behind !== undefined) {
      bar(endOf(behind), 0.86, "#99999973");
      lines.push(named(spec.behind_label, exactNumber(behind)));
    }
    bar(endOf(value), behind === undefined ? 0.7 : 0.56, spec.colours[i]);
    label(row, -6, 0, name, "end");
    label(row, Math.max(base, endOf(value)) + 4, 0, written[i], "start", { class: "tc-amount" });
    row.onmousemove = (event) => tip(event, lines.join("\n"));
    row.onclick = () => pick(i, 0);
  });
}
