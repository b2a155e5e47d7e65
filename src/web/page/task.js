// This module shows one task with its change, and takes the verdict. A verdict names the commit that was shown.

import { actionButton, actionForm, submitButton } from "./actions.js";
import { teamPath } from "./api.js";
import { changedFiles } from "./diff.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";
import { load, whenLoaded } from "./resources.js";
import { address, needAddress } from "./routes.js";
import { readableTeams } from "./state.js";
import { editTaskForm } from "./task-form.js";
import { badge, codeBlock, facts, isolated, notice, pageHeader, prose, section, spending } from "./widgets.js";

/** @type {Record<string, {label: string, effect?: string}>} */
const ACTIONS = {
  retry: { label: "Retry" },
  drop: { label: "Drop", effect: "Its change is taken out, and the task is marked as failed." },
  fail: { label: "Fail", effect: "The task is marked as failed. You can retry it later." },
  remove: { label: "Remove", effect: "The task is deleted from the list." },
};
/** These are under "Edit", and the others are always in reach. @param {TaskAction} name */
const isRare = (name) => name === "fail" || name === "remove";
/** The first commit that a task had while its page was open. @type {WeakMap<object, string>} */
const firstCommits = new WeakMap();

/** @param {Team} team @param {TaskRow} task @param {object} action @returns {Intent} */
const verdict = (team, { id, commit }, action) => ({ team: team.name, action, seen: { task: id, commit } });

/** Gives the address of the next change that waits, or else of the team. @param {Team} team @param {TaskRow} task */
function nextReview({ name }, { id }) {
  const team = readableTeams().find((it) => it.name === name);
  const need = team?.needs.find((it) => it.kind === "review" && it.task.id !== id);
  return team && need ? needAddress(team, need) : address(name);
}

/** @param {Team} team @param {TaskRow} task @param {TaskAction[]} actions @param {boolean} [movesOn] */
export function taskButtons(team, task, actions, movesOn = false) {
  return actions.filter((name) => name in ACTIONS).map((name) => {
    const { label, effect } = ACTIONS[name];
    const intent = { team: team.name, action: { [name]: task.id } };
    const next = () => (name === "drop" ? nextReview(team, task) : address(team.name, "tasks"));
    return actionButton(effect ? "button.warning" : "button.primary", label, {
      ...(name === "drop" ? verdict(team, task, intent.action) : intent),
      confirm: effect ? { question: `${label} task ${task.id}?`, effect } : undefined,
      next: movesOn && (name === "drop" || name === "remove") ? next : undefined,
    });
  });
}

/** @param {Team} team @param {string} id */
export function taskPage(team, id) {
  /** @type {Resource<Task>} */
  const resource = load(teamPath(team.name, "tasks", id), { version: team.tasks_revision });
  const task = resource.data;
  if (task?.commit && !firstCommits.has(resource)) firstCommits.set(resource, task.commit);
  const isReplaced = !!task?.commit && firstCommits.get(resource) !== task.commit && task.actions.includes("accept");
  return [
    pageHeader(
      [h("span.number", {}, `Task ${id}`), " ", task && isolated(task.subject)],
      task && facts(badge(task.stage, task.tone), task.owner, spending(task))),
    isReplaced && notice("attention", h("p", {}, "This change has been replaced since you opened it. Read it again.")),
    whenLoaded(resource, (it) => taskBody(team, it)),
  ];
}

/** @param {Team} team @param {Task} task */
function taskBody(team, task) {
  const path = `${teamPath(team.name, "diff")}?task=${encodeURIComponent(task.id)}`;
  /** @type {Resource<Diff | null> | null} */
  const diff = team.has_worktrees ? load(path, { slot: `${path} ${task.commit}`, version: task.revision }) : null;
  /** @param {string} label @param {Child} value */
  const row = (label, value) => value && h("div", { key: label }, h("dt", {}, label), h("dd", {}, value));
  const links = (/** @type {string[]} */ ids) => ids.length > 0 &&
    h("p.badges", {}, ids.map((id) => h("a", { href: address(team.name, "tasks", id) }, `Task ${id}`)));
  const rows = [
    row("Status", !task.failure && !task.actions.includes("accept") && prose(task.detail)),
    row("Description", prose(task.description)),
    row("Result", prose(task.result)),
    row("Failure", codeBlock(task.failure)),
    row("Sent back", codeBlock(task.refusal)),
    row("After", links(task.after)),
    row("Blocks", links(task.blocks)),
  ];
  const rareButtons = taskButtons(team, task, task.actions.filter(isRare), true);
  return [
    h(diff ? "div.columns.aside-first" : "div", {},
      section("About", rows.some(Boolean) && h("dl.card", {}, rows), editTaskForm(team, task, rareButtons)),
      diff && section("Change", whenLoaded(diff, (it) => changedFiles(team, it)))),
    !task.actions.every(isRare) &&
      h("div.action-bar", {}, verdictControls(team, task, !diff || diff.data !== undefined)),
  ];
}

/** @param {Team} team @param {Task} task @param {boolean} isChangeShown */
function verdictControls(team, task, isChangeShown) {
  const key = `${team.run}/task/${task.id}/${task.commit}/comment`;
  const next = () => nextReview(team, task);
  const canReject = task.actions.includes("reject");
  if (canReject && draft(key) !== undefined) {
    const reject = () => {
      const action = { reject: { task: task.id, comment: draft(key) } };
      return { ...verdict(team, task, action), next, done: () => setDraft(key) };
    };
    return actionForm("form.stack", reject,
      field("textarea", "What should change?", key, { rows: 2, required: true, "data-takes-focus": true }),
      h("div.buttons.fill", {},
        h("button", { type: "button", onclick: () => setDraft(key) }, "Cancel"),
        submitButton("button.primary", "Send back", !!draft(key)?.trim())));
  }
  const isWaiting = isChangeShown ? {} : { disabled: true };
  const accept = { ...verdict(team, task, { accept: task.id }), next };
  return h("div.buttons.fill", {},
    task.actions.includes("accept") &&
      actionButton("button.primary", "Accept", accept, isWaiting),
    canReject && h("button", { onclick: () => setDraft(key, ""), ...isWaiting }, "Reject"),
    taskButtons(team, task, task.actions.filter((name) => !isRare(name)), true));
}
