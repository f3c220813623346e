import { axis, channels, exactNumber, html, inkOn, label, plotArea, shorten, shortNumber, svg, widest } from "./drawing.js";

const labelStep = (crowding) => [1, 2, 5, 10, 20, 50, 100].find((s) => s >= crowding) ?? 200;

// 256 colours of the scale and then grey, each as the four bytes of a pixel.
function colourTable(scale) {
  const stops = scale.map(channels);
  const table = new Uint8Array(4 * 257).fill(255);
  for (let i = 0; i < 256; i++) {
    const at = (i / 255) * (stops.length - 1);
    const below = Math.min(Math.floor(at), stops.length - 2);
    table.set(stops[below].map((c, j) => c + (at - below) * (stops[below + 1][j] - c)), 4 * i);
  }
  table.set([153, 153, 153], 4 * 256);
  return new Uint32Array(table.buffer);
}

// Paints one pixel for each value. CSS stretches the canvas without blurring it.
function paint(canvas, values, across, { scale, range: [low, high] }) {
  const image = new ImageData(across, values.length / across);
  const [table, pixels] = [colourTable(scale), new Uint32Array(image.data.buffer)];
  for (let i = 0; i < values.length; i++) {
    const shade = Math.min(255, Math.max(0, (255 * (values[i] - low)) / (high - low)));
    pixels[i] = table[Number.isFinite(values[i]) ? Math.round(shade) : 256];
  }
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return image.data;
}

export function drawHeatmap(host, spec, values, { room, tip, pick }) {
  const { rows, columns, height, tile } = spec;
  const rowNames = rows.map((text) => shorten(text, 14));
  const columnNames = columns.map((text) => shorten(text, 14));
  const [left, right, longest] = [widest(rowNames) + 26, 72, widest(columnNames)];
  const width = Math.min(room - left - right, 110 * columns.length);
  const [w, h] = [width / columns.length, height / rows.length];
  const slanted = longest + 3 > w && !/^\d+$/.test(columns.join(""));
  const canvas = html(host, "canvas");
  const bar = html(host, "div", "tc-scale");
  const bottom = slanted ? 0.85 * longest + 16 : 22;
  const { root, plot, top, pointer } = plotArea(host, spec, { left, width, right, bottom });
  const box = (x, across) => `left:${x}px;top:${top}px;width:${across}px;height:${height}px;`;

  const across = columns.length * (tile || 1);
  const pixels = paint(canvas, values, across, spec);
  // Where there are more values than pixels, average them, so that none is skipped.
  const crowded = Math.max(across / width, values.length / across / height) > devicePixelRatio;
  canvas.style.cssText = box(left, width) + (crowded ? "" : "image-rendering:pixelated");
  bar.style.cssText = box(left + width + 8, 10) + `background:linear-gradient(0deg,${spec.scale})`;
  const scale = axis(spec.range, height, 0, Math.min(5, height / 30));
  for (const t of scale.ticks) label(plot, width + 22, scale(t), exactNumber(t, 3), "start");
  const upright = `translate(${width + right - 9},${height / 2}) rotate(-90)`;
  label(plot, 0, 0, spec.value_label, "middle", { class: "tc-soft", transform: upright });

  for (let r = 0; r < rows.length; r += labelStep(13 / h)) {
    label(plot, -5, (r + 0.5) * h, rowNames[r], "end");
  }
  for (let c = 0; c < columns.length; c += labelStep((slanted ? 14 : longest + 3) / w)) {
    const at = `translate(${(c + 0.5) * w},${height + (slanted ? 8 : 12)})`;
    const transform = slanted ? `${at} rotate(-55)` : at;
    label(plot, 0, 0, columnNames[c], slanted ? "end" : "middle", { transform });
  }
  if (tile) {
    const gaps = rows.map((_, r) => `M0 ${r * h}H${width}`);
    gaps.push(...columns.map((_, c) => `M${c * w} 0V${height}`));
    svg(plot, "path", { d: gaps.join(""), class: "tc-gaps" });
  } else if (w >= 30 && h >= 16) {
    values.forEach((value, i) => {
      const style = `font-size:11px;fill:${inkOn(pixels.subarray(4 * i))}`;
      const [x, y] = [((i % across) + 0.5) * w, (Math.floor(i / across) + 0.5) * h];
      label(plot, x, y, shortNumber(value), "middle", { style });
    });
  }

  // Just outside the cells, so that it does not cover a thin row.
  const frame = ([row, column], className) =>
    svg(plot, "rect", {
      x: (column ?? 0) * w - 1,
      y: (row ?? 0) * h - 1,
      width: (column === null ? width : w) + 2,
      height: (row === null ? height : h) + 2,
      class: className,
    });
  if (spec.outline) frame(spec.outline, "tc-chosen");
  const cellAt = (event) => {
    const [x, y] = pointer(event);
    return x >= 0 && x < width && y >= 0 && y < height && [Math.floor(y / h), Math.floor(x / w)];
  };
  let lit;
  root.onmouseleave = () => lit?.remove();
  root.onmousemove = (event) => {
    lit?.remove();
    const cell = cellAt(event);
    if (!cell) return tip(event, "");
    const [r, c] = cell;
    lit = frame({ row: [r, null], column: [null, c] }[spec.hover_lights] ?? cell, "tc-lit");
    const value = tile ? "" : `\n${spec.value_label}: ${exactNumber(values[r * across + c])}`;
    tip(event, `${spec.y_label}: ${rows[r]}\n${spec.x_label}: ${columns[c]}${value}`);
  };
  root.onclick = (event) => cellAt(event) && pick(...cellAt(event));
}
