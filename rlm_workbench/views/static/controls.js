// The buttons and forms that steer a run.
import { make } from "./dom.js";

export class Controls {
  state = {};

  constructor(view) {
    this.view = view;
    const button = (label, title, onclick) => make("button", { title, onclick }, label);
    const action = (label, title, name) => button(label, title, () => this.send(name));
    const form = (label, title, name, hint, confirm, text = () => "") => button(label, title, () => this.open(name, hint, confirm, text()));
    this.buttons = {
      step: action("Run cell", "Run the proposed cell, and ask for the next", "step"),
      pass: action("Finish pass", "Go on to the end of this pass", "pass"),
      finish: action("Finish", "Go on to the end", "finish"),
      pause: action("Pause", "Hold the run, stopping a cell that is running", "pause"),
      edit: form("Edit", "Change the proposed cell, or write your own", "step", "Your cell. It runs in the run's sandbox.", "Run my cell", () => this.state.code ?? ""),
      reject: form("Reject", "Turn the cell back with a hint", "reject", "What should the model do instead?", "Reject with this hint"),
      tell: form("Tell", "Say something to the model", "tell", "The model reads this with its next prompt.", "Tell the model"),
      note: form("Add note", "Save a note of your own", "note", "The note's kind and fields, as YAML.", "Save note", () => this.state.note),
      skip: action("Skip pass", "Go to the next pass", "skip"),
      repeat: action("Repeat pass", "Begin this pass again", "repeat"),
      variables: action("Variables", "List the run's variables", "variables"),
      fork: button("Fork", "A new run that keeps the turns up to the selected one", () => this.send("fork", { value: view.turn })),
    };
    this.buttons.step.classList.add("main");
    this.drawer = make("div.drawer");
    this.manual = make("div.drawer");
    this.message = make("div.message", { role: "status" });
    this.element = make("div.controls", {}, make("div.row", { role: "toolbar", ariaLabel: "Steer the run" }, ...Object.values(this.buttons)), this.message, this.drawer, this.manual);
    this.element.addEventListener("click", ignoreDisabled, true);
    view.find("[data-part=head]").after(this.element);
  }

  send(name, data) {
    this.message.replaceChildren();
    this.drawer.replaceChildren();
    this.view.ask?.(name, data);
  }

  /** A text box whose button, or Ctrl+Enter or Shift+Enter, confirms it. */
  field(hint, confirm, value, done) {
    const text = make("textarea", { value, placeholder: hint, ariaLabel: hint, spellcheck: false, rows: Math.min(Math.max(value.split("\n").length + 1, 3), 16) });
    const button = make("button.main", { onclick: () => text.value.trim() && done(text.value) }, confirm);
    text.onkeydown = (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.shiftKey || event.metaKey)) return;
      event.preventDefault();
      button.click();
    };
    return [text, button];
  }

  open(name, hint, confirm, value) {
    const opener = this.view.root.activeElement;
    const close = () => {
      this.drawer.replaceChildren();
      opener?.focus();
    };
    const [text, button] = this.field(hint, confirm, value, (typed) => {
      // Kept so that a refusal can put what was typed back.
      this.reopen = () => this.open(name, hint, confirm, typed);
      close();
      this.send(name, { value: typed });
    });
    this.drawer.onkeydown = (event) => {
      if (event.key === "Escape") close();
    };
    this.drawer.replaceChildren(make("div.quiet", {}, hint), text, make("div.row", {}, button, make("button", { onclick: close }, "Cancel")));
    text.focus();
  }

  showPrompt(prompt) {
    if (!prompt) return this.manual.replaceChildren();
    const shown = make("textarea", { value: prompt, readOnly: true, rows: 6, ariaLabel: "The prompt to copy" });
    const copy = make("button", {}, "Copy prompt");
    copy.onclick = async () => {
      shown.select();
      // The clipboard API exists only on localhost and HTTPS.
      await (navigator.clipboard?.writeText(prompt) ?? document.execCommand("copy"));
      copy.textContent = "Copied";
    };
    const [reply, button] = this.field("Paste the model's reply here", "Send reply", "", (value) => this.send("paste", { value }));
    reply.rows = 6;
    this.manual.replaceChildren(make("div.exchange", {},
      make("div", {}, make("b", {}, "1. Copy this into a new chat"), shown, make("div.row", {}, copy, make("span.quiet", {}, `${prompt.length.toLocaleString()} characters`))),
      make("div", {}, make("b", {}, "2. Paste the whole reply"), reply, make("div.row", {}, button))));
  }

  /** `state.offers` names the buttons that apply now. The others stay in place, so that nothing jumps. */
  update(state) {
    if (state.prompt !== this.state.prompt) this.showPrompt(state.prompt);
    this.state = state;
    this.view.page.classList.toggle("open", !state.ended);
    this.buttons.step.textContent = state.code || state.offers.includes("pause") ? "Run cell" : "Next cell";
    for (const [name, button] of Object.entries(this.buttons)) {
      button.ariaDisabled = !state.offers.includes(name);
      button.hidden = state.ended && !state.offers.includes(name);
    }
  }

  say(html, isMistake) {
    this.message.innerHTML = html;
    if (isMistake) this.reopen?.();
    this.reopen = null;
  }
}

/** A disabled attribute would drop the keyboard's focus at every step. */
function ignoreDisabled(event) {
  if (event.target.ariaDisabled === "true") event.stopPropagation();
}
