// Making and patching elements.

export function make(selector, properties = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(name), properties);
  if (classes.length) element.classList.add(...classes);
  element.append(...children);
  return element;
}

export const all = (root, selector) => [...root.querySelectorAll(selector)];

/** "3-9,20-31" as [[3, 9], [20, 31]]. */
export const spansOf = (text) => text.split(",").map((span) => span.split("-").map(Number));

/** Give `target` this HTML, keeping the nodes that stay, so that focus, scrolling and what is open survive. */
export function patch(target, html) {
  morph(target, make("template", { innerHTML: html }).content);
}

function morph(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const present = old.childNodes[index];
    if (!present) return old.append(node);
    if (present.nodeName !== node.nodeName || present.dataset?.call !== node.dataset?.call) return present.replaceWith(node);
    if (!node.attributes) return present.data === node.data || (present.data = node.data);
    if (present.fetched) return;
    for (const name of new Set([...present.getAttributeNames(), ...node.getAttributeNames()])) {
      const value = node.getAttribute(name);
      if (name === "open" || name === "tabindex" || value === present.getAttribute(name)) continue;
      if (value === null) present.removeAttribute(name);
      else present.setAttribute(name, value);
    }
    morph(present, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}
