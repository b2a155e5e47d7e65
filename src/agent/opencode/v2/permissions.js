// A member's permission mode among the user's own rules, and its prompts in the runner's terms.

import { resolve } from "node:path";

import { editedBy } from "../shared.js";

/**
 * @typedef {import("../shared.js").Action} Action
 * @typedef {import("../shared.js").Data} Data
 * @typedef {{ action: string, resource: string, effect: Action }} Rule
 * @typedef {Record<string, Action>} Mode It has the names of version 1, and is empty if the member has no mode.
 */

/** The mode's name for each of the built-in actions that change something or leave the project. */
const GUARDED = new Map([
  ["edit", "edit"],
  ["shell", "bash"],
  ["webfetch", "webfetch"],
  ["websearch", "websearch"],
  ["external_directory", "external_directory"],
]);
/** No mode changes the rules for these. */
const HARMLESS = ["read", "glob", "grep", "skill", "subagent", "question"];

/**
 * The rules of a member's session, which `enforce` overrides. With them only a saved approval gives `allow`, and a
 * server that lacks our plugin asks.
 * @type {Rule[]}
 */
const SESSION_RULES = [
  ...[...GUARDED.keys()].map((action) => /** @type {Rule} */ ({ action, resource: "*", effect: "ask" })),
  { action: "paneteam_*", resource: "*", effect: "allow" },
];

/** @type {Set<string | undefined>} The tools for which a person has chosen "Always allow" in this server. */
export const alwaysAllowed = new Set();

/** @param {Rule} rule */
const isOurs = (rule) =>
  SESSION_RULES.some((it) => it.action === rule.action && it.resource === rule.resource && it.effect === rule.effect);

/** @type {(rules?: readonly Rule[]) => Rule[]} */
export const withSessionRules = (rules = []) => [...SESSION_RULES, ...rules.filter((rule) => !isOurs(rule))];

/** @type {(context: import("@opencode/plugin").Plugin.Context, mode: Mode) => Promise<unknown>} */
export function enforce({ agent, permission, session }, mode) {
  return permission.hook("evaluate", async (call) => {
    const { action, resources, sessionID } = call;
    if (call.effect === "deny" || HARMLESS.includes(action) || action.startsWith("paneteam_")) return;
    const info = await session.get({ sessionID });
    const agentID = call.agent ?? info.agent ?? "build";
    const ofSession = info.permissions ?? [];
    const own = [...(await agent.get({ agentID })).data.permissions, ...ofSession.filter((rule) => !isOurs(rule))];
    const effects = resources.map((resource) => effectOf(action, resource, own, mode));
    // Only a person's "Always allow" gets a call past the session's rules.
    const isApproved =
      call.effect === "allow" && (GUARDED.has(action) ? ofSession.some(isOurs) : alwaysAllowed.has(action));
    if (effects.includes("deny")) call.effect = "deny";
    else if (GUARDED.has(action) || mode.mcp) call.effect = effects.includes("ask") && !isApproved ? "ask" : "allow";
  });
}

/**
 * The last rule that matches wins. The mode stands in for each blanket `allow` or `ask`; a `deny`, and a rule for
 * certain commands, paths or tools, stays.
 * @type {(action: string, resource: string, own: Rule[], mode: Mode) => Action}
 */
function effectOf(action, resource, own, mode) {
  const ofMode = mode[GUARDED.get(action) ?? "mcp"];
  const rule = own.findLast((it) => matches(action, it.action) && matches(resource, it.resource));
  // No rule for certain paths lets a plan be carried out.
  if (rule?.effect === "deny" || (action === "edit" && ofMode === "deny")) return "deny";
  const isNarrow = rule && (rule.resource !== "*" || (!GUARDED.has(action) && rule.action === action));
  return (isNarrow ? rule.effect : (ofMode ?? rule?.effect)) ?? "ask";
}

/** @type {(text: string, pattern: string) => boolean} A command's final ` *` also matches no arguments. */
function matches(text, pattern) {
  const literal = pattern.replaceAll("\\", "/").replace(/[^\w\s*?]/g, "\\$&");
  const source = literal.replace(/ \*$|[*?]/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? "(?: .*)?");
  return new RegExp(`^${source}$`, "s").test(text.replaceAll("\\", "/"));
}

/**
 * Describes a permission request with Claude Code's names, where its call has a match there.
 * @type {(request: Data, call?: { tool: string, input: Data }) => { tool: string, input: Data }}
 */
export function promptFor({ action, resources, metadata }, { tool, input } = { tool: "", input: {} }) {
  const file = () => ({ file_path: resolve(`${input.path}`) });
  switch (`${action} ${tool}`) {
    case "shell shell":
      return { tool: "Bash", input };
    case "read read":
      return { tool: "Read", input: file() };
    case "edit write":
      return { tool: "Write", input: { ...file(), content: input.content } };
    case "edit edit":
      return { tool: "Edit", input: { ...file(), old_string: input.oldString, new_string: input.newString } };
    case "edit patch":
      return { tool: "edit", input: { patterns: editedBy(tool, input), diff: input.patchText } };
    default:
      return { tool: action, input: metadata?.input ?? { patterns: resources } };
  }
}
