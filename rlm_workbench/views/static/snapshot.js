// Bringing saved output to life. While the kernel still has the run, its live panels take the snapshot's place.
import { View } from "./view.js";

export function enliven(script, { grid, heat, passages, link }) {
  const holder = script?.parentElement;
  const page = holder?.querySelector(":scope > .rlm");
  if (!page) return;
  const view = new View(holder.querySelector("style"), page);
  view.passages = passages;
  holder.append(view.host);
  view.apply({ grid, heat });
  if (!link) return;
  const offer = () => dispatchEvent(new CustomEvent(`rlm-snapshot-${link}`, { detail: view }));
  addEventListener(`rlm-live-${link}`, offer, { once: true });
  offer();
}
