// This module has the forms that add and edit a task.

import { actionForm, submitButton } from "./actions.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";

const FIELDS = ["subject", "description", "after", "priority", "owner"];

/** @param {string} text */
const ids = (text) => text.match(/\d+/g) ?? [];

/** @param {string} key */
const clear = (key) => [...FIELDS, "open"].forEach((name) => setDraft(`${key}/${name}`));

/** @param {string} title @param {string} key @param {...Child} forms */
function expandable(title, key, ...forms) {
  const ontoggle = (/** @type {{target: HTMLDetailsElement}} */ event) =>
    setDraft(`${key}/open`, event.target.open ? "yes" : undefined);
  return h("details.panel", { open: !!draft(`${key}/open`), ontoggle }, h("summary", {}, title), forms);
}

/** @param {Team} team */
const owners = (team) => [["", "Anyone"], ...team.members.map(({ name }) => [name, name])];

/** @param {string} key @param {Task | null} task @param {Child} [more] */
function fields(key, task, more) {
  const after = { initial: task?.after.join(", "), pattern: "[0-9, ]*", placeholder: "1, 2", title: "Task numbers" };
  return [
    field("input", "Subject", `${key}/subject`, { initial: task?.subject, required: true }),
    field("textarea", "Description", `${key}/description`, { initial: task?.description ?? "", rows: 3 }),
    h("div.inline", {},
      field("input", "After tasks", `${key}/after`, after),
      field("input", "Priority", `${key}/priority`, { initial: `${task?.priority ?? 0}`, type: "number" }),
      more),
  ];
}

/** Gives only the fields that the user has touched. @param {string} key */
function changes(key) {
  const [subject, description, after, priority] = FIELDS.map((name) => draft(`${key}/${name}`));
  return {
    subject,
    description,
    after: after === undefined ? undefined : ids(after),
    priority: priority === undefined ? undefined : Number(priority),
  };
}

/** @param {Team} team */
export function addTaskForm(team) {
  const key = `${team.name}/new-task`;
  const intent = () => {
    const { subject = "", description = "", after = [], priority = 0 } = changes(key);
    const add_task = { subject, description, after, priority, owner: draft(`${key}/owner`) || null };
    return { team: team.name, action: { add_task }, done: () => clear(key) };
  };
  return expandable("Add a task", key, actionForm("form.stack", intent,
    fields(key, null, field("select", "Owner", `${key}/owner`, {}, owners(team))),
    h("div.buttons", {}, submitButton("button.primary", "Add task"))));
}

/** @param {Team} team @param {Task} task @param {Child} buttons */
export function editTaskForm(team, task, buttons) {
  const key = `${team.run}/task/${task.id}`;
  const ownerKey = `${key}/assign`;
  const edit = () =>
    ({ team: team.name, action: { edit_task: { task: task.id, edit: changes(key) } }, done: () => clear(key) });
  const assign = () => ({
    team: team.name,
    action: { assign: { task: task.id, owner: draft(ownerKey) } },
    done: () => setDraft(ownerKey),
  });
  return expandable("Edit", key,
    actionForm("form.stack", edit,
      fields(key, task),
      h("div.buttons", {},
        submitButton("button.primary", "Save", Object.values(changes(key)).some((it) => it !== undefined)),
        h("button", { type: "button", onclick: () => clear(key) }, "Discard"))),
    actionForm("form.inline", assign,
      field("select", "Owner", ownerKey, { initial: task.owner ?? "" }, owners(team)),
      submitButton("button", "Assign", !!draft(ownerKey))),
    h("div.buttons", {}, buttons));
}
