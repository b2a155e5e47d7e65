// This module shows a team's first page, and the page of all teams. On both, the needs come first.

import { actionButton, actionForm, submitButton } from "./actions.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";
import { memberList } from "./members.js";
import { needCards, startButton } from "./needs.js";
import { address } from "./routes.js";
import { countNeeds, readableTeams } from "./state.js";
import {
  badge, emptyState, facts, isolated, notice, pageHeader, problemText, progress, prose, section, spending, withCode,
} from "./widgets.js";

const nothingWaits = () =>
  emptyState("check", "Nothing needs you", "Prompts, questions and changes to review appear here as they come.");

/** @param {Team} team */
const teamBadge = (team) => (team.is_up ? badge("up", "good") : badge("down", team.needs_recovery ? "bad" : "dim"));

/** @param {Team} team */
export function teamPage(team) {
  const isDown = !team.is_up && !team.needs.some((need) => need.kind === "team_died");
  return [
    pageHeader(isolated(team.name), facts(teamBadge(team), progress(team), spending(team))),
    isDown && notice("plain", h("p", {}, "This team is down. Its tasks and mail are kept."), startButton(team)),
    h("div.columns", {},
      section("Needs you", team.needs.length ? needCards(team) : nothingWaits()),
      h("div.stack.wide", {},
        section("Members",
          team.notes.map((note) => notice("attention", h("p", {}, withCode(note)))),
          memberList(team),
          team.is_up && pauseButtons(team)),
        section("Goal", goalForm(team)))),
  ];
}

/** @param {Team} team */
function pauseButtons({ name, members }) {
  return h("div.buttons", {},
    members.some((it) => !it.paused) && actionButton("button", "Pause all", { team: name, action: { pause: null } }),
    members.some((it) => it.paused) && actionButton("button", "Resume all", { team: name, action: { resume: null } }));
}

/** @param {Team} team */
function goalForm(team) {
  const key = `${team.name}/goal`;
  const intent = () => ({ team: team.name, action: { start: { goal: draft(key) } }, done: () => setDraft(key) });
  const placeholder = "What should the team do next?";
  return actionForm("form.card", intent,
    prose(team.goal),
    team.tasks.total > 0 &&
      h("progress", { max: team.tasks.total, value: `${team.tasks.completed}`, "aria-label": "Completed tasks" }),
    field("textarea", "A further goal", key, { rows: 2, required: true, placeholder }),
    h("div.buttons", {}, submitButton("button.primary", "Give the goal", !!draft(key)?.trim())));
}

/** @param {Teams} all */
export function allTeamsPage(all) {
  const [list, teams] = [Object.values(all), readableTeams()];
  if (!list.length) {
    const help = "Run `paneteam up` in a project's folder, and its team appears here.";
    return [pageHeader("All teams"), emptyState("inbox", "No teams yet", help)];
  }
  return [
    pageHeader("All teams"),
    h("div.columns", {},
      section("Needs you", countNeeds(teams) ? teams.map((team) => needCards(team, true)) : nothingWaits()),
      section("Teams", h("ul.list", {}, list.map(teamRow)))),
  ];
}

/** @param {Teams[string]} team */
function teamRow(team) {
  const mark = "error" in team ? badge("unreadable", "bad") : teamBadge(team);
  const details = "error" in team
    ? facts(withCode(team.error.cause))
    : [h("p.clamped", { dir: "auto" }, team.goal ?? team.folder), facts(progress(team), spending(team))];
  return h("li", { key: team.name },
    h("a.row", { href: address(team.name) }, h("div.heading", {}, h("strong", {}, team.name), mark), details));
}

/** @param {string} title @param {Problem} problem */
export const problemPage = (title, problem) => [
  pageHeader(isolated(title)),
  notice("bad", problemText(problem), h("a.button", { href: address() }, "Show all teams")),
];
