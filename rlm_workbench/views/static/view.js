// The linked panels, in a shadow root that keeps the notebook's styles and formulas out.
import { all, make, patch, spansOf } from "./dom.js";
import { Heatmap } from "./heatmap.js";
import { Notes } from "./notes.js";
import { Source } from "./source.js";
import { Timeline } from "./timeline.js";

const MOVING = /^(Enter| |Arrow.+|Home|End|Page.+)$/;
// With Ctrl or Cmd: the clipboard, undo, and keys that have names.
const EDITING = /^([acvxyz]|.{2,})$/i;

export class View {
  /** The selected turn, or null for the latest. */
  turn = null;
  /** The spans whose tiles are lit. */
  lit = [];
  passages = [];
  /** Views that share a selection, as the docked panels do with the transcript. */
  linked = new Set([this]);
  /** Sends a request to the kernel, while there is one: (name, data, onReply). */
  ask = null;

  constructor(...nodes) {
    this.host = make("div.rlm-panels");
    this.root = this.host.attachShadow({ mode: "open" });
    this.root.append(...nodes);
    this.page = this.find(".rlm");
    this.page.classList.add("scripted");
    this.page.tabIndex = -1;
    for (const pane of all(this.root, ".scroll, .panel")) pane.removeAttribute("style");
    this.heatmap = new Heatmap(this);
    this.notes = new Notes(this);
    this.timeline = new Timeline(this);
    this.source = new Source(this);
    this.page.addEventListener("click", (event) => this.activate(event));
    this.page.addEventListener("keydown", (event) => this.usesKey(event) && event.stopPropagation());
  }

  /** Acts on a key. Returns whether it is the panels' own; any other goes on to the notebook's shortcuts. */
  usesKey(event) {
    const { key, target } = event;
    const hasCommand = event.ctrlKey || event.metaKey;
    if (event.defaultPrevented) return true;
    if (key === "Escape") {
      if (this.source.close()) return true;
      this.host.closest(".jp-Cell")?.focus({ preventScroll: true });
      return false;
    }
    if (key === "Enter" && (hasCommand || event.shiftKey || event.altKey)) return false;
    if (target.matches("textarea, input, select")) return !hasCommand || event.altKey || EDITING.test(key);
    if (target === this.page || hasCommand || event.altKey || !MOVING.test(key)) return false;
    if (["Enter", " "].includes(key) && target.dataset.spans) this.activate(event);
    return true;
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  /** Take new parts: HTML by name, and the heatmap's "grid" and "heat". */
  apply({ grid, heat, ...parts }) {
    for (const [name, html] of Object.entries(parts)) {
      const slot = this.find(`[data-part=${name}]`) ?? this.find(".turns").appendChild(make("div"));
      slot.dataset.part = name;
      patch(slot, html);
    }
    if (grid) this.heatmap.draw(grid);
    if (heat) this.heatmap.heat = heat;
    if (heat || grid) this.heatmap.paint();
    if ("notes" in parts || !this.notes.kind.length) this.notes.paint();
    this.timeline.paint();
    this.makeReachable();
  }

  makeReachable() {
    for (const link of all(this.root, "[data-spans]:not([tabindex])")) link.tabIndex = 0;
  }

  activate(event) {
    const target = event.target.closest("[data-spans], [data-quote], [data-select], [data-tile], [data-ask]");
    if (!target || target.dataset.ask || (event.type === "click" && target.matches(".note, .citation") && String(getSelection()))) return;
    event.preventDefault();
    const { spans, quote, select, tile } = target.dataset;
    if (select) return this.select(Number(select) || null);
    const places = spansOf(spans ?? quote ?? tile);
    this.show(places, Boolean(tile), places.map((span) => target.querySelector(`[data-quote="${span.join("-")}"]`)?.dataset.role));
  }

  show(spans, isTile, roles = []) {
    this.light(spans);
    this.source.open(spans, isTile, roles);
  }

  light(spans) {
    for (const view of this.linked) {
      view.lit = spans;
      view.heatmap.paint();
    }
  }

  select(turn) {
    for (const view of this.linked) {
      view.turn = turn;
      view.source.close();
      view.notes.paint();
      view.timeline.paint();
      const chosen = view.find(`.turn[data-turn="${turn}"]`);
      if (chosen) chosen.open = true;
      view.find(".transcript .scroll").scrollTop = chosen ? chosen.offsetTop : 1e9;
    }
    this.light([]);
  }
}
