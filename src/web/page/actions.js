// This module asks the server to act. An intent keeps its id until the server has answered, so that nothing is
// done twice after a double tap or a lost connection.

import { problemOf, Refusal, request, teamPath } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { isLive, readableTeams, redraw } from "./state.js";
import { guardTaps } from "./tap-guard.js";
import { showMessage, showProblem } from "./toast.js";

const DOUBLE_TAP_MS = 700;
/** The ids of the actions that add something and have had no answer. @type {Map<string, string>} */
const unanswered = new Map();
const busy = new Set();

/** @param {Intent} intent */
const nameOf = ({ team, action, seen }) => JSON.stringify([team, action, seen]);

/** Browsers have `randomUUID` only over HTTPS and on loopback. */
function newId() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return crypto.randomUUID?.() ?? "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}

/** Any other action is refused, or changes nothing, when it comes again. @param {Intent} intent */
const addsSomething = ({ action }) => ["send", "add_task", "start"].some((name) => name in action);

/** @param {Intent} intent */
const runOf = ({ team }) => readableTeams().find((it) => it.name === team)?.run;

/** @param {Intent} intent @param {string} [run] The team's run when the user chose to act. */
export async function act(intent, run = runOf(intent)) {
  const name = nameOf(intent);
  if (busy.has(name)) return;
  const id = unanswered.get(name) ?? newId();
  const { team, action, seen } = intent;
  const startedAt = location.hash;
  unanswered.delete(name);
  busy.add(name);
  redraw();
  try {
    const answer = await request(teamPath(team, "actions"), { id, action, seen, run });
    showMessage(answer.message);
    intent.done?.();
    if (intent.next && location.hash === startedAt) location.assign(intent.next());
  } catch (error) {
    if (!(error instanceof Refusal) && addsSomething(intent)) unanswered.set(name, id);
    showProblem(problemOf(error));
  }
  setTimeout(() => (busy.delete(name), redraw()), DOUBLE_TAP_MS);
}

/** @param {string} label @param {Intent} intent */
function confirmThenAct(label, intent) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  const run = runOf(intent);
  const confirm = () => {
    if (!dialog.open) return;
    dialog.close();
    act(intent, run);
  };
  patch(dialog, []);
  guardTaps(() => {
    patch(dialog, [
      h("h2", { id: "confirm-title" }, intent.confirm?.question),
      h("p", {}, intent.confirm?.effect),
      h("div.buttons", {},
        h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
        h("button.danger", { onclick: confirm, "data-guarded": true }, label)),
    ]);
    dialog.showModal();
  });
}

/**
 * Describes a button that acts. It is a new element for each intent, and so is held when its meaning changes.
 * @param {string} selector @param {string} label @param {Intent} intent @param {Props} [props]
 */
export function actionButton(selector, label, intent, props = {}) {
  const key = nameOf(intent);
  const onclick = () => (intent.confirm ? confirmThenAct(label, intent) : act(intent));
  const marks = { "data-guarded": true, "data-busy": busy.has(key) };
  return h(selector, { key, type: "button", onclick, disabled: !isLive(), ...marks, ...props }, label);
}

/** @param {string} selector @param {() => Intent} intent @param {...Child} children */
export function actionForm(selector, intent, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (isLive()) act(intent());
  };
  const onkeydown = (/** @type {KeyboardEvent & {currentTarget: HTMLFormElement}} */ event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    // A click does nothing while the button is disabled or held.
    /** @type {HTMLElement | null} */ (event.currentTarget.querySelector("button:not([type])"))?.click();
  };
  return h(selector, { onsubmit, onkeydown }, children);
}

/** @param {string} selector @param {string} label @param {boolean} [isReady] */
export const submitButton = (selector, label, isReady = true) =>
  h(selector, { disabled: !isLive() || !isReady }, label);
