// This module trades the token in the printed address for a session. The token is kept nowhere.

import { KEY_NAME, problemOf, request } from "./api.js";
import { connect } from "./connection.js";
import { h } from "./dom.js";
import { redraw, state } from "./state.js";
import { problemText, withCode } from "./widgets.js";

/** @type {Problem | null} */
let problem = null;

/** @param {string} text */
const tokenIn = (text) => /[#&?]token=([^&\s]*)/.exec(text)?.[1];

/** @param {string} token */
async function signIn(token) {
  try {
    localStorage.setItem(KEY_NAME, (await request("session", { token })).key);
    problem = null;
  } catch (error) {
    problem = problemOf(error);
  }
  connect();
}

/** Signs in if the address has a token, and says whether it had. @param {string} fallback The address to show. */
export function takeTokenFromAddress(fallback) {
  const token = tokenIn(location.hash);
  if (token === undefined) return false;
  history.replaceState(null, "", fallback);
  signIn(token);
  return true;
}

export function signInForm() {
  const onsubmit = (/** @type {Event & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const text = String(new FormData(event.target).get("address")).trim();
    event.target.reset();
    problem = null;
    redraw();
    signIn(tokenIn(text) ?? text);
  };
  const help = state.teams
    ? "The server has restarted, and what you see is stale. Your drafts are kept."
    : "Run `paneteam web` in a terminal, and open the address that it prints or paste it here.";
  const input = { id: "address", name: "address", required: true, autocomplete: "off", autocapitalize: "off" };
  return h("form.stack", { onsubmit },
    h("p", {}, withCode(help)),
    h("div.inline", {},
      h("div.field", {},
        h("label", { for: "address" }, withCode("Address from `paneteam web`")),
        h("input", { ...input, placeholder: "http://127.0.0.1:7717/#token=…" })),
      h("button.primary", {}, "Sign in")),
    problem && h("div.notice", { role: "alert", "data-tone": "bad" }, problemText(problem)));
}
