import { axis, keptHtml, label, named, plotArea, redraw, svg, TOP_MARGIN, widest } from "./drawing.js";
import { channels, exactNumber, inkOn, labelledCells, shorten, shortNumber } from "./formats.js";

const [LINE_HEIGHT, SUMS_WIDTH, WIDEST_CELL] = [13, 36, 110];

const colourTables = new Map(); // by scale, of which there are only a few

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

// This loop runs for up to 512 × 512 values, so it calls no function.
function colourPixels(pixels, values, table, low, high) {
  const factor = 255 / (high - low);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const shade = (value - low) * factor + 0.5;
    if (!(value > -Infinity && value < Infinity)) pixels[i] = table[256];
    else pixels[i] = table[shade > 255 ? 255 : shade > 0 ? shade | 0 : 0];
  }
}

// Paints one pixel for each value. CSS stretches the canvas without blurring it.
function paint(canvas, values, across, { scale, range: [low, high] }) {
  if (!colourTables.has(`${scale}`)) colourTables.set(`${scale}`, colourTable(scale));
  const image = new ImageData(across, values.length / across);
  colourPixels(new Uint32Array(image.data.buffer), values, colourTables.get(`${scale}`), low, high);
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return image.data;
}

// Words that do not fit are turned. Numbers stay level, and some are left out.
function columnAngle(names, cellWidth) {
  const areNumbers = names.every((name) => /^\d+$/.test(name));
  if (areNumbers || widest(names) + 4 <= cellWidth) return 0;
  return cellWidth >= 17 ? 55 : 90;
}

