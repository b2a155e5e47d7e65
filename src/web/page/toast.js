// This module shows how an action has ended. A problem stays until it is dismissed or the next action ends.

import { byId, h, patch } from "./dom.js";
import { problemText, withCode } from "./widgets.js";

let timer = 0;

/** @param {Child} message @param {Child} problem */
function show(message, problem) {
  clearTimeout(timer);
  patch(byId("message"), [message]);
  patch(byId("problem"), [problem]);
}

const dismiss = () => show(null, null);

/** @param {string} text */
export function showMessage(text) {
  if (!text) return patch(byId("problem"), []);
  show(h("p.toast", {}, withCode(text)), null);
  timer = setTimeout(dismiss, 3000 + 30 * text.length);
}

/** @param {Problem} problem */
export function showProblem(problem) {
  const close = h("button", { onclick: dismiss }, "Dismiss");
  show(null, h("div.notice", { "data-tone": "bad" }, problemText(problem), close));
}
