// Text boxes. What is typed in one outlasts other controls, a reload and a restart, until the kernel has it.
import { make } from "./dom.js";

/** One run's unsent text, by the name of its box. It stays in this browser tab. */
export class Drafts {
  constructor(run) {
    this.key = `rlm-drafts-${run}`;
    this.texts = JSON.parse(stored((storage) => storage.getItem(this.key)) ?? "{}");
  }

  set(name, text) {
    if (text === undefined) delete this.texts[name];
    else this.texts[name] = text;
    stored((storage) => (Object.keys(this.texts).length ? storage.setItem(this.key, JSON.stringify(this.texts)) : storage.removeItem(this.key)));
  }
}

/** A sandboxed frame has no storage, and a full one refuses. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** A text box, and the button that confirms it as Ctrl+Enter and Shift+Enter do. */
export function textBox({ hint, confirm, value, onType, onConfirm }) {
  const rows = Math.min(Math.max(value.split("\n").length + 1, 3), 16);
  const text = make("textarea", { value, rows, placeholder: hint, ariaLabel: hint, spellcheck: false, oninput: () => onType(text.value) });
  const button = make("button.main", { onclick: () => text.value.trim() && onConfirm(text.value) }, confirm);
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.shiftKey || event.metaKey)) return;
    event.preventDefault();
    button.click();
  };
  return { text, button };
}
