// Gives mail to Pi's model. Pi's own queue is not used, since Esc would move the mail into a person's draft.

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Runner } from "../extension/runner.mjs"
 */

/** Mail that comes in a turn is saved as a custom message of this type, which the model reads as the user's. */
export const MAIL_TYPE = "paneteam";
/** Milliseconds. Pi may be busy outside a turn, as with a summary, and has no event for the end of all such work. */
const BUSY_INTERVAL = 200;
const RESTART_TIMEOUT = 10_000;

/** @param {ExtensionAPI} pi @param {ExtensionContext} context @param {Runner} runner */
export function carryMail(pi, context, { tell }) {
  /** @type {string[]} */
  const held = [];
  /** @type {NodeJS.Timeout | undefined} */
  let nextTry;
  let isResponding = false;
  let isAborting = false;
  const takeHeld = () => held.splice(0).join("\n\n");

  function startTurn() {
    clearTimeout(nextTry);
    if (!held.length) return;
    if (context.isIdle()) pi.sendUserMessage(takeHeld(), { deliverAs: "steer" });
    else nextTry = setTimeout(startTurn, BUSY_INTERVAL);
  }

  pi.on("agent_start", () => void (isAborting = false));
  pi.on("turn_start", () => void (isResponding = true));
  pi.on("message_end", ({ message }) => void (isResponding &&= message.role !== "assistant"));

  // For Pi a turn is one response with its tool calls.
  pi.on("turn_end", ({ outcome, entries }) => {
    if (!held.length || outcome !== "completed" || context.signal?.aborted) return;
    const content = takeHeld();
    return { entries: [...entries, { type: "custom_message", customType: MAIL_TYPE, content, display: true }], continue: true };
  });

  pi.on("agent_settled", () => {
    clearTimeout(nextTry);
    // Pi may be leaving this conversation, and would wait for a turn that started here.
    nextTry = setTimeout(startTurn);
    // Another extension may swallow the mail for which we have aborted, and then no turn follows.
    const endTurn = () => {
      if (isAborting) tell({ event: "Interrupted" });
      isAborting = false;
    };
    if (isAborting) setTimeout(endTurn, RESTART_TIMEOUT);
  });

  pi.on("session_shutdown", () => {
    clearTimeout(nextTry);
    if (takeHeld()) tell({ event: "Refused", error: "it has left its conversation" });
  });

  return {
    /** Whether we have aborted the response for urgent mail, so that the member's turn goes on. */
    isAborting: () => isAborting,

    /** @param {string} text @param {boolean} [isUrgent] */
    deliver(text, isUrgent) {
      held.push(text);
      // An abort would move the prompts that a person has queued back into their draft.
      if (isUrgent && isResponding && !context.isIdle() && !context.hasPendingMessages()) {
        isAborting = true;
        context.abort();
      }
      startTurn();
      tell({ event: "Accepted" });
    },
  };
}
