// Reports what Pi does. Prompts, answers and usage are read from its saved entries, so a receipt is never early.

import { QUIET_RETRIES } from "../extension/runner.mjs";
import { MAIL_TYPE } from "./mail.mjs";

/**
 * @import { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent"
 * @import { AssistantMessage, Usage } from "@earendil-works/pi-ai"
 * @import { Runner } from "../extension/runner.mjs"
 */

/** A crash may have come between a message and its receipt, so this many old prompts are reported again. */
const LAST_PROMPTS = 50;
/** Milliseconds. Pi saves a message after its event, and the request to the model should go first. */
const SAVE_DELAY = 30;

/**
 * @param {ExtensionAPI} pi @param {ExtensionContext} context @param {Runner} runner
 * @param {() => boolean} isAbortingForMail
 */
export function followConversation(pi, context, { tell, flush }, isAbortingForMail) {
  const session = context.sessionManager;
  tell({ event: "Entered", id: session.getSessionId(), transcript: session.getSessionFile() });
  const earlier = session.getEntries();
  tell({ event: "Saved", text: earlier.flatMap((it) => promptIn(it) ?? []).slice(-LAST_PROMPTS).join("\n") });

  let reported = earlier.length;
  let isInTurn = false;
  let failures = 0;
  /** @type {string | undefined} The error of the last response. */
  let error;
  /** @type {NodeJS.Timeout | undefined} */
  let nextRead;
  /** @type {Map<string, unknown>} The arguments of each call that has no result yet. */
  const openCalls = new Map();

  function reportNewEntries() {
    clearTimeout(nextRead);
    for (const entry of session.getEntries().slice(reported)) {
      reported++;
      const text = promptIn(entry);
      if (text !== undefined) ["Prompted", "Saved"].forEach((event) => tell({ event, text }));
      const message = entry.type === "message" ? entry.message : entry;
      if ("usage" in message && message.usage) tell({ event: "Used", ...spendingOf(message.usage) });
      if ("role" in message && message.role === "assistant") onResponse(message);
    }
  }

  function reportSoon() {
    clearTimeout(nextRead);
    nextRead = setTimeout(reportNewEntries, SAVE_DELAY);
  }

  /** @param {AssistantMessage} response */
  function onResponse({ content, usage, stopReason, errorMessage }) {
    error = stopReason === "error" ? (errorMessage ?? "no reason was given") : undefined;
    failures = error ? failures + 1 : 0;
    if (failures > QUIET_RETRIES) tell({ event: "Retrying", error });
    if (error || stopReason === "aborted") return;
    tell({ event: "Working" });
    if (textOf(content)) tell({ event: "Said", text: textOf(content) });
    tell({ notice: "request", tokens: usage.input + usage.cacheRead + usage.cacheWrite });
    reportContext();
  }

  function reportContext() {
    const percent = context.getContextUsage()?.percent ?? null;
    tell({ event: "Context", percent: percent && Math.min(100, Math.round(percent)) });
  }

  /** @param {boolean} isBusy */
  function reportCompaction(isBusy) {
    reportNewEntries();
    reportContext();
    tell({ event: "Outside", is_busy: isBusy, has_background_job: false });
  }

  // Pi has this event for each retry too, which must not hide the error.
  pi.on("agent_start", () => {
    if (!isInTurn) tell({ event: "Working" });
    isInTurn = true;
  });
  pi.on("turn_start", reportSoon);
  pi.on("message_end", reportSoon);
  pi.on("after_provider_response", flush);

  pi.on("agent_settled", ({ aborted }) => {
    reportNewEntries();
    if (!aborted) tell(error ? { event: "Failed", error } : { event: "Ended" });
    else if (!isAbortingForMail()) tell({ event: "Interrupted" });
    [isInTurn, failures, error] = [false, 0, undefined];
  });

  pi.on("tool_execution_start", ({ toolCallId, args }) => {
    reportNewEntries();
    openCalls.set(toolCallId, args);
  });
  pi.on("tool_execution_end", ({ toolCallId, toolName: tool, result, isError }) => {
    const input = openCalls.get(toolCallId) ?? null;
    openCalls.delete(toolCallId);
    tell({ event: "Called", subagent: "", tool, input, result: textOf(result?.content ?? []) });
    if (!isError && ["edit", "write"].includes(tool)) tell({ event: "Edited" });
  });

  pi.on("session_before_compact", () => reportCompaction(true));
  pi.on("session_compact", () => reportCompaction(false));
  pi.on("session_compact_failed", () => reportCompaction(false));
  pi.on("model_select", ({ model, source }) => {
    if (source !== "restore") tell({ event: "Model", name: `${model.provider}/${model.id}` });
  });
  pi.on("session_shutdown", reportNewEntries);
}

/** @param {SessionEntry} entry Gives its text, if it is mail or a person's prompt. */
function promptIn(entry) {
  if (entry.type === "custom_message" && entry.customType === MAIL_TYPE) return textOf(entry.content);
  if (entry.type === "message" && entry.message.role === "user") return textOf(entry.message.content);
}

/** @param {string | { type: string, text?: string }[]} content */
function textOf(content) {
  return typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
}

/** @param {Usage} usage */
function spendingOf({ input, output, cacheRead, cacheWrite, cost }) {
  return {
    tokens: input + output + cacheRead + cacheWrite,
    usage: { input, output, cache_read: cacheRead, cache_write: cacheWrite },
    // Pi gives 0 for a model whose price it does not know.
    cost: cost.total > 0 ? cost.total : null,
  };
}
