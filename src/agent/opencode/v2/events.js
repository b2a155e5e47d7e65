// Reports the events of an OpenCode 2 server to the runner.

import { QUIET_RETRIES } from "../../extension/runner.mjs";
import { context, editedBy, inputOf, used, within } from "../shared.js";
import { alwaysAllowed, promptFor } from "./permissions.js";

/** @typedef {import("../shared.js").Data} Data */

/** @param {import("@opencode/plugin").Plugin.Context} opencode @param {import("../../extension/runner.mjs").Runner} runner */
export function follow(opencode, { tell, flush }) {
  /** @type {Map<string, string>} The prompts in the inbox, by their ids. */
  const inbox = new Map();
  /** @type {Map<string, { tool: string, input: Data }>} The tool calls that have no result yet. */
  const calls = new Map();
  /** @type {Set<string>} */
  const subagents = new Set();
  /** @type {Map<string, number>} The size of each model's context. */
  const limits = new Map();
  /** @type {Data} The agent and the model of the latest request. */
  let step = {};

  const state = {
    session: "",
    /** @type {Map<string, { sessionID: string, tool: string, isForm: boolean }>} */
    dialogs: new Map(),
    /** Whether the model has been asked, and has not begun a tool call or ended its response. */
    isResponding: false,
    /** Whether the next interruption is for urgent mail, so that the turn goes on. */
    isRedirected: false,
    onEvent,
  };

  /** @param {Data} model */
  async function limitOf({ providerID, id }) {
    if (!limits.has(`${providerID}/${id}`)) {
      for (const it of (await opencode.model.list()).data) limits.set(`${it.providerID}/${it.id}`, it.limit.context);
    }
    return limits.get(`${providerID}/${id}`);
  }

  /** @type {(type: string, it: Data) => Promise<void>} */
  async function onSessionEvent(type, it) {
    if (/^session\.(execution\.(?!started)|tool\.input\.started|step\.streamed)/.test(type)) state.isResponding = false;
    switch (type) {
      case "session.inbox.delivered": {
        const text = inbox.get(it.inboxID);
        if (text) for (const event of ["Prompted", "Saved"]) tell({ event, text });
        return;
      }
      case "session.step.started":
        if (it.agent !== step.agent) tell(within(it.agent));
        step = it;
        return tell({ event: "Working" });
      case "session.step.ended":
        tell({ notice: "request", tokens: inputOf(it.tokens) });
        return tell(context(it.tokens, await limitOf(step.model)));
      case "session.text.ended":
        return tell({ event: "Said", text: it.text });
      case "session.retry.scheduled":
        return it.attempt > QUIET_RETRIES ? tell({ event: "Retrying", error: describe(it.error) }) : undefined;
      case "session.execution.started":
        state.isRedirected = false;
        return tell({ event: "Working" });
      case "session.execution.succeeded":
        return tell({ event: "Ended" });
      case "session.execution.interrupted":
        return state.isRedirected ? undefined : tell({ event: "Interrupted" });
      case "session.execution.failed":
        return tell({ event: "Failed", error: describe(it.error) });
    }
  }

  /** @type {(type: string, it: Data) => Promise<void>} */
  async function onSubagentsTurn(type, { sessionID }) {
    if (type !== "session.execution.started") subagents.delete(sessionID);
    else if ((await opencode.session.get({ sessionID })).parentID) subagents.add(sessionID);
    tell({ event: "Subagents", running: subagents.size });
  }

  /** @type {(key: string, sessionID: string, prompt: Data, isForm: boolean) => void} */
  function onDialog(key, sessionID, prompt, isForm) {
    state.dialogs.set(key, { sessionID, tool: prompt.tool, isForm });
    tell({ event: "Asked", key, ...prompt, is_question: isForm });
  }

  /** @param {Data} it */
  function onResult({ id, sessionID, content, error }) {
    const call = calls.get(`${sessionID} ${id}`);
    if (!call) return;
    calls.delete(`${sessionID} ${id}`);
    if (call.tool === "shell") tell({ notice: "commandEnded" });
    if (!error && editedBy(call.tool, call.input).length) tell({ event: "Edited" });
    const subagent = sessionID === state.session ? "" : sessionID;
    tell({ event: "Called", subagent, ...call, result: error?.message ?? JSON.stringify(content) });
  }

  /** @type {(type: string, it: Data) => Promise<unknown>} */
  async function onEvent(type, it) {
    if (it.sessionID === state.session) await onSessionEvent(type, it);
    else if (type.startsWith("session.execution.")) await onSubagentsTurn(type, it);
    // The rest counts for subagents too.
    switch (type) {
      case "session.inbox.enqueued":
        return it.item.type === "user" && inbox.set(it.inboxID, it.item.payload.text);
      case "session.inbox.delivered":
      case "session.inbox.cancelled":
        return inbox.delete(it.inboxID);
      case "session.step.started":
        return flush();
      case "session.step.ended":
      case "session.step.failed":
      case "session.compaction.ended":
      case "session.compaction.failed":
        return it.tokens && tell(used(it));
      case "session.tool.input.started":
        return calls.set(`${it.sessionID} ${it.id}`, { tool: it.name, input: {} });
      case "session.tool.called":
        return Object.assign(calls.get(`${it.sessionID} ${it.id}`) ?? {}, { input: it.input });
      case "session.tool.success":
      case "session.tool.failed":
        return onResult(it);
      case "permission.asked":
        return onDialog(it.id, it.sessionID, promptFor(it, calls.get(`${it.sessionID} ${it.source?.id}`)), false);
      case "form.created": {
        const { id, sessionID, title, fields } = it.form;
        const questions = fields.map((/** @type {Data} */ field) => ({ question: field.description ?? title, options: field.options }));
        return onDialog(id, sessionID, { tool: "question", input: { questions } }, true);
      }
      case "permission.replied":
      case "form.replied":
      case "form.cancelled": {
        const key = it.requestID ?? it.id;
        if (it.reply === "always") alwaysAllowed.add(state.dialogs.get(key)?.tool);
        state.dialogs.delete(key);
        return tell({ event: "Answered", key });
      }
    }
  }

  return state;
}

/** @param {Data} error */
const describe = ({ type, status, message }) => [type, status, message].filter(Boolean).join(": ");
