// How numbers, ticks and labels are written. formats.py has the same rules for still pictures,
// and both are tested against tests/formatting_rules.json.

function notFinite(value) {
  if (Number.isNaN(value)) return "NaN";
  return value > 0 ? "∞" : "−∞";
}

// JavaScript rounds a tie away from zero, and Python rounds it to the even digit. The learner
// compares our numbers with those that Python prints, so move a tie that Python would round down.
function asPythonRounds(value, allDigits, decimals) {
  const [whole, fraction] = allDigits.split("e")[0].split(".");
  const isTie = /^50*$/.test(fraction.slice(decimals));
  const lastKept = Number((whole + fraction.slice(0, decimals)).at(-1));
  return isTie && lastKept % 2 === 0 ? value * (1 - 1e-12) : value;
}

export function fixedNumber(value, digits) {
  if (!Number.isFinite(value)) return notFinite(value);
  if (Math.abs(value) >= 1e21) return exactNumber(value); // toFixed has no digits for these
  const text = asPythonRounds(value, value.toFixed(80), digits).toFixed(digits);
  return Number(text) === 0 ? text.replace("-", "") : text;
}

export function amount(value, digits) {
  const text = fixedNumber(value, digits);
  return value > 0 && Number(text) === 0 ? `<${fixedNumber(10 ** -digits, digits)}` : text;
}

export function shortNumber(value) {
  if (Number.isNaN(value)) return "";
  if (Number.isInteger(value) || Math.abs(value) >= 100) return fixedNumber(value, 0);
  return fixedNumber(value, Math.abs(value) >= 10 ? 1 : 2);
}

export function exactNumber(value, digits = 4) {
  if (!Number.isFinite(value)) return notFinite(value);
  const rounded = Number(asPythonRounds(value, value.toExponential(80), digits - 1).toPrecision(digits));
  const size = Math.abs(rounded);
  if (size === 0 || (size >= 1e-3 && size < 1e7)) return String(rounded);
  return rounded.toExponential().replace("+", "");
}

export function shorten(text, limit) {
  const chars = [...text];
  return chars.length <= limit ? text : chars.slice(0, limit - 1).join("") + "…";
}

// About `count` round numbers from low to high. `kind` is "linear", "whole" or "log".
export function roundTicks(low, high, count, kind = "linear") {
  if (kind === "log") {
    const exponents = roundTicks(Math.log10(low), Math.log10(high), count, "whole");
    return exponents.map((exponent) => 10 ** exponent);
  }
  if (low > high) return roundTicks(high, low, count, kind);
  if (low === high) return [low];
  const roughStep = (high - low) / Math.max(2, count);
  const power = 10 ** Math.floor(Math.log10(roughStep));
  let step = power * [1, 2, 5, 10].find((factor) => power * factor >= 0.8 * roughStep);
  if (kind === "whole") step = Math.max(1, step);
  const first = Math.ceil(low / step - 1e-6);
  const last = Math.floor(high / step + 1e-6);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

// Which rows or columns get a label, if each label needs the room of `crowding` cells.
// The chosen one always does, and those that would touch it do not.
export function labelledCells(nCells, crowding, chosen = null) {
  const step = [1, 2, 5, 10, 20, 50, 100].find((candidate) => candidate >= crowding) ?? 200;
  const cells = Array.from({ length: Math.ceil(nCells / step) }, (_, i) => i * step);
  if (chosen === null) return cells;
  const apart = cells.filter((cell) => Math.abs(cell - chosen) >= Math.max(1, crowding));
  return [...apart, chosen].sort((a, b) => a - b);
}

export function channels(hex) {
  return [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16));
}

// Black or white, whichever reads better on this colour.
export function inkOn([red, green, blue]) {
  return 0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#000000" : "#ffffff";
}
