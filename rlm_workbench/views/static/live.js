// The live panels: the widget's side of the bridge to the kernel.
import { Controls } from "./controls.js";
import { all, make, patch } from "./dom.js";
import { View } from "./view.js";

class Bridge {
  parts = {};
  views = new Set();

  constructor(model) {
    this.model = model;
    model.on("msg:custom", (message) => this.receive(message));
    model.on("comm_live_update", () => this.close());
    this.adopt = ({ detail: snapshot }) => {
      if (this.parts.head) this.mount((host) => snapshot.host.replaceWith(host), "inline").passages = snapshot.passages;
    };
    addEventListener(`rlm-snapshot-${model.get("link")}`, this.adopt);
    if (model.get("docked") && !document.getElementById("rlm-dock")) {
      document.head.append(make("style", { id: "rlm-dock" }, "#jp-right-stack > .jupyterlab-sidecar { min-width: min(420px, 36vw) }"));
    }
    this.greet();
  }

  async greet() {
    // On a page that took 2 s to load this module, anywidget drops every message. So read the comm itself.
    const widget = await Promise.resolve(this.model.widget_manager?.get_model(this.model.get("link"))).catch(() => null);
    widget?.comm?.on_msg(({ content: { data } }) => data.method === "custom" && this.receive(data.content));
    this.model.send({ ask: "hello" });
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
    view.ask = (ask, data) => {
      this.asker = view;
      this.model.send({ ask, ...data });
    };
    view.page.classList.add("live");
    view.page.addEventListener("focusin", (event) => (view.focused = event.target));
    view.page.addEventListener("scroll", ({ target: pane }) => {
      // Only scrolling back leaves the end: text that grows or wraps anew does not.
      pane.left = pane.scrollHeight - pane.scrollTop - pane.clientHeight > 40 && (pane.left || pane.scrollTop < pane.scrolled);
      pane.scrolled = pane.scrollTop;
    }, true);
    view.page.addEventListener("toggle", ({ target }) => target.open && target.dataset.call && view.ask?.("call", { value: Number(target.dataset.call) }), true);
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

  receive({ parts, source, call, html, message, mistake }) {
    if (parts) {
      const isFirst = !this.parts.head;
      Object.assign(this.parts, parts);
      for (const view of this.views) this.show(view, parts);
      if (isFirst) dispatchEvent(new Event(`rlm-live-${this.model.get("link")}`));
    }
    if (source && !this.asker?.source.panel.hidden) this.asker?.source.fill(source);
    if (message !== undefined) this.asker?.controls.say(message, mistake);
    const body = call !== undefined && this.asker?.find(`[data-call="${call}"] > div`);
    if (body) {
      patch(body, html);
      body.fetched = true;
      this.asker.makeReachable();
    }
  }

  /** The kernel has let go of the run. What is on the page stays, for viewing. */
  close() {
    removeEventListener(`rlm-snapshot-${this.model.get("link")}`, this.adopt);
    for (const view of this.views) {
      view.ask = null;
      view.controls.element.remove();
      view.page.classList.remove("live", "beside-dock");
    }
  }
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
        if (!el.isConnected) return;
        watch.disconnect();
        view = bridge.mount((host) => el.replaceChildren(host), el.closest(".jupyterlab-sidecar") ? "dock" : "inline");
      });
      el.style.cssText = "display:block;width:100%;min-height:1px";
      watch.observe(el);
      return () => {
        watch.disconnect();
        if (view?.place === "dock") bridge.undock(view);
      };
    },
  };
};
