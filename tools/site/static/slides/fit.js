// The build splits the slides by an estimate. This makes up for the fonts and the views that it cannot know.
const [LARGEST_TYPE, SMALLEST_TYPE] = [32, 24]; // pixels, on a slide of 1280 by 720
const [LARGEST_CHARTS, SMALLEST_CHARTS] = [1.6, 0.75]; // times their size in a chapter
const SMALLEST_MODEL = 1.1; // an open step of the whole model is too long for any slide, and scrolls

const overflows = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;

// Call it before reveal.js hides the slides.
export function fitText(sections) {
  let boxes = sections.flatMap((section) => [...section.querySelectorAll(".tasks, .content:not([data-prevent-swipe])")]);
  for (const section of sections) section.style.display = "block";
  for (let size = LARGEST_TYPE - 1; size >= SMALLEST_TYPE; size--) {
    boxes = boxes.filter(overflows);
    for (const box of boxes) box.style.setProperty("--type", size);
  }
  for (const box of boxes.filter(overflows)) box.style.height = "auto"; // a long thing to try takes room from the charts
  for (const section of sections) section.style.display = "";
}

// An explorer's charts get the size at which they fill the slide. They shrink if a later view is taller,
// and never grow again, so they do not jump about while a slider moves.
export function fitExplorers(deck) {
  const resized = new ResizeObserver((entries) => {
    const boards = new Set(entries.map(({ target }) => target.parentElement));
    requestAnimationFrame(() => boards.forEach(shrinkToFit));
  });
  const watch = () => {
    for (const board of deck.querySelectorAll(".tc-board:not([style*='--scale'])")) {
      board.style.setProperty("--scale", LARGEST_CHARTS);
      for (const use of ["pointerdown", "wheel", "focusin"]) {
        board.parentElement.addEventListener(use, () => (board.dataset.used = true), { passive: true });
      }
      for (const part of board.querySelectorAll(".tc-messages, .tc-charts")) resized.observe(part);
    }
  };
  new MutationObserver(watch).observe(deck, { childList: true, subtree: true });
  watch();
}

// It goes in small steps, because the charts are drawn again for each width, and may then need less height.
function shrinkToFit(board) {
  const room = board.closest(".content")?.clientHeight;
  if (!room) return; // its slide is hidden, or it is gone
  const scale = Number(board.style.getPropertyValue("--scale"));
  const smallest = board.closest(".whole-model") ? SMALLEST_MODEL : SMALLEST_CHARTS;
  const fitting = room / board.scrollHeight;
  if (fitting < scale) board.style.setProperty("--scale", Math.max(smallest, scale - 0.15, fitting - 0.005));
  if (!board.dataset.used) showTheOpenStep(board);
}

// Until the speaker takes over, the whole model is scrolled to the step that its chapter opens.
function showTheOpenStep(board) {
  const step = board.querySelector(".tc-working[data-step]") ?? board.querySelector(".tc-inside-heading");
  if (!step) return;
  const { top, height } = board.getBoundingClientRect();
  board.scrollTop += ((step.getBoundingClientRect().top - top) * board.offsetHeight) / height;
}
