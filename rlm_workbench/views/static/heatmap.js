// The chunk heatmap: tiles in labelled rows, named on hover, walked with the arrow keys.
import { make } from "./dom.js";

export class Heatmap {
  tiles = [];
  ends = [];
  cursor = 0;

  constructor(view) {
    this.view = view;
    const panel = view.find(".heatmap");
    this.share = make("span.share");
    this.map = make("div.map", { tabIndex: 0, role: "application", ariaLabel: "Chunks. Arrow keys move, Enter opens the source." }, make("p.empty", {}, "No chunks yet."));
    this.legend = make("div.legend");
    this.readout = make("div.readout", { ariaLive: "polite" });
    panel.firstChild.append(this.share);
    panel.append(this.map, this.readout, this.legend);
    this.map.onpointerover = (event) => this.name(event.target.index);
    this.map.onpointerleave = this.map.onblur = () => this.name();
    this.map.onclick = (event) => this.open(event.target.index);
    this.map.onfocus = () => this.map.matches(":focus-visible") && this.move(this.cursor);
    this.map.onkeydown = (event) => this.press(event);
  }

  draw(grid) {
    this.grid = grid;
    let end = 0;
    this.ends = grid.sizes.map((size) => (end += size));
    this.tiles = grid.sizes.map((_, index) => make("i", { index }));
    const left = [...this.tiles];
    this.map.replaceChildren(make("div.groups", {}, ...grid.rows.map(([label, length]) =>
      make("div.group", {}, make("span", { title: label }, label), make("div", {}, ...left.splice(0, length))))));
    const count = this.tiles.length + grid.rows.length * 8;
    this.map.style.setProperty("--tile", count < 160 ? "20px" : count < 500 ? "13px" : count < 1000 ? "min(10px, 2.2cqw)" : "min(8px, 1.5cqw)");
    const longest = Math.max(...grid.rows.map(([, length]) => length));
    this.map.style.setProperty("--longest", longest);
    this.map.style.setProperty("--label", `${Math.max(...grid.rows.map(([label]) => label.length)) + 1}ch`);
    this.map.classList.toggle("sparse", longest < 8);
    this.map.classList.toggle("many", grid.rows.length > 12);
    this.map.classList.toggle("single", grid.rows.length === 1);
    this.legend.replaceChildren(...Object.entries({ unseen: "not seen", ...grid.kinds }).map(([kind, label]) =>
      make("span", {}, make(`i.${kind}`), label)));
    this.name();
  }

  /** A tile's kinds of heat at the selected turn, from coolest to hottest. */
  kinds(index) {
    const turn = this.view.turn ?? Infinity;
    const since = this.heat?.since ?? {};
    return Object.keys(this.grid.kinds).filter((kind) => since[kind]?.[index] && since[kind][index] - 1 <= turn);
  }

  /** The percentage of a tile that models had seen by the selected turn. */
  seen(index) {
    const { turn } = this.view;
    if (!turn) return this.heat?.seen[index];
    if (!this.kinds(index).some((kind) => kind === "sub" || kind === "root")) return 0;
    return this.heat.before.find(([later, tile]) => tile === index && later > turn)?.[2] ?? this.heat.seen[index];
  }

  paint() {
    if (!this.grid || !this.heat) return;
    const { turn, lit } = this.view;
    const layers = Object.values(this.heat.since);
    this.tiles.forEach((tile, index) => {
      if (!lit.length && !tile.className && !layers.some((since) => since[index])) return;
      const [start, end] = this.span(index);
      const isLit = lit.length ? lit.some(([from, to]) => from < end && to > start) : turn && layers.some((since) => since[index] === turn + 1);
      const seen = this.seen(index);
      const look = [this.kinds(index).pop() ?? "", seen && seen < 100 ? (seen < 50 ? "little" : "most") : "", isLit ? "lit" : ""].join(" ").trim();
      if (tile.className !== look) tile.className = look;
    });
    const [, seen = "0%", searched = "0%"] = this.heat.shares.findLast(([at]) => at <= (turn ?? Infinity)) ?? [];
    this.share.replaceChildren(make("b", {}, `${seen} seen`), searched === "0%" ? "" : ` · ${searched} searched by code`);
  }

  span(index) {
    return [this.ends[index - 1] ?? 0, this.ends[index]];
  }

  name(index) {
    if (!this.grid) return;
    if (index === undefined) return this.readout.replaceChildren(make("div", {}, this.grid.scale), make("div", {}, "Point at a tile to name it; click for its source."));
    const [locator, title] = this.grid.names[index].split("\n");
    const name = this.grid.documents.findLast((name, at) => name && at <= index);
    const kinds = this.kinds(index).map((kind) => this.grid.kinds[kind]).join(", ") || "not seen";
    const seen = this.seen(index) ? `${this.seen(index)}% seen` : "";
    this.readout.replaceChildren(make("div.place", {}, make("code", {}, name), make("code", {}, `:${locator}`)), make("div", {}, [title, kinds, seen].filter(Boolean).join(" · ")));
  }

  open(index) {
    if (index === undefined) return;
    this.cursor = index;
    this.view.show([this.span(index)], true);
  }

  move(index) {
    delete this.tiles[this.cursor]?.dataset.cursor;
    this.cursor = Math.max(0, Math.min(index, this.tiles.length - 1));
    const tile = this.tiles[this.cursor];
    if (!tile) return;
    tile.dataset.cursor = "";
    tile.scrollIntoView({ block: "nearest" });
    this.name(this.cursor);
  }

  /** The nearest tile on the line above (-1) or below (1). */
  across(direction) {
    const left = (index) => this.tiles[index].offsetLeft;
    const top = (index) => this.tiles[index]?.offsetTop;
    let index = this.cursor;
    while (top(index) === top(this.cursor)) index += direction;
    while (top(index) !== undefined && top(index + direction) === top(index) && (left(this.cursor) - left(index)) * direction > 0) index += direction;
    return index;
  }

  press(event) {
    const targets = { ArrowLeft: () => this.cursor - 1, ArrowRight: () => this.cursor + 1, ArrowUp: () => this.across(-1), ArrowDown: () => this.across(1), Home: () => 0, End: () => Infinity };
    if (!this.tiles.length || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" || event.key === " ") this.open(this.cursor);
    else if (targets[event.key]) this.move(targets[event.key]());
    else return;
    event.preventDefault();
  }
}
