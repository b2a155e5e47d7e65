// This module has the small pieces that several views show.

import { h } from "./dom.js";

const ICONS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  tasks: "M3 7l2 2 4-4M3 17l2 2 4-4M13 7h8M13 17h8",
  graph: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  mail: "M3 5h18v14H3zM3 7l9 7 9-7",
  merge: "M7 3v18M7 6c0 5 4 8 9 8M16 14a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0",
  bell: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
  check: "M5 13l5 5 9-11",
};
/** Control characters, and those that hide or reorder text, could make a command look like another. */
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;
/** A cause may begin with the name of a member or a branch, which has to keep its case. */
const OPENING = /^(the|there|this|that|an?|no|nothing|task|team|it|only|your?) /;
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

/** @param {string} text */
export const spellOut = (text) => text.replace(INVISIBLE, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);

/** @param {string} text */
export const isolated = (text) => h("bdi", {}, text);

/** @param {string | null} text */
export const prose = (text) => text && h("p.prose", { dir: "auto" }, text);

/** @param {string | null} text */
export const codeBlock = (text) => text && h("pre.code", {}, spellOut(text));

/** Backticks mark the commands in the server's messages. @param {string} text */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** @param {string} text */
const sentence = (text) => text.replace(OPENING, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");

/** @param {Problem} problem */
export const problemText = ({ cause, hint }) =>
  h("p", {}, h("strong", {}, withCode(sentence(cause))),
    hint && [" ", withCode(sentence(hint[0].toUpperCase() + hint.slice(1)))]);

/** @param {Tone} tone @param {...Child} children */
export const notice = (tone, ...children) => h("div.notice", { "data-tone": tone }, children);

/** @param {string} text @param {Tone} tone */
export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Team} team */
export const progress = (team) => (team.tasks.total ? team.progress : "no tasks");

/** @param {Usage} usage */
export const spending = ({ cost, tokens }) => cost ?? (tokens ? `${compact.format(tokens)} tokens` : null);

/** Describes a line of small facts, without those that are absent. @param {...Child} items */
export const facts = (...items) => h("p.facts", {}, items.map((item) => item && h("span", {}, item)));

/** @param {string | null} time */
export function age(time) {
  if (!time) return null;
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const [size, unit] = minutes < 60 ? [1, "min"] : minutes < 2880 ? [60, "h"] : [1440, "days"];
  const text = minutes < 1 ? "just now" : `${Math.floor(minutes / size)} ${unit} ago`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/** @param {Child} title @param {Child} [below] @param {...Child} buttons */
export const pageHeader = (title, below, ...buttons) =>
  h("div.page-header", {},
    h("div.titles", {}, h("h1", { tabindex: -1 }, title), below),
    buttons.some(Boolean) && h("div.buttons", {}, buttons));

/** @param {string} title @param {...Child} children */
export const section = (title, ...children) =>
  h("section.stack", { key: title, "aria-label": title }, h("h2", {}, title), children);

/** @param {keyof typeof ICONS} name @param {string} title @param {string} help */
export const emptyState = (name, title, help) =>
  h("div.empty", {}, icon(name), h("strong", {}, title), h("p", {}, withCode(help)));
