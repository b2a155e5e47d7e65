// Reports Copilot's dialogs to the runner, and closes them with its answers.

import { inCommonTerms } from "./calls.mjs";

/** @import { Runner, Session, SessionEvent } from "./member.mjs" */
/** @import { Call } from "./calls.mjs" */

/** These can be answered only in the pane. */
const OTHER_DIALOGS = new Map([
  ["auto_mode_switch", "Copilot CLI has reached a rate limit, and asks whether to change its model"],
  ["session_limits_exhausted", "Copilot CLI has reached its session's limit, and asks whether to go on"],
  ["sampling", "Copilot CLI asks whether an MCP server may use its model"],
]);

export class Dialogs {
  /** @type {Map<string, (denial: string | undefined) => Promise<unknown>>} How to close each open one. */
  #open = new Map();
  /** @type {string | undefined} */
  #denial;

  /**
   * @param {Session} session @param {Runner} runner @param {Map<string, Call>} calls Those under way.
   * @param {boolean} asks Whether a permission prompt waits for an answer.
   */
  constructor(session, runner, calls, asks) {
    this.rpc = session.rpc;
    this.runner = runner;
    this.calls = calls;
    this.asks = asks;
  }

  /** @param {string} key @param {string | null | undefined} denial */
  async close(key, denial) {
    // This fails if a person has answered first.
    await this.#open.get(key)?.(denial ?? undefined).catch(console.error);
  }

  /** A form's refusal has no room for a reason, so it goes with the call's result. */
  takeDenial() {
    const denial = this.#denial;
    this.#denial = undefined;
    return denial;
  }

  /** @param {SessionEvent} event */
  follow({ type, data }) {
    const { permissions, ui } = this.rpc;
    const requestId = "requestId" in data ? `${data.requestId}` : "";
    /** @type {(call: Call, isQuestion: boolean, close: (denial?: string) => Promise<unknown>) => void} */
    const open = (call, is_question, close) => {
      this.#open.set(requestId, close);
      this.runner.tell({ event: "Asked", key: requestId, ...call, is_question });
    };
    /** @type {(question: string) => Call} */
    const asking = (question) => ({ tool: "AskUserQuestion", input: { questions: [{ question }] } });

    if (type === "permission.requested" && this.asks && !data.resolvedByHook) {
      const { toolCallId, ...request } = data.permissionRequest;
      const call = this.calls.get(toolCallId ?? "");
      open(call ? inCommonTerms(call) : { tool: request.kind, input: request }, false, (feedback) =>
        permissions.handlePendingPermissionRequest({
          requestId,
          result: feedback ? { kind: "reject", feedback } : { kind: "approve-once", approvedInteractively: true },
        }),
      );
    } else if (type === "elicitation.requested") {
      open(asking(data.message), true, (denial) => {
        if (this.calls.get(data.toolCallId ?? "")?.tool === "ask_user") this.#denial = denial;
        return ui.handlePendingElicitation({ requestId, result: { action: "decline" } });
      });
    } else if (type === "user_input.requested") {
      open(asking(data.question), true, (answer = "") =>
        ui.handlePendingUserInput({ requestId, response: { answer, wasFreeform: true } }),
      );
    } else if (type === "exit_plan_mode.requested") {
      open({ tool: "ExitPlanMode", input: { plan: data.planContent || data.summary } }, true, (feedback) =>
        ui.handlePendingExitPlanMode({ requestId, response: { approved: false, feedback } }),
      );
    }

    const [kind, step] = type.split(".");
    if (step === "completed" && this.#open.delete(requestId)) this.runner.tell({ event: "Answered", key: requestId });
    const other = OTHER_DIALOGS.get(kind);
    if (other) this.runner.tell({ notice: "blocked", reason: step === "requested" ? `${other}; answer in its pane` : null });
  }
}
