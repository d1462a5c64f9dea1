// The source pane. It asks the kernel for text where there is one, and otherwise has the cited passages.
import { all, make, patch } from "./dom.js";

const MOST_PLACES = 12;

export class Source {
  constructor(view) {
    this.view = view;
    this.body = make("div.text");
    const close = make("button", { onclick: () => this.close() }, "Close");
    this.panel = make("div.panel.source", { hidden: true, role: "region", ariaLabel: "Source" }, make("div.bar", {}, make("h4", {}, "Source"), close), this.body);
    view.find(".heatmap").after(this.panel);
  }

  /** `roles` has a heading for each span that is one of several, such as "Counter evidence". */
  open(spans, isTile, roles) {
    if (!this.panel.contains(this.view.root.activeElement)) this.opener = this.view.root.activeElement;
    const wanted = (this.wanted = { spans: spans.slice(0, MOST_PLACES), isTile, roles, more: spans.length - MOST_PLACES });
    if (this.panel.hidden || !this.view.ask) this.fillFromSaved();
    // The last passage stays for the moment that a free kernel takes, so that the pane does not flicker.
    else setTimeout(() => this.wanted === wanted && this.fillFromSaved(), 150);
    this.view.ask?.("source", { spans: wanted.spans, tile: isTile, turn: this.view.turn }, ({ sources }) => {
      if (this.wanted !== wanted || !sources) return;
      this.fill(sources);
      this.wanted = null;
    });
  }

  fillFromSaved() {
    const lacking = this.view.ask ? "Asking the kernel…" : "This copy of the run holds only the cited passages.";
    this.fill(this.wanted.spans.map(([from, to]) => {
      const within = this.view.passages.filter(([start, end]) => from < end && to > start);
      const exact = within.find(([start, end]) => !this.wanted.isTile && from === start && to === end);
      return exact?.[2] ?? `${within.map((passage) => passage[2]).join("")}<p class="empty">${lacking}</p>`;
    }));
  }

  /** The kernel has gone, and will answer nothing. */
  giveUp() {
    if (this.wanted) this.fillFromSaved();
  }

  fill(passages) {
    const { roles, more } = this.wanted;
    const sections = passages.map((html, index) => `<div class="passage">${make("h5", {}, roles[index] ?? "").outerHTML}${html}</div>`);
    this.panel.hidden = false;
    patch(this.body, sections.join("") + (more > 0 ? `<p class="empty">${more} more places are lit on the heatmap.</p>` : ""));
    this.body.scrollTop = 0;
    this.body.classList.toggle("several", all(this.body, "pre").length > 1);
    for (const text of all(this.body, "pre,.sheet")) {
      const mark = ["chosen", "cited", "noted", "matched"].map((kind) => text.querySelector(`.${kind}`)).find(Boolean);
      text.tabIndex = 0;
      text.scrollTop = mark ? mark.offsetTop - Math.min(60, text.clientHeight / 4) : 0;
    }
    this.panel.scrollIntoView({ block: "nearest" });
  }

  /** Returns whether it was open. */
  close() {
    if (this.panel.hidden) return false;
    if (this.panel.contains(this.view.root.activeElement)) this.opener?.focus({ preventScroll: true });
    this.panel.hidden = true;
    this.wanted = null;
    this.view.light([]);
    return true;
  }
}
