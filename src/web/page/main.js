// This module starts the page, draws it at most once a frame, and places the focus after a navigation.

import { connect, reconnectIfLate, watchConnection } from "./connection.js";
import { byId, patch } from "./dom.js";
import { registerWorker, showTitle } from "./notifications.js";
import { forgetUnused } from "./resources.js";
import { address, currentRoute } from "./routes.js";
import { closeUnusedScreen } from "./screen.js";
import { shell } from "./shell.js";
import { takeTokenFromAddress } from "./sign-in.js";
import { redraw, state } from "./state.js";
import { guardTaps } from "./tap-guard.js";

const CLOCK_MS = 30_000;
let frame = 0;
let hasNavigated = true;

/** @param {string} selector @returns {HTMLElement | null} */
const find = (selector) => document.querySelector(selector);

function draw() {
  frame = 0;
  const names = Object.keys(state.teams ?? {});
  if (!currentRoute().team && names.length === 1) history.replaceState(null, "", address(names[0]));
  const focused = document.activeElement;
  guardTaps(() => {
    patch(byId("app"), shell());
    if (hasNavigated && state.teams) arrive();
    else if (!focused?.isConnected) (find("[data-takes-focus]") ?? find("h1"))?.focus({ preventScroll: true });
  });
  forgetUnused();
  closeUnusedScreen();
  showTitle();
}

function arrive() {
  hasNavigated = false;
  const { section, item } = currentRoute();
  const card = section === "needs" ? find(`[data-member="${CSS.escape(item)}"]`) : null;
  (card ?? find("h1"))?.focus({ preventScroll: true });
  if (card) card.scrollIntoView();
  else scrollTo(0, 0);
}

addEventListener("redraw", () => (frame ||= requestAnimationFrame(draw)));
addEventListener("hashchange", (event) => {
  if (!takeTokenFromAddress(new URL(event.oldURL).hash || address())) hasNavigated = true;
  redraw();
});
navigator.serviceWorker?.addEventListener("message", (event) => (location.hash = event.data));
setInterval(() => (reconnectIfLate(), redraw()), CLOCK_MS);

watchConnection();
registerWorker();
if (!takeTokenFromAddress(address())) connect();
redraw();
