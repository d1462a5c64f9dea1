// The buttons and forms that steer a run.
import { Drafts, textBox } from "./boxes.js";
import { make } from "./dom.js";

const FORMS = {
  edit: { ask: "step", hint: "Your cell. It runs in the run's sandbox.", confirm: "Run my cell" },
  reject: { ask: "reject", hint: "What should the model do instead?", confirm: "Reject with this hint" },
  tell: { ask: "tell", hint: "The model reads this with its next prompt.", confirm: "Tell the model" },
  note: { ask: "note", hint: "A line for each field. A field of several quotes or items takes one on each line.", confirm: "Save note" },
};
const ONLY_WHEN_OFFERED = ["more", "manual"];

export class Controls {
  state = {};
  /** The forms that are open, by name. */
  forms = {};

  constructor(view) {
    this.view = view;
    const button = (label, title, onclick) => make("button", { title, onclick }, label);
    const action = (label, title, name) => button(label, title, () => this.send(name));
    const onward = (label, title, name) => button(label, title, () => this.goOn(name));
    const form = (label, title, name) => button(label, title, () => this.open(name).text.focus());
    this.buttons = {
      step: onward("Run cell", "Run the proposed cell, and ask for the next", "step"),
      pass: onward("Finish pass", "Go on to the end of this pass", "pass"),
      finish: onward("Finish", "Go on to the end", "finish"),
      more: onward("", "Raise the limit that stopped the run, and go on to the end", "more"),
      manual: onward("Go on by hand", "Copy each prompt into a chat, and paste its reply", "manual"),
      pause: action("Pause", "Hold the run, stopping a cell that is running", "pause"),
      edit: form("Edit", "Change the proposed cell, or write your own", "edit"),
      reject: form("Reject", "Turn the cell back with a hint", "reject"),
      tell: form("Tell", "Say something to the model", "tell"),
      note: form("Add note", "Save a note of your own", "note"),
      skip: action("Skip pass", "Go to the next pass", "skip"),
      repeat: action("Repeat pass", "Begin this pass again", "repeat"),
      variables: action("Variables", "List the run's variables", "variables"),
      fork: button("Fork", "A new run that keeps the turns up to the selected one", () => this.send("fork", view.turn)),
    };
    for (const name of ["step", ...ONLY_WHEN_OFFERED]) this.buttons[name].classList.add("main", name);
    this.drawer = make("div.drawer");
    this.manual = make("div.drawer");
    this.message = make("div.message", { role: "status" });
    this.element = make("div.controls", { hidden: true }, make("div.row", { role: "toolbar", ariaLabel: "Steer the run" }, ...Object.values(this.buttons)), this.message, this.drawer, this.manual);
    this.element.addEventListener("click", ignoreStrayClick, true);
    view.find("[data-part=head]").after(this.element);
  }

  send(name, value, onReply) {
    this.message.replaceChildren();
    const late = setTimeout(() => this.message.replaceChildren(make("p.notice", {}, "Waiting for the kernel, which is busy with another cell…")), 2000);
    this.view.ask?.(name, { value }, (reply) => {
      clearTimeout(late);
      this.message.innerHTML = reply.message ?? "";
      onReply?.(reply);
    });
  }

  /** Send typed text. Its draft goes once the kernel has it, and a refusal puts it back. */
  sendTyped(name, ask, typed, putBack) {
    this.drafts.set(name, typed);
    this.send(ask, typed, ({ mistake }) => {
      if (mistake || this.drafts.texts[name] === typed) this.drafts.set(name, mistake ? typed : undefined);
      if (mistake) putBack();
    });
  }

  /** A cell that was changed in the Edit box runs in place of the proposed one, whichever button goes on. */
  goOn(ask) {
    const edit = this.forms.edit;
    if (edit?.text.value.trim() && edit.text.value !== edit.blank) return this.confirm("edit", ask);
    if (edit) this.close("edit");
    this.send(ask);
  }

  confirm(name, ask) {
    const typed = this.forms[name].text.value;
    this.close(name);
    this.sendTyped(name, ask, typed, () => this.open(name).text.focus());
  }

