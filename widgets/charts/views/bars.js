import { axis, exactNumber, label, plotArea, shorten, svg, widest, xTicks } from "./drawing.js";

export function drawBars(host, spec, numbers, { room, tip, pick }) {
  const names = spec.labels.map((text) => shorten(text, 30));
  const [left, right] = [widest(names) + (spec.y_label ? 28 : 10), 46];
  const width = room - left - right;
  const { plot } = plotArea(host, spec, { left, width, right });
  const x = axis(spec.range, 0, width, width / 70);
  xTicks(plot, x, spec.height);
  const h = spec.height / names.length;
  const paleName = spec.legend.at(-1)?.[0] ?? "before";
  names.forEach((name, i) => {
    const [value, before] = [numbers[i], numbers[names.length + i]];
    const row = svg(plot, "g", { class: "tc-row", transform: `translate(0,${(i + 0.5) * h})` });
    svg(row, "rect", { x: -left, y: -h / 2, width: room, height: h, class: "tc-backdrop" });
    const bar = (end, share, fill) => {
      const [from, length] = [Math.min(x(0), x(end)), Math.abs(x(end) - x(0))];
      svg(row, "rect", { x: from, y: (-h * share) / 2, width: length, height: h * share, fill });
    };
    if (before !== undefined) bar(before, 0.86, "#99999973");
    bar(value, before === undefined ? 0.7 : 0.56, spec.colours[i]);
    label(row, -6, 0, name, "end");
    label(row, x(Math.max(0, value)) + 4, 0, value.toFixed(spec.digits), "start");
    const was = before === undefined ? "" : `\n${paleName}: ${exactNumber(before)}`;
    const text = `${spec.labels[i]}\n${spec.x_label}: ${exactNumber(value)}${was}`;
    row.onmousemove = (event) => tip(event, text);
    row.onclick = () => pick(i, 0);
  });
}
