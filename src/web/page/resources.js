// This module fetches what a view shows beyond the teams' state, and forgets it once no view does.

import { problemOf, request } from "./api.js";
import { h } from "./dom.js";
import { isLive, redraw, state } from "./state.js";
import { problemText } from "./widgets.js";

/** @type {Map<string, Resource<any> & {asked: string, isBusy: boolean}>} */
const resources = new Map();
const used = new Set();

/**
 * Gives the latest answer for a path, and asks again when `version` changes, at most once in `pauseMs`. Paths with
 * the same `slot` replace each other, and the last answer stays until the next is there.
 * @param {string} path
 * @param {{version?: unknown, slot?: string, body?: object, pauseMs?: number}} [options]
 * @returns {Resource<any>}
 */
export function load(path, { version, slot = path, body, pauseMs = 0 } = {}) {
  const retry = () => {
    Object.assign(resource, { asked: "", problem: null });
    redraw();
  };
  const resource = resources.get(slot) ?? { data: undefined, problem: null, retry, asked: "", isBusy: false };
  resources.set(slot, resource);
  used.add(slot);
  const wanted = JSON.stringify([path, version, state.connections]);
  if (resource.asked === wanted || resource.isBusy || !isLive()) return resource;
  Object.assign(resource, { asked: wanted, isBusy: true });
  request(path, body)
    .then((data) => Object.assign(resource, { data, problem: null }))
    .catch((error) => (resource.problem = problemOf(error)))
    .then(() => pauseMs && new Promise((resolve) => (redraw(), setTimeout(resolve, pauseMs))))
    .then(() => ((resource.isBusy = false), redraw()));
  return resource;
}

export function forgetUnused() {
  for (const slot of resources.keys()) if (!used.has(slot)) resources.delete(slot);
  used.clear();
}

/** @template T @param {Resource<T>} resource @param {(data: T) => Child} draw @param {Tone} [tone] @returns {Child} */
export function whenLoaded({ data, problem, retry }, draw, tone = "bad") {
  if (problem && (isLive() || data === undefined)) {
    const again = h("button", { onclick: retry, disabled: !isLive() }, "Try again");
    return h("div.notice", { role: "alert", "data-tone": tone }, problemText(problem), again);
  }
  return data === undefined ? h("p.loading", {}, isLive() ? "Loading…" : "Waiting for the connection…") : draw(data);
}
