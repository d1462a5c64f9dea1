// Bringing saved output to life. While the kernel still has the run, its live panels take the snapshot's place.
import { View } from "./view.js";

export function enliven(script, { grid, heat, passages, pictures, link }) {
  // VS Code runs a copy of each script, in order, beside the output that held it.
  const holder = script.closest(".rlm-output") ?? script.parentElement.querySelector(".rlm-output:has(> script):has(> .rlm)");
  const page = holder?.querySelector(":scope > .rlm");
  if (!page) return;
  for (const passage of passages) passage[2] = passage[2].replace("<img", `<img src="${pictures[passage[3]]}"`);
  const snapshot = { holder, passages, isAdopted: false };
  const offer = () => dispatchEvent(new CustomEvent(`rlm-snapshot-${link}`, { detail: snapshot }));
  if (link) offer();
  if (snapshot.isAdopted) return;
  const view = new View(holder.querySelector("style"), page);
  view.passages = passages;
  holder.append(view.host);
  view.apply({ grid, heat });
  if (link) addEventListener(`rlm-live-${link}`, offer, { once: true });
}
