// The widget: joins a picture and its toolbar to the kernel.
//
// The kernel says when it is working, stopped or failed. It cannot say that it is busy with a
// cell, or that it is gone, so the page works those two states out by itself.
import { html } from "./drawing.js";
import { createPicture } from "./picture.js";
import { createToolbar, download } from "./toolbar.js";

// True if the key belongs to an input method, as in the middle of a Hangul syllable. Safari ends the
// syllable before it reports the key, and then only the key's code says so.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

// A lone surrogate is half a character, and the kernel cannot answer a message that holds one.
const wellFormed = (text) => text.replace(/\p{Cs}/gu, "\ufffd");

function render({ model, el }) {
  const words = model.get("words");
  const board = html(el, "div", model.get("plain") ? "tc-board tc-plain" : "tc-board");
  const controls = new Map(); // the model of each control, by its id
  const unanswered = new Map(); // the kind of each request, by its id
  let ownModel = null;

  // After a shutdown, JupyterLab disposes of the connection, and does not tell the widgets.
  function isConnected() {
    if (ownModel === null) return true;
    return ownModel.comm_live && !ownModel.comm?.jsServicesComm?.isDisposed;
  }

  function request(kind, details = {}) {
    const id = Math.random().toString(36);
    unanswered.set(id, kind);
    if (isConnected()) model.send({ kind, id, ...details });
    showState();
  }
  function onAnswer({ id, file_name, media_type }, buffers) {
    if (!unanswered.delete(id)) return; // another view of this widget asked
    if (file_name) download(buffers[0], file_name, media_type);
    showState();
  }

  const showToolbar = createToolbar(board, words, {
    onSave: (format) => request("save", { format }),
    onRunAgain: () => request("run_again"),
  });
  const picture = createPicture(board, (chart, row, column) => request("click", { chart, row, column }));

  // True if a control stands somewhere else than the kernel last saw it.
  function aControlHasMoved() {
    return Object.entries(model.get("positions")).some(([id, [attribute, position]]) => {
      const control = controls.get(id);
      return control && JSON.stringify(control.get(attribute)) !== JSON.stringify(position);
    });
  }
  function stateAndText() {
    const [state, busy] = [model.get("state"), model.get("busy")];
    const asked = [...unanswered.values()];
    const isBehind = aControlHasMoved() || asked.some((kind) => kind !== "save");
    if (!isConnected()) return model.get("plain") ? ["still", ""] : ["disconnected", words.disconnected];
    if (busy) return [state === "partial" && !isBehind ? "partial" : "working", busy];
    if (isBehind) return ["waiting", words.waiting];
    if (asked.length) return ["saving", words.saving];
    return [state, ""];
  }
  function showState() {
    const [state, text] = stateAndText();
    showToolbar({ state, text, hasCharts: model.get("can_save") && model.get("specs").length > 0 });
  }
  function update() {
    const specs = model.get("specs");
    const numbers = specs.map((_, i) => model.get(`numbers_${i}`));
    picture.show({ messages: model.get("messages"), specs, numbers });
    showState();
  }

  // A button has no position to compare, so ask the kernel to answer once it has heard the press.
  function onClick(event) {
    if (!isInOurPanel(event.target)) return;
    if (event.target.closest(".tc-send")) sendDraft();
    if (event.target.closest(".widget-button")) request("ping");
  }
  // The page empties the box at once, so that no answer of the kernel erases what is typed next.
  function sendDraft() {
    const box = el.closest(".tc-explorer").querySelector(".tc-draft input");
    if (!box.value.trim() || !isConnected()) return false;
    request("send", { text: wellFormed(box.value) });
    box.value = "";
    return true;
  }
  // ipywidgets sends a box's text on this event, which also comes when the box loses the focus.
  function onChange(event) {
    const box = event.target;
    if (!isInOurPanel(box) || !box.matches("input[type=text], textarea")) return;
    if (box.closest(".tc-draft")) event.stopPropagation();
    else if (box.value !== wellFormed(box.value)) box.value = wellFormed(box.value);
  }
  function onKey(event) {
    if (!isInOurPanel(event.target)) return;
    // The arrow keys move a control. Notebook 7 would take them to move between cells.
    event.target.toggleAttribute("data-lm-suppress-shortcuts", event.key?.startsWith("Arrow") ?? false);
    if (event.key !== "Enter" || isComposing(event)) return;
    if (event.target.closest(".tc-draft")) {
      if (!sendDraft()) return;
    } else if (event.target.tagName === "TEXTAREA" && (event.ctrlKey || event.metaKey)) {
      // In a box of several lines, Enter makes a new line and Ctrl+Enter acts.
      event.target.dispatchEvent(new Event("change", { bubbles: true }));
      request("run_again");
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation(); // or JupyterLab would run the cell
  }
  function isInOurPanel(element) {
    return el.closest(".tc-explorer")?.contains(element);
  }
  function onConnection() {
    if (isConnected()) unanswered.clear();
    showState();
  }

  async function watchModels() {
    const manager = model.widget_manager;
    if (!manager) return; // in such a host, only the kernel's own states are shown
    for (const id of Object.keys(model.get("positions"))) {
      controls.set(id, await manager.get_model(id));
      controls.get(id).on("change", showState);
    }
    ownModel = await manager.get_model(model.get("own_id"));
    ownModel.on("comm_live_update", onConnection);
    onConnection();
  }

  model.on("change", update);
  model.on("msg:custom", onAnswer);
  document.addEventListener("click", onClick);
  window.addEventListener("keydown", onKey, true);
  window.addEventListener("change", onChange, true);
  update();
  watchModels();
  return () => {
    picture.close();
    document.removeEventListener("click", onClick);
    window.removeEventListener("keydown", onKey, true);
    window.removeEventListener("change", onChange, true);
    for (const control of controls.values()) control.off("change", showState);
    ownModel?.off("comm_live_update", onConnection);
  };
}

export default { render };
