// This module shows the task list, with its search and pages, and the task graph.

import { teamPath } from "./api.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";
import { load, whenLoaded } from "./resources.js";
import { address } from "./routes.js";
import { addTaskForm } from "./task-form.js";
import { badge, counted, emptyState, facts, isolated, pageHeader, progress } from "./widgets.js";

const PAGE_SIZE = 100;

/** @param {Team} team */
export function tasksPage(team) {
  const searchKey = `${team.name}/tasks/search`;
  const search = draft(searchKey)?.trim() ?? "";
  const offsetKey = `${team.name}/tasks/offset/${search}`;
  const offset = Number(draft(offsetKey) ?? 0);
  const slot = teamPath(team.name, "tasks");
  const query = new URLSearchParams({ search, offset: `${offset}` });
  /** @type {Resource<TaskPage>} */
  const page = load(`${slot}?${query}`, { slot, version: team.tasks_revision });
  /** @param {string} label @param {number} to @param {boolean} disabled */
  const turn = (label, to, disabled) =>
    h("button", { disabled, onclick: () => (setDraft(offsetKey, `${to}`), scrollTo(0, 0)) }, label);
  const empty = search
    ? emptyState("tasks", "No task matches", "Try fewer words, or a task's number.")
    : emptyState("tasks", "No tasks here", "Add a task, or give the team a goal.");
  return [
    pageHeader("Tasks", facts(team.name, progress(team))),
    addTaskForm(team),
    field("input", "Search tasks", searchKey, { type: "search", isLabelHidden: true, placeholder: "Search tasks" }),
    whenLoaded(page, ({ total, tasks }) => [
      tasks.length ? h("ul.list", { "aria-label": "Tasks" }, tasks.map((task) => taskRow(team, task))) : empty,
      h("div.pager", {},
        h("p.note", { role: "status" },
          tasks.length < total && tasks.length > 0 && `${offset + 1} to ${offset + tasks.length} of `,
          total > 0 && counted(total, "task")),
        (offset > 0 || total > PAGE_SIZE) && [
          turn("Previous", Math.max(0, offset - PAGE_SIZE), offset === 0),
          turn("Next", offset + PAGE_SIZE, offset + PAGE_SIZE >= total),
        ]),
    ]),
  ];
}

/** @param {Team} team @param {TaskRow} task */
function taskRow(team, { id, subject, owner, stage, tone, detail, waits_for, priority }) {
  const waiting = waits_for.length > 0 && `waits for ${waits_for.join(", ")}`;
  return h("li", { key: id },
    h("a.row.task", { href: address(team.name, "tasks", id) },
      h("span.number", {}, id),
      h("span.clamped", { dir: "auto" }, subject),
      facts(owner, priority !== 0 && `priority ${priority}`, detail ? isolated(detail) : waiting),
      badge(stage, tone)));
}

/** @param {Team} team */
export function graphPage(team) {
  /** @type {Resource<Graph>} */
  const graph = load(teamPath(team.name, "graph"), { version: team.tasks_revision });
  const empty = emptyState("graph", "No tasks yet", "Tasks appear here, each below those that it waits for.");
  return [
    pageHeader("Graph", facts(team.name, "An arrow leads to a task from one that it waits for.")),
    whenLoaded(graph, (it) => (it.rows.length ? drawGraph(team, it) : empty)),
  ];
}

/** @param {Team} team @param {Graph} graph */
function drawGraph(team, { total, shown, across, cell, gap, rows }) {
  const frame = { viewBox: `0 0 ${across * cell} ${gap}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const node = (/** @type {TaskRow} */ task) =>
    h("a.node", { key: task.id, href: address(team.name, "tasks", task.id), "data-tone": task.tone },
      h("strong.clamped", { dir: "auto" }, task.subject),
      facts(task.id, task.stage, task.owner),
      task.waits_for.length > 0 && h("span.unseen", {}, `waits for ${task.waits_for.join(", ")}`));
  return [
    h("div.card.scrolls", {}, h("div.graph", { "--across": across }, rows.map((row, down) => [
      down > 0 && h("svg.gap", frame, h("path", { d: row.above })),
      h("div.level", {}, h("svg.through", frame, h("path", { d: row.through })), row.tasks.map(node)),
    ]))),
    shown < total && h("p.note", {}, `This shows ${shown} of ${counted(total, "task")}. The task list has them all.`),
  ];
}