  open(name) {
    if (this.forms[name]) return this.forms[name];
    const { ask, hint, confirm } = FORMS[name];
    const blank = { edit: this.state.code, note: Object.values(this.state.notes)[0] }[name] ?? "";
    const { text, button } = textBox({
      hint,
      confirm,
      value: this.drafts.texts[name] ?? blank,
      onType: (typed) => this.drafts.set(name, typed || undefined),
      onConfirm: () => this.confirm(name, ask),
    });
    const cancel = () => {
      this.drafts.set(name, undefined);
      this.close(name);
    };
    const row = make("div.row", {}, button, make("button", { onclick: cancel }, "Cancel"));
    if (name === "note") row.append(...this.kindChoice(text));
    const element = make("div.form", {}, make("div.quiet", {}, hint), text, row);
    element.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.close(name);
    };
    this.drawer.append(element);
    return (this.forms[name] = { element, text, blank });
  }

  /** Choosing another kind of note gives its fields, and keeps the lines that were filled in. */
  kindChoice(text) {
    const kinds = Object.keys(this.state.notes);
    const choice = make("select", { ariaLabel: "Kind of the new note" }, ...kinds.map((kind) => new Option(kind, kind, false, text.value.startsWith(`kind: ${kind}\n`))));
    choice.oninput = () => {
      const filled = text.value.split(/\n(?=\w+:(?:\s|$))/).filter((field) => !/^kind:|^\w+:\s*$/.test(field));
      const empty = this.state.notes[choice.value].split("\n").filter((line) => !filled.some((field) => field.startsWith(line.trim())));
      text.value = [...empty, ...filled].join("\n");
      text.rows = text.value.split("\n").length + 1;
      this.drafts.set("note", text.value);
    };
    return kinds.length > 1 ? [choice] : [];
  }

  close(name) {
    const { element } = this.forms[name];
    if (element.contains(this.view.root.activeElement)) this.buttons[name].focus();
    element.remove();
    delete this.forms[name];
  }

  showPrompt({ prompt, chat }) {
    if (!prompt) return this.manual.replaceChildren();
    const shown = make("textarea", { value: prompt, readOnly: true, rows: 6, ariaLabel: "The prompt to copy" });
    const copy = make("button", {}, "Copy prompt");
    copy.onclick = async () => {
      shown.select();
      // The clipboard API exists only on localhost and HTTPS.
      await (navigator.clipboard?.writeText(prompt) ?? document.execCommand("copy"));
      copy.textContent = "Copied";
    };
    const { text, button } = textBox({
      hint: "Paste the model's reply here",
      confirm: "Send reply",
      value: this.drafts.texts.paste ?? "",
      onType: (typed) => this.drafts.set("paste", typed || undefined),
      onConfirm: (typed) => {
        text.value = "";
        this.sendTyped("paste", "paste", typed, () => this.showPrompt(this.state));
      },
    });
    text.rows = 6;
    this.manual.replaceChildren(make("div.exchange", {},
      make("div", {}, make("b", {}, `1. Copy this into ${chat}`), shown, make("div.row", {}, copy, make("span.quiet", {}, `${prompt.length.toLocaleString()} characters`))),
      make("div", {}, make("b", {}, "2. Paste the whole reply"), text, make("div.row", {}, button))));
  }

  /** `state.offers` names the buttons that apply now. The others stay in place, so that nothing jumps. */
  update(state) {
    const before = this.state;
    this.state = state;
    if (!this.drafts) {
      this.drafts = new Drafts(state.run);
      for (const name of Object.keys(FORMS)) if (name in this.drafts.texts) this.open(name);
    }
    if (state.prompt !== before.prompt) this.showPrompt(state);
    const { edit } = this.forms;
    if (edit && state.code && edit.text.value === edit.blank) edit.text.value = edit.blank = state.code;
    this.element.hidden = false;
    this.view.page.classList.toggle("open", !state.ended);
    this.buttons.step.textContent = state.code || state.offers.includes("pause") ? "Run cell" : "Next cell";
    this.buttons.more.textContent = `Go on with ${state.more}`;
    for (const [name, button] of Object.entries(this.buttons)) {
      button.ariaDisabled = !state.offers.includes(name);
      button.hidden = (state.ended || ONLY_WHEN_OFFERED.includes(name)) && !state.offers.includes(name);
    }
  }
}

/** The second of a double click, and any on a button that is off: a disabled attribute would drop the keyboard's focus. */
function ignoreStrayClick(event) {
  if (event.target.ariaDisabled === "true" || event.detail > 1) event.stopPropagation();
}
