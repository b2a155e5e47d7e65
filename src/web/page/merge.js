// This module shows what a merge would bring. It offers the merge only once the check and the files are shown.

import { actionButton } from "./actions.js";
import { teamPath } from "./api.js";
import { changedFiles } from "./diff.js";
import { h } from "./dom.js";
import { load, whenLoaded } from "./resources.js";
import { address } from "./routes.js";
import { redraw } from "./state.js";
import { counted, emptyState, facts, isolated, notice, pageHeader, section } from "./widgets.js";

/** The check that the user is reading, until they ask for a later one. @type {WeakMap<object, MergeCheck>} */
const shown = new WeakMap();

/** @param {MergeCheck} result */
const contentOf = ({ check }) => JSON.stringify([check.tasks, check.other_commits]);

/** @param {Team} team */
export function mergePage(team) {
  const header = pageHeader("Merge", facts(team.name));
  if (!team.has_worktrees) {
    const help = "This team works directly in your checkout, so its changes are already there.";
    return [header, emptyState("merge", "Nothing to merge", help)];
  }
  const version = [team.tasks_revision, team.needs.find((need) => need.kind === "merge")];
  /** @type {Resource<MergeCheck | null>} */
  const check = load(teamPath(team.name, "merge-check"), { body: {}, version });
  /** @param {MergeCheck | null} latest */
  const draw = (latest) => {
    if (!latest) return emptyState("merge", "Nothing to merge", "Tasks appear here once they have landed.");
    const first = shown.get(check) ?? latest;
    shown.set(check, first);
    if (contentOf(first) === contentOf(latest)) return checkedMerge(team, latest);
    const showLatest = () => (shown.delete(check), redraw());
    return checkedMerge(team, first, [
      h("p", { role: "status" }, "What would be merged has changed since this check."),
      h("button.primary", { onclick: showLatest }, "Check again"),
    ]);
  };
  return [header, whenLoaded(check, draw, "attention")];
}

/** @param {Team} team @param {MergeCheck} result @param {Child} [insteadOfMerge] */
function checkedMerge(team, result, insteadOfMerge) {
  const { into, branch, commits, commit_count, file_count, left_out, in_review, left_behind, check } = result;
  const path = teamPath(team.name, "diff");
  /** @type {Resource<Diff | null>} */
  const diff = load(path, { slot: `${path} ${contentOf(result)}` });
  /** @param {string} label @param {string[]} ids */
  const without = (label, ids) => ids.length > 0 && h("p.note", {}, `${label}: task ${ids.join(", ")}.`);
  const merge = { team: team.name, action: { merge: check }, next: () => address(team.name) };
  return [
    h("div.columns.aside-first", {},
      section("Check",
        notice("good", h("p", {},
          h("strong", {}, "The check has passed. "),
          `This brings ${counted(commit_count, "commit")} and ${counted(file_count, "file")} from `,
          h("code", {}, branch), " into ", h("code", {}, into), ".")),
        h("ul.list", { "aria-label": "Commits" }, commits.map(({ id, subject }) =>
          h("li.row", {}, h("p", {}, h("code.number", {}, id.slice(0, 7)), " ", isolated(subject))))),
        commit_count > commits.length && h("p.note", {}, `And ${commit_count - commits.length} more.`),
        without("Left out", left_out),
        without("Still in review, and not included", in_review),
        left_behind.map((line) => h("p.note", {}, "Left behind in ", isolated(line)))),
      section("Change", whenLoaded(diff, (it) => changedFiles(team, it)))),
    diff.data !== undefined &&
      h("div.action-bar", {},
        h("div.buttons.fill", {}, insteadOfMerge ?? actionButton("button.primary", "Merge", merge))),
  ];
}
