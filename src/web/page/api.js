// This module makes the requests. Each carries the key from signing in, since a cookie also goes to other ports.

import { redraw, state } from "./state.js";

export const KEY_NAME = "paneteam.key";
const UNREACHABLE = { cause: "the server has not answered", hint: "check the connection, and try again" };

const TIMEOUT_MS = 60_000;
let underWay = new AbortController();

/** The server has answered with an error. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.cause);
    this.problem = problem;
  }
}

/** @param {unknown} error @returns {Problem} */
export const problemOf = (error) => (error instanceof Refusal ? error.problem : UNREACHABLE);

/** @param {string} team @param {...string} parts */
export const teamPath = (team, ...parts) => `teams/${[team, ...parts].map(encodeURIComponent).join("/")}`;

/** @param {string} path @param {RequestInit} options */
async function send(path, options) {
  const key = localStorage.getItem(KEY_NAME);
  const headers = { "Paneteam-Key": key ?? "", "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...options, headers, cache: "no-store" });
  if (response.ok) return response;
  if (response.status === 401 && path !== "session" && key === localStorage.getItem(KEY_NAME)) {
    state.status = "signed_out";
    redraw();
  }
  // An answer that is not JSON is a proxy's, and counts as a lost connection.
  throw new Refusal(await response.json());
}

/** A request that began before the network changed may never end. */
export function abortRequests() {
  underWay.abort();
  underWay = new AbortController();
}

/**
 * Gets a path, or posts a body to it. A post has no time limit, since it may run the gates.
 * @param {string} path @param {object} [body]
 */
export async function request(path, body) {
  const { signal } = underWay;
  const get = () => ({ signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
  return (await send(path, body ? { method: "POST", body: JSON.stringify(body), signal } : get())).json();
}

/**
 * Reads server-sent events until the stream ends. A keep-alive arrives as an event with no name.
 * @param {string} path @param {AbortSignal} signal @param {(name: string, data: any) => void} receive
 */
export async function readEvents(path, signal, receive) {
  const reader = (await send(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; (chunk = await reader?.read()) && !chunk.done && !signal.aborted; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const lines of events.map((event) => event.split("\n"))) {
      const field = (/** @type {string} */ name) =>
        lines.filter((line) => line.startsWith(name)).map((line) => line.slice(name.length)).join("\n").trim();
      receive(field("event:"), JSON.parse(field("data:") || "null"));
    }
  }
}
