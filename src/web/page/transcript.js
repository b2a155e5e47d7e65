// This module shows a member's transcript. It joins the pages that it has seen, so that nothing scrolls away.

import { problemOf, request, teamPath } from "./api.js";
import { h } from "./dom.js";
import { load, whenLoaded } from "./resources.js";
import { isLive, redraw } from "./state.js";
import { showProblem } from "./toast.js";
import { age, codeBlock, emptyState, facts, prose } from "./widgets.js";

/** @type {Record<string, string>} */
const LABELS = { prompt: "Prompt", response: "Response", tool_call: "Tool", tool_result: "Result", notice: "Notice" };
/** @type {WeakMap<object, Transcript & {latest: Transcript}>} */
const joined = new WeakMap();

/** @param {Team} team @param {Member} member */
export function transcript(team, member) {
  const empty = (/** @type {string} */ help) => emptyState("tasks", "No transcript", help);
  if (!member.is_ai) return empty("This member is a plain program, and has only its screen.");
  const path = teamPath(team.name, "members", member.name, "transcript");
  /** @type {Resource<Transcript>} */
  const resource = load(path, { version: member, pauseMs: 1000 });
  return whenLoaded(resource, (latest) => {
    const all = join(resource, latest);
    if (!all.entries.length) return empty("Its prompts, answers and tool calls appear here.");
    const earlier = { onclick: () => loadEarlier(path, all), disabled: !isLive() };
    return h("div.transcript", { role: "group", "aria-label": `Transcript of ${member.name}`, tabindex: 0 },
      h("div.stack", {},
        all.first > 0 && h("button", earlier, "Show earlier entries"),
        all.entries.map((entry, at) => entryView(entry, all.first + at))));
  });
}

/** @param {object} resource @param {Transcript} latest */
function join(resource, latest) {
  const all = joined.get(resource) ?? { ...latest, latest };
  joined.set(resource, all);
  if (all.latest === latest) return all;
  const kept = latest.first - all.first;
  const continues = kept > 0 && all.entries[kept]?.text === latest.entries[0]?.text;
  const entries = continues ? [...all.entries.slice(0, kept), ...latest.entries] : latest.entries;
  return Object.assign(all, { first: continues ? all.first : latest.first, entries, latest });
}

/** @param {string} path @param {Transcript} all */
async function loadEarlier(path, all) {
  const before = all.first;
  try {
    /** @type {Transcript} */
    const page = await request(`${path}?before=${before}`);
    if (all.first === before) Object.assign(all, { first: page.first, entries: [...page.entries, ...all.entries] });
    redraw();
  } catch (error) {
    showProblem(problemOf(error));
  }
}

/** @param {Entry} entry @param {number} key */
function entryView({ at, kind, tool, text }, key) {
  const isTool = kind.startsWith("tool");
  const body = isTool ? codeBlock(text) : prose(text);
  const isLong = kind !== "response" && (text.length > 400 || text.split("\n").length > 6);
  return h("div.entry", { key, "data-kind": kind },
    facts(h("strong", {}, tool ?? LABELS[kind]), age(at)),
    isLong ? h("details", {}, h("summary", {}, h("span.clamped", {}, text.slice(0, 200))), body) : body);
}
