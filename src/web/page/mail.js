// This module shows the team's mail, and the forms that send it.

import { act, actionButton, actionForm, submitButton } from "./actions.js";
import { teamPath } from "./api.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";
import { load, whenLoaded } from "./resources.js";
import { age, emptyState, facts, isolated, pageHeader, prose, section } from "./widgets.js";

/**
 * Text that was typed while the mail was on its way is kept.
 * @param {Team} team @param {string} to @param {string} key
 */
function sendIntent(team, to, key) {
  const text = draft(key) ?? "";
  return { team: team.name, action: { send: { to, text } }, done: () => draft(key) === text && setDraft(key) };
}

/**
 * @param {Team} team @param {string} to @param {string} name The name of its draft.
 * @param {string} label @param {string} verb @param {Intent} [markRead] It has a button, and also follows a reply.
 */
export function replyForm(team, to, name, label, verb, markRead) {
  const key = `${team.name}/${name}`;
  const intent = () => {
    const send = sendIntent(team, to, key);
    return { ...send, done: () => (send.done(), markRead && act(markRead)) };
  };
  return actionForm("form.stack", intent,
    field("textarea", label, key, { isLabelHidden: true, placeholder: label, rows: 2, required: true }),
    h("div.buttons", {},
      submitButton("button.primary", verb, !!draft(key)?.trim()),
      markRead && actionButton("button", "Mark as read", markRead)));
}

/** @param {Team} team */
export function mailPage(team) {
  /** @type {Resource<Mail[]>} */
  const mail = load(teamPath(team.name, "mail"), { version: team.mail_revision });
  const empty = emptyState("mail", "No mail yet", "What you and the members write to each other appears here.");
  return [
    pageHeader("Mail", facts(team.name)),
    h("div.columns.aside-first", {},
      section("Write", composeForm(team)),
      section("Latest", whenLoaded(mail, (all) =>
        all.length ? h("ul.list", {}, all.map((it) => mailRow(team, it))) : empty))),
  ];
}

/** @param {Team} team */
function composeForm(team) {
  const [toKey, key] = [`${team.name}/mail/to`, `${team.name}/mail/text`];
  const initial = team.members.find((member) => member.lead)?.name ?? "all";
  const choices = [...team.members.map(({ name }) => [name, name]), ["all", "All members"]];
  return actionForm("form.card", () => sendIntent(team, draft(toKey) ?? initial, key),
    field("select", "To", toKey, { initial, required: true }, choices),
    field("textarea", "Message", key, { rows: 3, required: true }),
    h("div.buttons", {}, submitButton("button.primary", "Send", !!draft(key)?.trim())));
}

/** @param {Team} team @param {Mail} mail */
function mailRow(team, { id, from, to, text, sent, delivered }) {
  const isUnread = team.needs.some((need) => need.kind === "mail" && need.id === id);
  const markRead = { team: team.name, action: { mark_read: id } };
  return h("li.row", { key: `${to}/${id}` },
    h("header", {}, h("strong", {}, isolated(from), " → ", isolated(to)), facts(!delivered && "unread", age(sent))),
    prose(text),
    isUnread && h("div.buttons", {}, actionButton("button", "Mark as read", markRead)));
}
