// This module shows the list of members, and one member's page.

import { actionButton } from "./actions.js";
import { h } from "./dom.js";
import { replyForm } from "./mail.js";
import { address } from "./routes.js";
import { liveScreen } from "./screen.js";
import { transcript } from "./transcript.js";
import { age, badge, emptyState, facts, isolated, notice, pageHeader, section, spending } from "./widgets.js";

/** @type {Record<Member["state"], Tone>} */
const TONES = {
  starting: "busy", working: "busy", running: "busy", idle: "plain", waiting: "attention",
  exited: "dim", stopped: "dim", crashed: "bad", failed: "bad",
};

/** @param {Member} member */
const badges = (member) =>
  h("span.badges", {}, member.paused && badge("paused", "attention"), badge(member.state, TONES[member.state]));

/** @param {Member} member */
const memberFacts = (member) => [
  member.lead && "lead",
  member.agent,
  spending(member),
  member.context !== null && `${Math.round(member.context)}% of context`,
  member.unread > 0 && `${member.unread} unread`,
];

/** @param {Team} team */
export function memberList(team) {
  if (!team.members.length) return emptyState("inbox", "No members", "Add one with `paneteam spawn`.");
  return h("ul.list", {}, team.members.map((member) =>
    h("li", { key: member.name },
      h("a.row", { href: address(team.name, "members", member.name) },
        h("div.heading", {}, h("strong", {}, member.name), badges(member)),
        member.task && h("p.clamped", {}, `Task ${member.task.id}: `, isolated(member.task.subject)),
        member.reason && h("p.clamped.note", { dir: "auto" }, member.reason),
        facts(...memberFacts(member))))));
}

/** @param {Team} team @param {string} name */
export function restartButton(team, name) {
  const confirm = { question: `Restart ${name}?`, effect: "Whatever it is running now is ended." };
  return actionButton("button", "Restart", { team: team.name, action: { restart: name }, confirm });
}

/** @param {Team} team @param {Member} member */
function controls(team, { name, state, paused, is_ai }) {
  const intent = (/** @type {string} */ verb) => ({ team: team.name, action: { [verb]: name } });
  const isRunning = TONES[state] !== "dim" && TONES[state] !== "bad";
  const confirm = { question: `Stop ${name}?`, effect: "It stays stopped until you restart it." };
  return [
    is_ai && isRunning && actionButton("button", "Interrupt", intent("interrupt")),
    paused ? actionButton("button", "Resume", intent("resume")) : actionButton("button", "Pause", intent("pause")),
    restartButton(team, name),
    isRunning && actionButton("button.warning", "Stop", { ...intent("stop"), confirm }),
  ];
}

/** @param {Team} team @param {Member} member */
export function memberPage(team, member) {
  const { name, task, reason } = member;
  const isNeedy = team.needs.some((need) => need.kind !== "waiting" && "member" in need && need.member === name);
  const taskLink = task &&
    h("a", { href: address(team.name, "tasks", task.id) }, `Task ${task.id}: `, isolated(task.subject));
  const below = [facts(badges(member), age(member.since), ...memberFacts(member)), taskLink && h("p", {}, taskLink)];
  return [
    pageHeader(isolated(name), below, team.is_up && controls(team, member)),
    (reason || isNeedy) && notice("attention",
      h("p", { dir: "auto" }, reason ?? `${name} needs you.`),
      isNeedy && h("a.button", { href: address(team.name, "needs", name) }, "Answer")),
    h("div.columns", {},
      h("div.stack.wide", {},
        section("Screen", liveScreen(team, member)),
        section("Mail", replyForm(team, name, `to/${name}`, `Message to ${name}`, "Send"))),
      section("Transcript", transcript(team, member))),
  ];
}
