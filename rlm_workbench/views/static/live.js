// The live panels: the widget's side of the bridge to the kernel.
import { Controls } from "./controls.js";
import { all, make, patch } from "./dom.js";
import { Saving } from "./saving.js";
import { View } from "./view.js";

const GONE = ["starting", "restarting", "autorestarting", "terminating", "dead"];

class Bridge {
  parts = {};
  views = new Set();
  /** What is to get the replies to each request, by its token. Other pages get the same messages. */
  askers = new Map();

  constructor(model) {
    this.model = model;
    this.link = model.get("link");
    const { context, kernel } = model.widget_manager ?? {};
    this.kernel = kernel;
    this.saving = context?.saveState && new Saving(context, this.link, (value) => this.ask("cleared", { value }));
    // A cell may be blocked on the paste box, so its loss cannot wait for a save to be noticed.
    this.timer = setInterval(() => this.parts.controls?.prompt && this.saving?.checkCleared(), 500);
    model.on("msg:custom", (message) => this.receive(message));
    // A widget is not told when its kernel ends or its notebook closes.
    model.on("comm_live_update", () => this.close());
    kernel?.disposed?.connect(() => this.close());
    kernel?.statusChanged?.connect((_, status) => GONE.includes(status) && this.close());
    kernel?.connectionStatusChanged?.connect((_, status) => status === "connected" && this.hello());
    this.adopt = ({ detail: snapshot }) => {
      if (!this.parts.head) return;
      snapshot.isAdopted = true;
      this.mount((host) => snapshot.holder.replaceChildren(host), "inline").passages = snapshot.passages;
    };
    addEventListener(`rlm-snapshot-${this.link}`, this.adopt);
    if (model.get("docked") && !document.getElementById("rlm-dock")) {
      document.head.append(make("style", { id: "rlm-dock" }, "#jp-right-stack > .jupyterlab-sidecar { min-width: min(420px, 36vw) }"));
    }
    this.greet();
  }

  async greet() {
    // On a page that took 2 s to load this module, anywidget drops every message. So read the comm itself.
    const widget = await Promise.resolve(this.model.widget_manager?.get_model(this.link)).catch(() => null);
    widget?.comm?.on_msg(({ content: { data } }) => data.method === "custom" && this.receive(data.content));
    this.hello();
  }

  hello() {
    this.ask("hello", { writes: Boolean(this.saving) }, ({ cleared, dock }) => {
      if (!cleared) this.saving?.restore(this.kernel.clientId);
      if (dock) this.dock = this.model.widget_manager?.get_model(dock).catch(() => null);
      if (this.views.size) this.ask("shown");
    });
  }

  ask(ask, data, onReply) {
    if (this.isClosed) return;
    const token = onReply && Math.random();
    if (token) this.askers.set(token, onReply);
    this.model.send({ ask, token, ...data });
  }

  /** Put a view on the page. One that has just left it is used again, with its selection, scrolling and focus. */
  mount(insert, place) {
    const view = [...this.views].find((one) => one.place === place && !one.host.isConnected) ?? this.create(place);
    insert(view.host);
    const restore = () => {
      for (const pane of all(view.root, ".scroll, .map")) pane.scrollTop = pane.scrolled ?? 0;
      follow(view);
      if (view.focused && document.activeElement === document.body) view.focused.focus({ preventScroll: true });
    };
    restore();
    requestAnimationFrame(restore);
    return view;
  }

