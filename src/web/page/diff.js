// This module shows a change by file. A file's lines are fetched when it is opened, and small files open at once.

import { teamPath } from "./api.js";
import { h } from "./dom.js";
import { load, whenLoaded } from "./resources.js";
import { redraw } from "./state.js";
import { counted, emptyState, facts, notice, spellOut, withCode } from "./widgets.js";

const SMALL_FILE_LINES = 300;
const OPEN_LINES = 1500;
const OPEN_FILES = 20;
/** More lines than this would make the page slow on a phone. */
const MAX_LINES = 5000;
/** The files that the user has opened or closed. @type {Map<string, boolean>} */
const toggled = new Map();
/** A patch is described once, so that a redraw passes over its lines. @type {WeakMap<Patch, View>} */
const described = new WeakMap();

/** @param {Team} team @param {Diff | null} diff */
export function changedFiles(team, diff) {
  if (!diff?.files.length) return emptyState("merge", "No change", "No file has been changed.");
  const sum = (/** @type {"added" | "removed"} */ side) => diff.files.reduce((all, it) => all + (it[side] ?? 0), 0);
  let [lines, files] = [0, 0];
  return [
    facts(counted(diff.files.length + diff.more_files, "file"), counts(sum("added"), sum("removed"))),
    diff.files.map((file) => {
      const size = (file.added ?? 0) + (file.removed ?? 0);
      const opens = size > 0 && size <= SMALL_FILE_LINES && (lines += size) <= OPEN_LINES && ++files <= OPEN_FILES;
      return fileSection(team, diff, file, opens);
    }),
    diff.more_files > 0 && tooLarge(`It also changes ${counted(diff.more_files, "more file")}, too many to list.`),
  ];
}

/** @param {string} text */
const tooLarge = (text) => notice("attention", h("p", {}, withCode(`${text} \`paneteam diff\` shows all of it.`)));

/** @param {number} added @param {number | null} removed */
const counts = (added, removed) =>
  h("span.counts", {}, h("span", { "data-tone": "good" }, `+${added}`), " ",
    h("span", { "data-tone": "bad" }, `−${removed}`));

/** @param {Team} team @param {Diff} diff @param {ChangedFile} file @param {boolean} opensByItself */
function fileSection(team, { from, to }, { path, renamed_from, added, removed }, opensByItself) {
  const query = new URLSearchParams({ from, to, path, ...(renamed_from ? { renamed_from } : {}) });
  const key = `${location.hash} ${path}`;
  const open = toggled.get(key) ?? opensByItself;
  const ontoggle = (/** @type {{target: HTMLDetailsElement}} */ event) => {
    toggled.set(key, event.target.open);
    redraw();
  };
  const body = () => added === null
    ? h("p.loading", {}, "This is a binary file.")
    : whenLoaded(load(`${teamPath(team.name, "patch")}?${query}`), patchView);
  return h("details.panel.file", { key, open, ontoggle },
    h("summary", {},
      h("code", {}, spellOut(renamed_from ? `${renamed_from} → ${path}` : path)),
      added === null ? h("span.note", {}, "binary") : counts(added, removed)),
    open && body());
}

/** @param {Patch} patch */
function patchView(patch) {
  const rows = patch.rows.slice(0, MAX_LINES);
  const isCut = patch.is_cut || rows.length < patch.rows.length;
  const view = described.get(patch) ?? h("div", {},
    isCut && tooLarge("This file's change is too large, so only its start is shown."),
    rows.length ? h("div.lines", {}, numberedLines(rows)) : h("p.loading", {}, "No lines to show."));
  described.set(patch, view);
  return view;
}

/** A removed line has its old number, and any other its new one. @param {Patch["rows"]} rows */
function numberedLines(rows) {
  let [old, next] = [0, 0];
  return rows.map(([kind, text]) => {
    if (kind === "hunk") [old, next] = (/-(\d+)\S* \+(\d+)/.exec(text) ?? []).slice(1).map(Number);
    if (kind === "hunk" || kind === "note") return diffLine(kind, text, "");
    const number = kind === "removed" ? old : next++;
    if (kind !== "added") old++;
    return diffLine(kind, text, `${number}`);
  });
}

/** @param {string} kind @param {string} text @param {string} [number] */
export const diffLine = (kind, text, number) =>
  h("div.line", { "data-kind": kind, "data-number": number }, spellOut(text));
