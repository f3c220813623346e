import { axis, label, named, plotArea, svg, widest, xTicks } from "./drawing.js";
import { exactNumber } from "./formats.js";

function drawArrow(plot, { name, name_offset, colour }, [tail, tip]) {
  const angle = (Math.atan2(tip.py - tail.py, tip.px - tail.px) * 180) / Math.PI;
  const length = Math.hypot(tip.px - tail.px, tip.py - tail.py);
  const head = Math.min(10, length);
  svg(plot, "path", {
    d: `M${-length} -1.2H${-head}V${-head / 2}L0 0L${-head} ${head / 2}V1.2H${-length}Z`,
    transform: `translate(${tip.px},${tip.py}) rotate(${angle})`,
    fill: colour,
  });
  const [right, up] = name_offset ?? [0, 0];
  label(plot, tip.px + right, tip.py - up, name, "middle", { class: "tc-halo" });
}

export function drawLines(host, spec, numbers, { room, tip }) {
  const { height } = spec;
  const y = axis(spec.y_range, height, 0, height / 45, spec.y_ticks);
  const left = widest(y.ticks.map((tick) => exactNumber(tick, 6))) + 28;
  const width = spec.square ? height : room - left - 20;
  const { root, plot, pointer } = plotArea(host, spec, { left, width, right: 20 });
  const x = axis(spec.x_range, 0, width, width / (spec.square ? 45 : 70), spec.x_ticks);
  xTicks(plot, x, height);
  for (const tick of y.ticks) {
    svg(plot, "line", { x1: 0, x2: width, y1: y(tick), y2: y(tick), class: "tc-grid" });
    label(plot, -6, y(tick), exactNumber(tick, 6), "end");
  }

  const clipped = svg(plot, "svg", { width, height, class: "tc-clipped" });
  const everyPoint = [];
  let offset = 0;
  for (const series of spec.series) {
    const { length, colour, style, name, thickness } = series;
    const points = Array.from({ length }, (_, i) => {
      const [a, b] = [numbers[offset + i], numbers[offset + length + i]];
      return { name, a, b, px: x(a), py: y(b) };
    }).filter((point) => Number.isFinite(point.px + point.py));
    offset += 2 * length;
    if (!points.length) continue;
    everyPoint.push(points);
    if (style === "arrow") {
      drawArrow(plot, series, points);
    } else if (style === "dots") {
      const r = length < 30 ? 5 : 2;
      for (const { px, py } of points) svg(plot, "circle", { cx: px, cy: py, r, fill: colour });
    } else {
      const d = "M" + points.map(({ px, py }) => `${px.toFixed(1)} ${py.toFixed(1)}`).join("L");
      const dashes = { "stroke-dasharray": style === "dashed" ? "6 4" : "none" };
      svg(clipped, "path", { d, stroke: colour, "stroke-width": thickness, fill: "none", ...dashes });
      const closed = `${d}V${height}H${points[0].px}Z`;
      if (style === "area") svg(clipped, "path", { d: closed, fill: colour, opacity: 0.3 });
    }
  }

  const marker = svg(plot, "circle", { r: 0, class: "tc-marker" });
  root.onmouseleave = () => marker.setAttribute("r", 0);
  root.onmousemove = (event) => {
    const [px, py] = pointer(event);
    const distance = (point) => Math.hypot(point.px - px, point.py - py);
    const near = everyPoint.flat().reduce((a, b) => (a && distance(a) < distance(b) ? a : b), null);
    if (!near) return;
    for (const [key, value] of [["cx", near.px], ["cy", near.py], ["r", 4]]) {
      marker.setAttribute(key, value);
    }
    const place = [named(spec.x_label, exactNumber(near.a)), named(spec.y_label, exactNumber(near.b))];
    tip(event, [near.name, ...place].join("\n").trim());
  };
}
