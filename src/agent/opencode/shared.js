// What the plugins for both of OpenCode's major versions have in common.

import { patchedBy } from "../extension/runner.mjs";

/**
 * @typedef {Record<string, any>} Data What OpenCode's API gives and takes.
 * @typedef {"allow" | "ask" | "deny"} Action
 * @typedef {import("../extension/runner.mjs").AgentEvent} AgentEvent
 */

/** The loosest mode for what each of OpenCode's agents may spawn. The user's own count as `manual`. */
const MODES = new Map([["build", "bypassPermissions"], ["plan", "plan"]]);

/** @type {(agent: string) => AgentEvent} */
export const within = (agent) => ({ event: "Within", mode: MODES.get(agent) ?? "manual" });

/** @param {Data} tokens */
export const inputOf = ({ input, cache }) => input + cache.read + cache.write;

/** @type {(tokens: Data) => number} */
const totalOf = (tokens) => inputOf(tokens) + tokens.output + tokens.reasoning;

/** @type {(step: Data) => AgentEvent} */
export function used({ tokens, cost }) {
  const { input, output, reasoning, cache } = tokens;
  const usage = { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write };
  // OpenCode gives 0 for a model whose price it does not know.
  return { event: "Used", tokens: totalOf(tokens), usage, cost: cost > 0 ? Number(cost) : null };
}

/** @type {(tokens: Data, limit?: number) => AgentEvent} The limit is 0 or missing if it is not known. */
export function context(tokens, limit) {
  return { event: "Context", percent: limit ? Math.min(100, Math.round((100 * totalOf(tokens)) / limit)) : null };
}

/** @type {(tool: string, input: Data) => string[]} */
export function editedBy(tool, input) {
  if (tool === "edit" || tool === "write") {
    return [input.path, input.filePath].filter((path) => path !== undefined).map(String);
  }
  return tool === "apply_patch" || tool === "patch" ? patchedBy(`${input.patchText}`) : [];
}
