// This module shows a permission prompt in full with its answers, or a prompt that asks the user a question.

import { actionButton, actionForm, submitButton } from "./actions.js";
import { teamPath } from "./api.js";
import { diffLine } from "./diff.js";
import { h } from "./dom.js";
import { draft, field, setDraft } from "./drafts.js";
import { load, whenLoaded } from "./resources.js";
import { isLive } from "./state.js";
import { codeBlock, prose, spellOut, withCode } from "./widgets.js";

/** @typedef {(answer: unknown, ...drafts: string[]) => Intent} Decide */

/** @param {Team} team @param {PermissionNeed} need */
export function promptBody(team, need) {
  const { member, prompt } = need;
  const key = `${team.name}/prompt/${member}/${prompt}`;
  /** @type {Decide} */
  const decide = (answer, ...drafts) => ({
    team: team.name,
    action: { decide: { member, prompt, answer } },
    done: () => drafts.forEach((it) => setDraft(it)),
  });
  /** @type {Resource<Prompt>} */
  const whole = load(teamPath(team.name, "members", member, "prompts", prompt));
  const deadline = need.denied_at && new Date(need.denied_at).toLocaleTimeString([], { timeStyle: "short" });
  return [
    whole.data === undefined && codeBlock(need.summary),
    whenLoaded(whole, (it) =>
      it.questions.length ? questionForm(it, key, decide) : permissionForm(it, key, decide, !need.is_question)),
    deadline && h("p.note", {}, `Without an answer, it is denied at ${deadline}.`),
  ];
}

/** @param {Prompt} prompt @param {string} key @param {Decide} decide @param {boolean} canApprove */
function permissionForm(prompt, key, decide, canApprove) {
  const deny = () => decide({ deny: { reason: draft(key)?.trim() || null } }, key);
  const label = "Reason for denying (optional)";
  const always = canApprove && prompt.always;
  return [
    argumentList(prompt.arguments),
    actionForm("form.stack", deny,
      always && h("p.note", {}, h("strong", {}, "Always. "), withCode(spellOut(always))),
      field("input", label, key, { isLabelHidden: true, placeholder: label }),
      h("div.buttons.fill", {},
        canApprove && actionButton("button.primary", "Approve", decide("approve", key)),
        always && actionButton("button", "Always", decide("approve_always", key)),
        h("button.warning", { "data-guarded": true, disabled: !isLive() }, "Deny"))),
  ];
}

/** @param {[string, string][]} list */
function argumentList(list) {
  const named = new Map(list);
  const [before, after] = [named.get("old_string"), named.get("new_string")];
  const isEdit = before !== undefined && after !== undefined;
  const row = (/** @type {string} */ name, /** @type {Child} */ value) =>
    h("div", { "data-short": /^.{0,16}$/.test(named.get(name) ?? "\n") }, h("dt", {}, spellOut(name)),
      h("dd", {}, value));
  return h("dl.arguments", {}, list.map(([name, text]) => {
    if (isEdit && name === "old_string") return row("change", editDiff(before, after));
    return !(isEdit && name === "new_string") && row(name, codeBlock(text || '""'));
  }));
}

/** Shows the lines that both texts begin and end with as context. @param {string} before @param {string} after */
function editDiff(before, after) {
  const [old, next] = [before, after].map((text) => (text ? text.split("\n") : []));
  const shorter = Math.min(old.length, next.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === next[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === next.at(-1 - end)) end++;
  return h("div.lines.code", {},
    old.slice(0, start).map((line) => diffLine("context", ` ${line}`)),
    old.slice(start, old.length - end).map((line) => diffLine("removed", `-${line}`)),
    next.slice(start, next.length - end).map((line) => diffLine("added", `+${line}`)),
    old.slice(old.length - end).map((line) => diffLine("context", ` ${line}`)));
}

/**
 * An option of a lone question is sent at once. With several questions, it only fills in that answer.
 * @param {Prompt} prompt @param {string} key @param {Decide} decide
 */
function questionForm({ questions }, key, decide) {
  const keys = questions.map((_, at) => `${key}/${at}`);
  const typed = () => keys.map((it) => draft(it)?.trim() ?? "");
  const send = (/** @type {string[]} */ answers) => {
    const reason = questions.map(({ question }, at) => `My answer to "${question}": ${answers[at]}`).join("\n");
    return decide({ deny: { reason } }, ...keys);
  };
  /** @param {string} label @param {number} at */
  const option = (label, at) => {
    if (questions.length === 1) return actionButton("button", label, send([label]), { dir: "auto" });
    const onclick = () => setDraft(keys[at], label);
    return h("button", { type: "button", onclick, "aria-pressed": `${typed()[at] === label}`, dir: "auto" }, label);
  };
  return actionForm("form.stack", () => send(typed()),
    questions.map(({ question, options }, at) =>
      h("fieldset.stack", {},
        h("legend", {}, prose(question)),
        options.map(({ label, description }) =>
          h("div.option", {}, option(label, at), description && h("p.note", { dir: "auto" }, description))),
        field("input", "Your answer", keys[at], { isLabelHidden: true, placeholder: "Your own answer" }))),
    h("div.buttons", {}, submitButton("button.primary", "Send answer", typed().every(Boolean))));
}
