// The linked panels, in a shadow root that keeps the notebook's styles and formulas out.
import { all, make, patch, spansOf } from "./dom.js";
import { Heatmap } from "./heatmap.js";
import { Notes } from "./notes.js";
import { Source } from "./source.js";
import { Timeline } from "./timeline.js";

export class View {
  /** The selected turn, or null for the latest. */
  turn = null;
  /** The spans whose tiles are lit. */
  lit = [];
  passages = [];
  /** Views that share a selection, as the docked panels do with the transcript. */
  linked = new Set([this]);
  /** Sends a request to the kernel, while there is one. */
  ask = null;

  constructor(...nodes) {
    this.host = make("div.rlm-panels");
    // JupyterLab would otherwise take Enter, the arrows and letters for its own commands.
    this.host.dataset.lmSuppressShortcuts = "true";
    this.root = this.host.attachShadow({ mode: "open" });
    this.root.append(...nodes);
    this.page = this.find(".rlm");
    this.page.classList.add("scripted");
    for (const pane of all(this.root, ".scroll, .panel")) pane.removeAttribute("style");
    this.heatmap = new Heatmap(this);
    this.notes = new Notes(this);
    this.timeline = new Timeline(this);
    this.source = new Source(this);
    this.page.addEventListener("click", (event) => this.activate(event));
    this.page.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.source.close();
      if (["Enter", " "].includes(event.key) && event.target.dataset.spans) this.activate(event);
      // The notebook takes any Enter that reaches it as "edit this cell".
      event.stopPropagation();
    });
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
    const target = event.target.closest("[data-spans], [data-select], [data-tile], [data-ask]");
    if (!target || (event.type === "click" && target.matches(".note") && String(getSelection()))) return;
    event.preventDefault();
    const { spans, select, tile, ask, value } = target.dataset;
    if (ask) this.ask?.(ask, { value: Number(value) });
    else if (select) this.select(Number(select) || null);
    else this.show(spansOf(spans ?? tile), Boolean(tile));
  }

  show(spans, isTile) {
    this.light(spans);
    this.source.open(spans, isTile);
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
      view.notes.paint();
      view.timeline.paint();
      const chosen = view.find(`.turn[data-turn="${turn}"]`);
      if (chosen) chosen.open = true;
      view.find(".transcript .scroll").scrollTop = chosen ? chosen.offsetTop : 1e9;
    }
    this.light([]);
  }
}
