// The source pane. It asks the kernel for text where there is one, and otherwise has the cited passages.
import { make, patch } from "./dom.js";

export class Source {
  constructor(view) {
    this.view = view;
    this.body = make("div.text");
    const close = make("button", { onclick: () => this.close() }, "Close");
    this.panel = make("div.panel.source", { hidden: true, role: "region", ariaLabel: "Source" }, make("div.bar", {}, make("h4", {}, "Source"), close), this.body);
    view.find(".heatmap").after(this.panel);
  }

  open(spans, isTile) {
    if (!this.panel.contains(this.view.root.activeElement)) this.opener = this.view.root.activeElement;
    const saved = this.view.passages.filter(([start, end]) => spans.some(([from, to]) => from < end && to > start));
    const exact = saved.filter(([start, end]) => !isTile && spans.some(([from, to]) => from === start && to === end));
    const lacking = this.view.ask ? "Asking the kernel…" : "Saved output holds only the cited passages. To read the rest, show the run again with its context: %rlm show";
    if (!this.view.ask || this.panel.hidden) this.fill((exact.length ? exact : saved).map((passage) => passage[2]).join("") || `<p class="empty">${lacking}</p>`);
    this.view.ask?.("source", { span: spans[0], tile: isTile, turn: this.view.turn });
    this.panel.scrollIntoView({ block: "nearest" });
  }

  fill(html) {
    this.panel.hidden = false;
    patch(this.body, html);
    const text = this.body.querySelector("pre");
    if (!text) return;
    const mark = ["chosen", "cited", "noted", "matched"].map((kind) => text.querySelector(`.${kind}`)).find(Boolean);
    text.tabIndex = 0;
    text.scrollTop = mark ? mark.offsetTop - 60 : 0;
  }

  close() {
    if (this.panel.hidden) return;
    this.panel.hidden = true;
    this.view.light([]);
    this.opener?.focus({ preventScroll: true });
  }
}
