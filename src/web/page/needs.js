// This module shows what waits for the user, each need as a card with its actions in place.

import { actionButton } from "./actions.js";
import { h } from "./dom.js";
import { replyForm } from "./mail.js";
import { restartButton } from "./members.js";
import { promptBody } from "./permission.js";
import { address, needAddress } from "./routes.js";
import { taskButtons } from "./task.js";
import { age, codeBlock, counted, facts, isolated, prose } from "./widgets.js";

/** @param {Need} need @returns {{title: string, summary: string, tone: Tone}} */
export function describeNeed(need) {
  const as = (/** @type {string} */ title, summary = "", /** @type {Tone} */ tone = "attention") =>
    ({ title, summary, tone });
  switch (need.kind) {
    case "permission":
      if (need.is_question) return as(`${need.member} has a question`, need.summary);
      return as(`${need.member} asks to use ${need.summary.split(":")[0]}`, need.summary);
    case "question": return as(`${need.member} has a question`, need.text);
    case "waiting": return as(`${need.member} is waiting`, need.text);
    case "member_failed": return as(`${need.member} has failed`, need.text, "bad");
    case "team_died": return as("The team has stopped unexpectedly", "", "bad");
    case "review": return as(`Task ${need.task.id} waits for your review`, need.task.subject, "busy");
    case "stuck": return as(`Task ${need.task.id} is stuck`, need.task.subject, "bad");
    case "mail": return as(`Mail from ${need.from}`, need.text, "busy");
    case "merge": return as(`${counted(need.count, "task")} ready to merge`, "", "good");
  }
}

/** @param {Team} team @param {boolean} [namesTeam] */
export function needCards(team, namesTeam = false) {
  const cards = team.needs.map((need) => {
    const { title, tone } = describeNeed(need);
    const time = need.kind === "permission" ? need.since : need.kind === "mail" ? need.sent : null;
    const marks = { "data-tone": tone, "data-kind": need.kind, "data-member": "member" in need && need.member };
    return h("article.card.need", { key: `${team.name}/${need.key}`, "aria-label": title, tabindex: -1, ...marks },
      h("header", {},
        h("h3", {}, title),
        facts(namesTeam && h("a", { href: address(team.name) }, team.name), age(time))),
      cardBody(team, need));
  });
  return [cards, team.more_needs > 0 && h("p.note", {}, `${team.more_needs} more will follow as you clear these.`)];
}

/** @param {Team} team @param {Need} need @returns {Child} */
function cardBody(team, need) {
  const buttons = (/** @type {Child[]} */ ...children) => h("div.buttons", {}, children);
  /** @param {string} selector @param {string} label */
  const link = (selector, label) => h(selector, { href: needAddress(team, need) }, label);
  const screenLink = "member" in need &&
    h("a.button", { href: address(team.name, "members", need.member) }, "Show its screen");
  switch (need.kind) {
    case "permission":
      return promptBody(team, need);
    case "question":
      return [prose(need.text), replyForm(team, need.member, `answer/${need.member}`, "Your answer", "Send answer")];
    case "waiting":
      return [prose(need.text), buttons(screenLink)];
    case "member_failed":
      return [prose(need.text), codeBlock(need.last_output), buttons(restartButton(team, need.member), screenLink)];
    case "team_died":
      return [h("p", {}, "Its tasks and mail are kept."), buttons(startButton(team))];
    case "review":
      return [taskSummary(need.task), buttons(link("a.button.primary", "Review the change"))];
    case "stuck": {
      const actions = need.task.actions.filter((it) => it !== "accept" && it !== "reject");
      return [taskSummary(need.task), buttons(taskButtons(team, need.task, actions), link("a.button", "Open"))];
    }
    case "mail": {
      const markRead = { team: team.name, action: { mark_read: need.id } };
      const button = actionButton("button", "Mark as read", markRead);
      const canReply = team.members.some((member) => member.name === need.from);
      return [
        prose(need.text),
        canReply ? replyForm(team, need.from, `reply/${need.id}`, "Your reply", "Reply", markRead) : buttons(button),
      ];
    }
    case "merge":
      return buttons(link("a.button.primary", "Check and merge"));
  }
}

/** @param {TaskRow} task */
const taskSummary = ({ subject, owner, detail }) =>
  h("div", {}, prose(subject), facts(owner && ["by ", isolated(owner)], detail && isolated(detail)));

/** @param {Team} team */
export const startButton = (team) =>
  actionButton("button.primary", "Start the team", { team: team.name, action: { start: { goal: null } } });
