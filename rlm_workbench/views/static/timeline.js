// Choosing a turn, and dimming all that came after it.
import { all, make } from "./dom.js";

export class Timeline {
  constructor(view) {
    this.view = view;
    this.chips = make("span.chips", { role: "group", ariaLabel: "Show the panels as they were after a turn" });
    view.find(".timeline .bar").append(this.chips);
  }

  paint() {
    const { root, turn } = this.view;
    const turns = all(root, ".turns details.turn").length;
    if (turns && !this.chips.firstChild) this.chips.append(make("span.quiet", {}, "After turn"), make("button", { value: 0 }, "Latest"));
    while (turns && this.chips.children.length - 2 < turns) {
      const value = this.chips.children.length - 1;
      this.chips.lastChild.before(make("button", { value, ariaLabel: `After turn ${value}` }, value));
    }
    for (const chip of all(this.chips, "button")) {
      chip.dataset.select = chip.value;
      chip.ariaPressed = Number(chip.value) === (turn ?? 0);
    }
    for (const item of all(root, ".lane [data-turn], .turn[data-turn]")) item.classList.toggle("later", item.dataset.turn > (turn ?? Infinity));
    const [lanes, meters] = all(root, ".lanes, .meters");
    if (!lanes) return;
    lanes.style.setProperty("--until", `${lanes.dataset.ends.split(",")[turn - 1] ?? 100}%`);
    JSON.parse(meters.dataset.readings)[turn ?? 0]?.forEach(([text, share, aside, shareAside], index) => {
      const [amount, used, usedAside, small] = all(meters.children[index], ".amount, i, small");
      amount.textContent = text;
      small.textContent = aside;
      used.style.width = `${share}%`;
      usedAside.style.width = `${shareAside}%`;
    });
  }
}
