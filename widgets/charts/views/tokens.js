import { html, keptHtml, named } from "./drawing.js";
import { channels, exactNumber, inkOn, shorten } from "./formats.js";

export function drawTokens(host, spec, values, { tip, pick }) {
  const strip = keptHtml(host, "div", "tc-tokens");
  spec.tokens.forEach((token, i) => {
    const item = keptHtml(strip, "span", "tc-token");
    const [fill, caption] = [spec.colours[i], spec.captions[i]];
    const style = fill ? `background:${fill};color:${inkOn(channels(fill))}` : "";
    keptHtml(item, "span", "tc-chip", { text: shorten(token, 40), style });
    if (caption) keptHtml(item, "span", "tc-caption", { text: shorten(caption, 40) });
    item.onmousemove = (event) => {
      const detail = values.length ? named(spec.value_label, exactNumber(values[i])) : caption;
      tip(event, `${shorten(token, 80)}\n${detail}`.trim());
    };
    item.onclick = () => pick(i, 0);
  });
  if (spec.scale) {
    const key = html(host, "div", "tc-legend", named(spec.value_label, exactNumber(spec.limits[0], 3)));
    html(key, "span", "tc-ramp").style.background = `linear-gradient(90deg,${spec.scale})`;
    html(key, "span", "", exactNumber(spec.limits[1], 3));
  }
}
