// Finds the pages that have all the words, and shows the best section of each.
import { html } from "./charts.js";

const sentences = JSON.parse(document.getElementById("words").textContent);
const box = document.querySelector("input[type=search]");
const [results, status] = ["results", "search-status"].map((id) => document.getElementById(id));
const [MOST_RESULTS, EXCERPT, LONGEST_QUERY] = [20, 90, 200];
const JOINT = "[^\\p{L}\\p{N}]?"; // kv-cache, KV cache, kv_cache and KVCache are one term
let pages = null;

// It also matches the other spelling of "tokeniser", and the singular of "embeddings".
function spellingsOf(word) {
  const stem = [...word.replace(/(?<=[a-z]{3}[^s])s$/, "")];
  const letters = stem.map((letter, i) => (/^[iy][sz]$/.test(stem[i - 1] + letter) ? "[sz]" : letter));
  return letters.join(/^[a-z]{1,3}$/.test(word) ? "" : JOINT); // or "BPE" would find "B-PER"
}

// A Latin word must start a word, or "RoPE" would find "property". Korean joins its words freely.
function patternOf(...words) {
  const start = /^[a-z0-9]/.test(words[0]) ? "(?<![a-z0-9])" : "";
  return new RegExp(start + words.map(spellingsOf).join(JOINT), "giu");
}

// The whole query as one term, and each of its words.
function patternsOf(query) {
  const words = query.normalize("NFKC").toLowerCase().replace(/['’]s\b/g, "").match(/[\p{L}\p{N}]+/gu);
  return words && { term: patternOf(...words), words: words.map((word) => patternOf(word)) };
}

function rank(page, { term, words }) {
  const count = (text, pattern) => text.match(pattern)?.length ?? 0;
  const texts = page.sections.flatMap(([, heading, text]) => [heading, text]);
  const everything = [...page.titles, ...page.terms, ...texts].join("\n\n");
  const hasTerm = count(everything, term) > 0;
  const patterns = hasTerm ? [term] : words;
  const least = (text) => Math.min(...patterns.map((pattern) => count(text, pattern)));
  if (!least(everything)) return null;
  // The less else a title says, the more it is about these words.
  const inTitle = Math.max(...page.titles.map((title) => (least(title) ? 100 + 1000 / title.length : 0)));
  const scores = page.sections.map(([, heading, text]) => 8 * least(heading) + least(text));
  const best = scores.indexOf(Math.max(...scores));
  const definesIt = page.terms.some((each) => each.match(term)?.[0].length >= each.length - 1);
  const total = 10 * inTitle + 5 * definesIt + scores.reduce((sum, score) => sum + score) + 1;
  const score = page.is_chapter ? total : total / 3;
  return { page, section: page.sections[inTitle ? 0 : best], hasTerm, score, pattern: patterns[0] };
}

function showResult({ page, section: [anchor, heading, text], pattern }) {
  const item = html(results, "li");
  html(item, "a", "", page.titles[0]).href = `${page.address}#${anchor}`;
  if (heading !== page.titles[0]) html(item, "span", "section", heading);
  const [found] = text.matchAll(pattern);
  const [start, end] = found ? [found.index, found.index + found[0].length] : [0, 0];
  const before = text.slice(Math.max(0, start - EXCERPT), start);
  const excerpt = html(item, "p", "", start > EXCERPT ? before.replace(/^\S*/, "…") : before);
  html(excerpt, "mark", "", text.slice(start, end));
  excerpt.append(text.slice(end, end + EXCERPT).replace(/\s+\S*$|$/, " …"));
}

async function search() {
  try {
    const index = await (pages ??= fetch("search.json").then((response) => response.json()));
    const patterns = patternsOf(box.value);
    const found = patterns ? index.map((page) => rank(page, patterns)).filter(Boolean) : [];
    found.sort((a, b) => b.hasTerm - a.hasTerm || b.score - a.score);
    results.replaceChildren();
    found.slice(0, MOST_RESULTS).forEach(showResult);
    status.textContent = box.value.trim() && !found.length ? sentences.nothing_found : "";
  } catch (error) {
    console.warn(error);
    [pages, status.textContent] = [null, sentences.search_failed];
  }
}

box.maxLength = LONGEST_QUERY;
box.oninput = () => {
  history.replaceState(null, "", `?${new URLSearchParams({ q: box.value })}`); // so that Back returns here
  search();
};
box.form.onsubmit = (event) => {
  event.preventDefault();
  search();
};
box.value ||= new URLSearchParams(location.search).get("q")?.slice(0, LONGEST_QUERY) ?? "";
if (box.value) search();
