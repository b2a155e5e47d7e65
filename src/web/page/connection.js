// This module keeps the teams' state current, and marks it as stale whenever it cannot.
//
// A browser allows six connections to a host, so only the tab that holds a lock stays connected while hidden.

import { abortRequests, KEY_NAME, readEvents } from "./api.js";
import { announceNeeds } from "./notifications.js";
import { applyChanges, isLive, redraw, state } from "./state.js";

/** The server sends a keep-alive every 15 seconds. */
const LATE_MS = 20_000;
const SILENT_MS = 35_000;

let stream = new AbortController();
let timer = 0;
let failures = 0;
let lastHeard = 0;

const isWanted = () => !document.hidden || state.isListeningTab;

export async function connect() {
  stream.abort();
  const { signal } = (stream = new AbortController());
  clearTimeout(timer);
  if (isLive()) state.status = "stale";
  if (!localStorage.getItem(KEY_NAME)) state.status = "signed_out";
  redraw();
  if (!isWanted() || !localStorage.getItem(KEY_NAME)) return;
  timer = setTimeout(connect, SILENT_MS);
  await readEvents("events", signal, receive).catch(() => {});
  if (signal.aborted) return;
  stream.abort();
  clearTimeout(timer);
  if (state.status === "signed_out") return;
  state.status = "stale";
  timer = setTimeout(connect, Math.min(250 * 2 ** failures++, 10_000));
  redraw();
}

/** @param {string} name @param {any} data */
function receive(name, data) {
  lastHeard = Date.now();
  clearTimeout(timer);
  timer = setTimeout(connect, SILENT_MS);
  if (name === "state") {
    abortRequests();
    Object.assign(state, { teams: data.teams, status: "live", connections: state.connections + 1 });
    failures = 0;
  } else if (name === "patch") applyChanges(data);
  else return;
  redraw();
  announceNeeds();
}

/** Timers stand still during a sleep, so this goes by the clock. */
export function reconnectIfLate() {
  if (isLive() && Date.now() - lastHeard > LATE_MS) connect();
}

export function watchConnection() {
  const review = () => (isLive() && isWanted() ? reconnectIfLate() : connect());
  document.addEventListener("visibilitychange", review);
  addEventListener("focus", reconnectIfLate);
  addEventListener("online", connect);
  addEventListener("offline", connect);
  addEventListener("storage", (event) => event.key === KEY_NAME && connect());
  navigator.locks?.request("paneteam.events", () => {
    state.isListeningTab = true;
    if (document.hidden) review();
    return new Promise(() => {});
  });
}
