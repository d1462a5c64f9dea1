// Writing a run's snapshot into the notebook, which the kernel cannot do once the page has reloaded or in mid-run.
const WIDGET = "application/vnd.jupyter.widget-view+json";

export class Saving {
  isThere = false;

  /** `context` is JupyterLab's open document. `onCleared` is told when the output has left it, or has come back. */
  constructor(context, link, onCleared) {
    this.onCleared = onCleared;
    this.context = context;
    this.link = link;
    this.onSave = (_, state) => state === "started" && this.write();
    context.saveState.connect(this.onSave);
  }

  /** Writing draws the output again, so one that is still changing waits for a save. A widget is never left to be saved. */
  take(output) {
    this.output = output;
    const places = this.checkCleared();
    if (!output.changing || places.some(({ data }) => data[WIDGET])) this.write(places);
  }

  /** The notebook's outputs that stand for these panels. */
  places() {
    const cells = this.context.isDisposed ? [] : [...this.context.model.cells];
    return cells
      .flatMap((cell) => Array.from({ length: cell.outputs?.length ?? 0 }, (_, index) => ({ cell, index, data: cell.outputs.get(index).data })))
      .filter(({ data }) => data[WIDGET]?.model_id === this.link || String(data["text/html"]).includes(this.link));
  }

  /** Returns the places too, since finding them reads every output in the notebook. */
  checkCleared() {
    const wasThere = this.isThere;
    const places = this.places();
    this.isThere = places.length > 0;
    if (wasThere !== this.isThere) this.onCleared(wasThere);
    return places;
  }

  write(places) {
    if (!this.output) return;
    let written;
    for (const { cell, index, data } of places ?? this.checkCleared()) {
      const wanted = cell === written ? {} : this.output.data;
      if (data["text/html"] !== wanted["text/html"] || data[WIDGET]) cell.outputs.set(index, displayOf(wanted));
      if (!this.output.changing && this.output.cell.id === cell.id) cell.executionCount ??= this.output.cell.count;
      written = cell;
    }
  }

  /** Give the output to a cell that an earlier page ran, and that was not saved since. */
  restore(client) {
    if (!this.output || this.output.cell.client === client || this.places().length) return;
    const cell = [...this.context.model.cells].find(({ id }) => id === this.output.cell.id);
    if (!cell?.outputs) return;
    cell.clearExecution();
    cell.executionCount = this.output.cell.count;
    cell.outputs.add(displayOf(this.output.data));
    this.isThere = true;
  }

  close() {
    this.write();
    this.context.saveState.disconnect(this.onSave);
  }
}

const displayOf = (data) => ({ output_type: "display_data", data, metadata: {} });
