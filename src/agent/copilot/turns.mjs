// Translates the events of Copilot's turns into the runner's.

import { QUIET_RETRIES } from "../extension/runner.mjs";
import { commandOf, editedBy, inCommonTerms, withoutShellId } from "./calls.mjs";

/** @import { Runner, Session, SessionEvent } from "./member.mjs" */

export class Turns {
  /** @type {Map<string, import("./calls.mjs").Call>} The tool calls under way, with those of subagents. */
  calls = new Map();
  /** Whether the agent's own request to the model is under way. */
  awaitsResponse = false;
  #failures = 0;
  /** @type {number | null} Copilot says this just before a request, which our report would hold up. */
  #contextPercent = null;
  #outside = { is_busy: false, has_background_job: false };

  /** @param {Session} session @param {Runner} runner @param {import("./mail.mjs").Mail} mail */
  constructor(session, runner, mail) {
    this.rpc = session.rpc;
    this.runner = runner;
    this.tell = runner.tell;
    this.mail = mail;
  }

  /** @param {SessionEvent} event */
  async follow(event) {
    this.#followCallsAndUsage(event);
    if (!event.agentId) await this.#followAgent(event);
  }

  async reportMode() {
    const isPlanning = (await this.rpc.mode.get()) === "plan";
    const asks = (await this.rpc.permissions.getMode()).mode !== "allow-all";
    // The flag of `acceptEdits` holds for the whole process.
    const whenAsking = this.runner.settings?.start.mode === "acceptEdits" ? "acceptEdits" : "manual";
    this.tell({ event: "PlanMode", has_left: !isPlanning });
    this.tell({ event: "Within", mode: isPlanning ? "plan" : asks ? whenAsking : "bypassPermissions" });
  }

  /** @param {SessionEvent} event These count for subagents too. */
  #followCallsAndUsage({ type, data, agentId }) {
    if (type === "assistant.usage" && data.interactionType !== "conversation-compaction") {
      this.#tellUsed(data);
      const isOwn = !agentId && data.interactionType === "conversation-agent";
      if (isOwn) this.tell({ notice: "request", tokens: data.inputTokens ?? 0 });
    } else if (type === "session.compaction_complete" && data.compactionTokensUsed) {
      this.#tellUsed(data.compactionTokensUsed);
    } else if (type === "tool.execution_start") {
      this.calls.set(data.toolCallId, { tool: data.toolName, input: data.arguments ?? null });
    } else if (type === "tool.execution_complete") {
      const call = this.calls.get(data.toolCallId);
      if (!call) return;
      this.calls.delete(data.toolCallId);
      if (commandOf(call.tool, call.input) !== undefined) this.tell({ notice: "commandEnded" });
      if (data.success && editedBy(call.tool, call.input).length) this.tell({ event: "Edited" });
      const result = withoutShellId(data.error?.message ?? data.result?.content ?? "");
      this.tell({ event: "Called", subagent: agentId ?? "", ...inCommonTerms(call), result });
    }
  }

  /** @param {SessionEvent} event */
  async #followAgent({ id, type, data }) {
    switch (type) {
      case "user.message":
        // Copilot writes some prompts itself, as for a skill or in autopilot.
        if ((data.source ?? "user") !== "user" || data.isAutopilotContinuation) break;
        this.mail.noteShown(id, data.content);
        return this.tell({ event: "Prompted", text: data.content });
      case "assistant.turn_start":
        this.awaitsResponse = true;
        return this.tell({ event: "Working" });
      case "assistant.message":
        [this.awaitsResponse, this.#failures] = [false, 0];
        this.tell({ event: "Working" });
        this.tell({ event: "Context", percent: this.#contextPercent });
        return data.content && this.tell({ event: "Said", text: data.content });
      case "model.call_failure":
        // A request that is too long is tried again after a compaction, and ends in an error if that fails.
        if (data.statusCode === 400 || ++this.#failures <= QUIET_RETRIES) break;
        return this.tell({ event: "Retrying", error: `${data.statusCode ?? ""} ${data.errorMessage ?? "no answer"}`.trim() });
      case "session.error":
        return this.tell({ event: "Failed", error: [data.errorType, data.errorCode, data.message].filter(Boolean).join(": ") });
      case "assistant.idle":
        return this.#endTurn(Boolean(data.aborted));
      // This comes once the work in the background has ended too.
      case "session.idle":
        return this.#outside.has_background_job && this.#endTurn(false);
      case "session.usage_info":
        this.#contextPercent = Math.min(100, Math.round((100 * data.currentTokens) / data.tokenLimit));
        break;
      case "session.compaction_start":
      case "session.compaction_complete":
        return this.#tellOutside({ is_busy: type === "session.compaction_start" });
      case "session.model_change":
        return data.source !== "startup" && this.tell({ event: "Model", name: data.newModel });
      case "session.mode_changed":
      case "session.permissions_changed":
        return this.reportMode();
    }
  }

  /** @param {boolean} wasAborted */
  async #endTurn(wasAborted) {
    [this.awaitsResponse, this.#failures] = [false, 0];
    this.mail.confirmSaved();
    if (wasAborted && this.mail.isMakingWay) return;
    const running = (await this.rpc.tasks.list()).tasks.filter((task) => task.status === "running");
    this.#tellOutside({ has_background_job: running.length > 0 });
    this.tell({ event: "Subagents", running: running.filter((task) => task.type === "agent").length });
    if (!wasAborted) return this.tell({ event: "Ended" });
    // An aborted call has no event for its end.
    for (const { tool, input } of this.calls.values()) {
      if (commandOf(tool, input) !== undefined) this.tell({ notice: "commandEnded" });
    }
    this.calls.clear();
    this.tell({ event: "Interrupted" });
    await this.mail.sendDroppedAgain();
  }

  /** @param {Partial<Record<`${"input" | "output" | "cacheRead" | "cacheWrite"}Tokens`, number>>} used */
  #tellUsed({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 }) {
    const input = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
    const usage = { input, output: outputTokens, cache_read: cacheReadTokens, cache_write: cacheWriteTokens };
    this.tell({ event: "Used", tokens: inputTokens + outputTokens, usage });
  }

  /** @param {{ is_busy?: boolean, has_background_job?: boolean }} change */
  #tellOutside(change) {
    this.tell({ event: "Outside", ...Object.assign(this.#outside, change) });
  }
}
