// This module describes elements, and changes the document to match a description.
//
// An element stays for as long as its selector and `key` do, and with it its focus, selection and scroll
// position. Strings only ever become text nodes.

const SVG_TAGS = new Set(["svg", "path"]);
/** @type {WeakMap<Node, {key: string, view?: View}>} */
const drawn = new WeakMap();

/**
 * Describes an element. The selector is a tag with any classes, as in `p.note`.
 * @param {string} selector @param {Props} [props] @param {...Child} children @returns {View}
 */
export function h(selector, props = {}, ...children) {
  return { selector, props, children: flatten(children) };
}

/** @param {Child[]} children @returns {(View | string)[]} */
function flatten(children) {
  return children.flatMap((child) => (Array.isArray(child) ? flatten(child) : child || []));
}

/** @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key ?? node, node]));
  const counts = new Map();
  const wanted = flatten(children).map((view) => {
    const name = typeof view === "string" ? "" : `${view.selector} ${view.props.key ?? ""}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const key = `${counts.get(name)} ${name}`;
    const node = old.get(key) ?? create(view);
    old.delete(key);
    return { key, view, node };
  });
  for (const node of old.values()) node.remove();
  let next = parent.firstChild;
  for (const { key, view, node } of wanted) {
    // Moving a node would take the focus from it, so the others move around the one that has it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof view !== "string") update(/** @type {HTMLElement} */ (node), view);
    else if (node.nodeValue !== view) node.nodeValue = view;
    drawn.set(node, { key, view: typeof view === "string" ? undefined : view });
  }
}

/** @param {View | string} view @returns {ChildNode} */
function create(view) {
  if (typeof view === "string") return new Text();
  const [tag, ...classes] = view.selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** Writes only the attributes whose description has changed. @param {HTMLElement} element @param {View} view */
function update(element, view) {
  const before = drawn.get(element)?.view;
  if (before === view) return;
  patch(element, view.children);
  for (const name of Object.keys({ ...before?.props, ...view.props })) {
    const value = view.props[name];
    if (name === "value") {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    } else if (name === "key" || value === before?.props[name]) continue;
    else if (name.startsWith("on")) Reflect.set(element, name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, value ?? null);
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
