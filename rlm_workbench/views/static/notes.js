// The notes' filter: by words, kind, pass and the selected turn.
import { all, make } from "./dom.js";

export class Notes {
  constructor(view) {
    this.view = view;
    const oninput = () => this.paint();
    this.words = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the notes", oninput });
    this.kind = make("select", { ariaLabel: "Kind of note", oninput });
    this.pass = make("select", { ariaLabel: "Pass", oninput });
    this.filter = make("span.row", {}, this.words, this.kind, this.pass);
    this.none = make("p.empty");
    view.find(".notes .bar").append(this.filter);
    view.find(".notes .scroll").append(this.none);
  }

  offer(select, everything, values) {
    const choices = [...new Set(values)];
    if (select.length === choices.length + 1) return;
    const chosen = select.value;
    select.replaceChildren(new Option(everything, ""), ...choices.map((value) => new Option(value, value, false, value === chosen)));
  }

  paint() {
    const kinds = all(this.view.root, ".kind");
    const notes = all(this.view.root, ".note");
    this.offer(this.kind, "All kinds", kinds.map((kind) => kind.dataset.kind));
    this.offer(this.pass, "All passes", notes.map((note) => note.dataset.pass));
    // Where the panel is too narrow for a table, each cell shows its column's name.
    for (const cell of all(this.view.root, ".note td:not([data-label])")) cell.dataset.label = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
    const words = this.words.value.toLowerCase();
    const until = this.view.turn ?? Infinity;
    for (const note of notes) {
      const { turn, pass, struck } = note.dataset;
      note.hidden = turn > until || !["", pass].includes(this.pass.value) || Boolean(words && !wordsOf(note).includes(words));
      note.classList.toggle("struck", struck <= until);
    }
    for (const kind of kinds) {
      const counts = Object.entries(JSON.parse(kind.dataset.counts)).filter(([turn]) => turn <= until);
      kind.querySelector("h5 span").textContent = ` (${counts.reduce((sum, [, count]) => sum + count, 0).toLocaleString("en")})`;
    }
    for (const kind of kinds) kind.hidden = !["", kind.dataset.kind].includes(this.kind.value) || !kind.querySelector(".note:not([hidden])");
    this.filter.style.visibility = notes.length ? "" : "hidden";
    this.none.hidden = !notes.length || kinds.some((kind) => !kind.hidden);
    this.none.textContent = this.view.turn ? `No such notes by turn ${this.view.turn}.` : "No note matches.";
  }
}

/** What a note says, without the labels, buttons and marks that every note has. */
function wordsOf(note) {
  const copy = note.cloneNode(true);
  for (const label of all(copy, ".quiet, .badge.good")) label.remove();
  return copy.textContent.toLowerCase();
}
