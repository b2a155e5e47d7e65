// This module keeps what the user has typed or chosen, across navigation and a reload.

import { h } from "./dom.js";
import { redraw } from "./state.js";

/** @type {Map<string, string>} */
const drafts = new Map(JSON.parse(sessionStorage.getItem("paneteam.drafts") ?? "[]"));

/** @param {string} key */
export const draft = (key) => drafts.get(key);

/** Sets a draft, or with no text forgets it. @param {string} key @param {string} [text] */
export function setDraft(key, text) {
  if (text === undefined) drafts.delete(key);
  else drafts.set(key, text);
  redraw();
  try {
    sessionStorage.setItem("paneteam.drafts", JSON.stringify([...drafts]));
  } catch {
    // The storage is full, so this draft lasts only until a reload.
  }
}

/**
 * Describes a labelled control that shows a draft, or `initial` until there is one.
 * @param {"input" | "textarea" | "select"} tag @param {string} label @param {string} key
 * @param {Props} [props] @param {string[][]} [choices] Each is a value and its label.
 */
export function field(tag, label, key, { initial = "", isLabelHidden = false, ...props } = {}, choices = []) {
  const oninput = (/** @type {{target: HTMLInputElement}} */ event) => setDraft(key, event.target.value);
  const id = `field-${encodeURIComponent(key)}`;
  const options = choices.map(([value, text]) => h("option", { key: value, value }, text));
  const control = { id, value: draft(key) ?? initial, oninput, dir: "auto", autocomplete: "off", ...props };
  const labelSelector = isLabelHidden ? "label.unseen" : "label";
  return h("div.field", { key }, h(labelSelector, { for: id }, label), h(tag, control, options));
}
