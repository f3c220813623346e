// Makes a presentation of the page. Without this script, its slides stand under each other.
import { fitExplorers, fitText } from "./fit.js";

const deck = document.querySelector(".deck");
const slides = [...deck.querySelectorAll(".slides > section")];
const CONTROLS = "input, select, textarea, [contenteditable]";

// A control keeps its keys. Escape leaves it, and so do the two keys that a presenter's remote sends.
function isForTheDeck(event) {
  const focused = document.activeElement;
  if (["PageUp", "PageDown"].includes(event.key)) {
    event.preventDefault();
    focused.blur();
    return true;
  }
  if (event.key === "Escape" && deck.querySelector(".slides").contains(focused)) {
    focused.blur();
    return false;
  }
  const presses = focused.matches("button, summary") && [" ", "Enter"].includes(event.key);
  return !presses && !focused.matches(CONTROLS);
}

// From outside the slide, Tab goes to its explorer. The header keeps its order, and Shift+Tab leads to it.
function tabToTheControls(event) {
  if (event.key !== "Tab" || event.shiftKey || document.activeElement.closest(".bar, .slides")) return;
  const controls = Reveal.getCurrentSlide().querySelectorAll(`.tc-explorer :is(${CONTROLS}, button):enabled`);
  const first = [...controls].find((control) => control.tabIndex >= 0 && control.checkVisibility());
  if (!first) return;
  event.preventDefault();
  first.focus();
}

// The other language may cut a cell into fewer slides. Then the nearest of that cell is shown.
function findNearestSlide() {
  const [, cell, number] = /^#\/(.+)-(\d+)$/.exec(location.hash) ?? [];
  const ofTheCell = slides.filter(({ id }) => id.replace(/-\d+$/, "") === cell);
  if (ofTheCell.length) history.replaceState(null, "", `#/${(ofTheCell[number - 1] ?? ofTheCell.at(-1)).id}`);
}

function carryThePlace() {
  for (const link of document.querySelectorAll(".bar a[hreflang]")) link.hash = `/${Reveal.getCurrentSlide().id}`;
}

// A picture is otherwise loaded only when its slide is near.
function loadPictures() {
  const pictures = [...deck.querySelectorAll(".slide img")];
  for (const picture of pictures) picture.loading = "eager";
  return Promise.allSettled(pictures.map((picture) => picture.decode()));
}

function offer(name, action) {
  const button = document.querySelector(`.bar .${name}`);
  button.hidden = false;
  button.onclick = ({ detail }) => {
    if (detail) button.blur(); // after a click, the space bar turns the page again
    action();
  };
}

await document.fonts.load("1em Formulas").catch(console.warn);
deck.classList.add("reveal");
fitText(slides);
findNearestSlide();
await Reveal.initialize({
  width: 1280,
  height: 720,
  margin: 0,
  minScale: 0.1,
  maxScale: 8,
  center: false,
  hash: true,
  fragmentInURL: false,
  slideNumber: "c/t",
  transition: "none",
  controlsTutorial: false,
  help: false,
  scrollActivationWidth: null,
  keyboardCondition: isForTheDeck,
  plugins: [RevealNotes],
});
fitExplorers(deck);
addEventListener("keydown", tabToTheControls);

for (const [selector, label] of Object.entries(JSON.parse(document.getElementById("deck-words").textContent))) {
  deck.querySelector(selector)?.setAttribute("aria-label", label); // the speaker's preview lacks some
}
for (const button of deck.querySelectorAll(".resume-button")) button.textContent = button.ariaLabel;
carryThePlace();
Reveal.on("slidechanged", carryThePlace);
document.querySelector(".bar").hidden = Reveal.isSpeakerNotes();
Reveal.layout();
offer("notes", () => Reveal.getPlugin("notes").open());
offer("print", () => loadPictures().then(() => print()));
addEventListener("beforeprint", loadPictures);