  create(place) {
    const page = make("template", { innerHTML: this.model.get("page") }).content;
    const view = Object.assign(new View(make("style", {}, this.model.get("sheet")), page), { place, linked: this.views });
    view.controls = new Controls(view);
    view.ask = (...request) => this.ask(...request);
    view.ask("shown");
    this.saving?.checkCleared();
    view.page.classList.add("live");
    view.page.addEventListener("focusin", (event) => (view.focused = event.target));
    view.page.addEventListener("scroll", ({ target: pane }) => {
      // Only scrolling back leaves the end: text that grows or wraps anew does not.
      pane.left = pane.scrollHeight - pane.scrollTop - pane.clientHeight > 40 && (pane.left || pane.scrollTop < pane.scrolled);
      pane.scrolled = pane.scrollTop;
    }, true);
    view.page.addEventListener("toggle", ({ target }) => target.open && target.dataset.call && fetchCall(view, target), true);
    view.page.addEventListener("click", ({ target }) => target.dataset.ask && view.controls.send(target.dataset.ask, Number(target.dataset.value)));
    new ResizeObserver(() => follow(view)).observe(view.find(".transcript"));
    this.views.add(view);
    view.page.classList.toggle("dock", place === "dock");
    this.arrange();
    this.show(view, this.parts);
    return view;
  }

  /** What the dock shows is hidden in the notebook. */
  arrange() {
    const isDocked = [...this.views].some((view) => view.place === "dock");
    for (const view of this.views) view.page.classList.toggle("beside-dock", isDocked && view.place !== "dock");
  }

  undock(view) {
    this.views.delete(view);
    this.arrange();
    view.ask?.("undock");
  }

  show(view, { controls, ...parts }) {
    view.apply(parts);
    if (controls) view.controls.update(controls);
    if (Object.keys(parts).some((name) => /^(turn|tail)/.test(name))) follow(view);
  }

  receive({ parts, whole, output, token, ...reply }) {
    if (this.isClosed) return;
    const isFirst = !this.parts.head;
    // A page that loads in mid-run hears changes before it has all that they change.
    if (parts && (whole || !isFirst)) {
      Object.assign(this.parts, parts);
      for (const view of this.views) this.show(view, parts);
      if (isFirst) dispatchEvent(new Event(`rlm-live-${this.link}`));
    }
    if (output) this.saving?.take(output);
    this.askers.get(token)?.(reply);
  }

  /** The kernel has let go of the run, or is gone. What is on the page stays, for viewing. */
  close() {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.timer);
    // A kernel that is gone cannot take its tab away.
    this.dock?.then((tab) => tab?.close(true));
    removeEventListener(`rlm-snapshot-${this.link}`, this.adopt);
    for (const view of this.views) {
      view.ask = null;
      view.controls.element.remove();
      view.page.classList.remove("live", "beside-dock");
      view.source.giveUp();
      view.find(".status.busy")?.replaceChildren("Unfinished");
    }
    this.saving?.close();
  }
}

/** Saved parts have only the ends of a sub-call's prompt. */
function fetchCall(view, call) {
  view.ask?.("call", { value: Number(call.dataset.call) }, ({ html }) => {
    const body = call.querySelector(":scope > div");
    patch(body, html);
    body.fetched = true;
    view.makeReachable();
  });
}

/** Keep the newest of the transcript in sight, unless the reader has gone back. */
function follow(view) {
  const pane = view.find(".transcript .scroll");
  if (!pane.left && !view.turn) pane.scrollTop = pane.scrollHeight;
}

export default () => {
  let bridge;
  return {
    initialize({ model }) {
      bridge = new Bridge(model);
      return () => bridge.close();
    },
    render({ el }) {
      // Only once it is on the page can a view tell whether it is in the side bar.
      let view;
      const watch = new ResizeObserver(() => {
        if (!el.isConnected || bridge.isClosed) return;
        watch.disconnect();
        view = bridge.mount((host) => el.replaceChildren(host), el.closest(".jupyterlab-sidecar") ? "dock" : "inline");
      });
      el.style.cssText = "display:block;width:100%;min-height:1px";
      watch.observe(el);
      return () => {
        watch.disconnect();
        if (view?.place === "dock") bridge.undock(view);
        else if (!bridge.saving) bridge.ask("cleared", { value: true });
      };
    },
  };
};
