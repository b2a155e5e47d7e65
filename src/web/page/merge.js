// This module shows what a merge would bring. It offers the merge only once the check and the files are shown.

import { actionButton } from "./actions.js";
import { teamPath } from "./api.js";
import { changedFiles } from "./diff.js";
import { h } from "./dom.js";
import { load, whenLoaded } from "./resources.js";
import { address } from "./routes.js";
import { counted, emptyState, isolated, notice, pageHeader, section } from "./widgets.js";

/** @param {Team} team */
export function mergePage(team) {
  if (!team.has_worktrees) {
    const help = "This team works directly in your checkout, so its changes are already there.";
    return [pageHeader("Merge"), emptyState("merge", "Nothing to merge", help)];
  }
  const version = [team.tasks_revision, team.needs.find((need) => need.kind === "merge")];
  /** @type {Resource<MergeCheck>} */
  const check = load(teamPath(team.name, "merge-check"), { body: {}, version });
  return [pageHeader("Merge"), whenLoaded(check, (it) => checkedMerge(team, it), "attention")];
}

/** @param {Team} team @param {MergeCheck} result */
function checkedMerge(team, { into, branch, commits, commit_count, file_count, left_out, in_review, check }) {
  const path = teamPath(team.name, "diff");
  /** @type {Resource<Diff | null>} */
  const diff = load(path, { slot: `${path} ${JSON.stringify(check)}` });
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
        without("Still in review, and not included", in_review)),
      section("Change", whenLoaded(diff, (it) => changedFiles(team, it)))),
    diff.data !== undefined &&
      h("div.action-bar", {}, h("div.buttons.fill", {}, actionButton("button.primary", "Merge", merge))),
  ];
}