// Returns a function that moves the outline, and leaves the rest of the chart as it is.
export function drawHeatmap(host, spec, values, { room, tip, pick }) {
  // 1. Measure the labels, and give the cells the room that is left.
  const { rows, columns, height, tile } = spec;
  const rowNames = rows.map((text) => shorten(text, 14));
  const columnNames = columns.map((text) => shorten(text, 14));
  const sumsWidth = spec.sums.length ? SUMS_WIDTH : 0;
  const scale = axis(spec.range, height, 0, Math.min(5, height / 30));
  const scaleNames = scale.ticks.map((tick) => exactNumber(tick, 3));
  const left = widest(rowNames) + 26;
  const right = sumsWidth + (spec.show_scale ? Math.max(72, 42 + widest(scaleNames)) : 8);
  const width = Math.max(40, Math.min(room - left - right, WIDEST_CELL * columns.length));
  const [w, h] = [width / columns.length, height / rows.length];
  const longest = widest(columnNames);
  const angle = columnAngle(columnNames, w);
  const bottom = angle ? Math.sin((angle * Math.PI) / 180) * longest + 18 : 22;

  // 2. Paint the cells and the colour scale.
  const box = (x, across) => `left:${x}px;top:${TOP_MARGIN}px;width:${across}px;height:${height}px;`;
  const across = columns.length * (tile || 1);
  // Where there are more values than pixels, average them, so that none is skipped.
  const crowded = Math.max(across / width, values.length / across / height) > devicePixelRatio;
  const cellsStyle = box(left, width) + (crowded ? "" : "image-rendering:pixelated");
  const canvas = keptHtml(host, "canvas", "", { style: cellsStyle });
  const pixels = paint(canvas, values, across, spec);
  const barLeft = width + sumsWidth + 8;
  const barStyle = box(left + barLeft, 10) + `background:linear-gradient(0deg,${spec.scale})`;
  if (spec.show_scale) keptHtml(host, "div", "tc-scale", { style: barStyle });
  const { root, plot, pointer } = plotArea(host, spec, { left, width, right, bottom });
  if (spec.show_scale) {
    scale.ticks.forEach((tick, i) => label(plot, barLeft + 14, scale(tick), scaleNames[i], "start"));
    const upright = `translate(${width + right - 9},${height / 2}) rotate(-90)`;
    label(plot, 0, 0, spec.value_label, "middle", { class: "tc-soft", transform: upright });
  }

  // 3. Write the numbers, where they fit. Each row has a group, so that a cell keeps its label
  // when the table grows.
  const numbers = svg(plot, "g");
  if (tile) {
    const gaps = rows.map((_, r) => `M0 ${r * h}H${width}`);
    gaps.push(...columns.map((_, c) => `M${c * w} 0V${height}`));
    svg(numbers, "path", { d: gaps.join(""), class: "tc-gaps" });
  } else if (w >= 30 && h >= 16) {
    for (let r = 0; r < rows.length; r++) {
      const row = svg(numbers, "g");
      for (let c = 0; c < across; c++) {
        const i = r * across + c;
        const more = { style: `fill:${inkOn(pixels.subarray(4 * i))}`, class: "tc-value" };
        label(row, (c + 0.5) * w, (r + 0.5) * h, shortNumber(values[i]), "middle", more);
      }
    }
  }
  const [sums, sumsAt] = [svg(plot, "g"), width + 0.6 * SUMS_WIDTH];
  spec.sums.forEach((sum, r) => label(sums, sumsAt, (r + 0.5) * h, sum, "middle", { class: "tc-sum" }));
  if (sumsWidth) label(sums, sumsAt, height + 12, spec.sum_label, "middle", { class: "tc-soft" });

  // 4. Label the rows and the columns, and outline the chosen cells.
  // A frame is just outside its cells, so that it does not cover a thin row.
  const frame = (parent, [row, column], className) =>
    svg(parent, "rect", {
      x: (column ?? 0) * w - 1,
      y: (row ?? 0) * h - 1,
      width: (column === null ? width : w) + 2,
      height: (row === null ? height : h) + 2,
      class: className,
    });
  const needed = angle ? LINE_HEIGHT - 1.5 : longest + 4;
  // Numbers that are thinned out get a clear gap, or "100" and "110" would read as one.
  const crowding = angle || needed <= w ? needed / w : (needed + 8) / w;
  const names = svg(plot, "g");
  const choose = (outline) => redraw(names, () => drawNames(outline));
  function drawNames(outline) {
    const [chosenRow, chosenColumn] = outline ?? [null, null];
    const [beside, below] = [svg(names, "g"), svg(names, "g")];
    for (const r of labelledCells(rows.length, LINE_HEIGHT / h, chosenRow)) {
      const className = r === chosenRow ? "tc-row-name tc-bold" : "tc-row-name";
      label(beside, -5, (r + 0.5) * h, rowNames[r], "end", { class: className });
    }
    for (const c of labelledCells(columns.length, crowding, chosenColumn)) {
      const [x, y] = [(c + 0.5) * w, height + (angle ? 8 : 12)];
      const turned = angle ? { transform: `rotate(${-angle},${x},${y})` } : {};
      label(below, x, y, columnNames[c], angle ? "end" : "middle", { ...turned, class: "tc-column-name" });
    }
    if (outline) frame(names, outline, "tc-chosen");
  }
  choose(spec.outline);

  // 5. Follow the pointer.
  const cellAt = (event) => {
    const [x, y] = pointer(event);
    return x >= 0 && x < width && y >= 0 && y < height && [Math.floor(y / h), Math.floor(x / w)];
  };
  const lit = svg(plot, "g");
  root.onmouseleave = () => lit.replaceChildren();
  root.onmousemove = (event) => {
    lit.replaceChildren();
    const cell = cellAt(event);
    if (!cell) return tip(event, "");
    const [r, c] = cell;
    const cells = { row: [r, null], column: [null, c] }[spec.hover_lights] ?? cell;
    frame(lit, cells, "tc-lit-edge");
    frame(lit, cells, "tc-lit");
    const lines = [named(spec.y_label, shorten(rows[r], 80)), named(spec.x_label, shorten(columns[c], 80))];
    if (!tile) {
      const value = values[r * across + c];
      lines.push(named(spec.value_label, Number.isNaN(value) ? spec.hidden_label : exactNumber(value)));
    }
    tip(event, lines.join("\n"));
  };
  root.onclick = (event) => cellAt(event) && pick(...cellAt(event));
  return choose;
}
