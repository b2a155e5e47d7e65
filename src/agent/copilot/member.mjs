// Makes one Copilot CLI a member of a paneteam team. Copilot runs this in a process of its own, and
// starts another for each new conversation.

import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { joinSession } from "@github/copilot-sdk/extension";

import { reachRunner } from "../extension/runner.mjs";
import { commandOf, editedBy } from "./calls.mjs";
import { Dialogs } from "./dialogs.mjs";
import { Mail } from "./mail.mjs";
import { Turns } from "./turns.mjs";

/**
 * @typedef {import("@github/copilot-sdk").CopilotSession} Session
 * @typedef {import("@github/copilot-sdk").SessionEvent} SessionEvent
 * @typedef {import("../extension/runner.mjs").Runner} Runner
 * @typedef {{ session: string, mode: string | null, mayAllowAll: boolean, loggedOut: string }} Start
 */

/** With these the model could stop this extension, or run code of its own without a prompt. */
const EXTENSION_TOOLS = ["extensions_manage", "extensions_reload"];
/** Milliseconds. Copilot finds a saved login only after its start, so we wait before we call a person. */
const LOGIN_TIMEOUT = 10_000;

/**
 * @param {string} socket @param {string} pidFile Until this names a live process, a hook refuses every call.
 * @param {string} briefingFile See `late-briefing.sh`.
 */
export async function join(socket, pidFile, briefingFile) {
  // After `/restart`, our parent is a child of the process that was started.
  const runner = await reachRunner(socket, Number(process.env.COPILOT_LOADER_PID ?? process.ppid));
  if (!runner?.settings) process.exit(1);
  /** @type {Start} */
  const start = runner.settings.start;

  /** @type {PromiseWithResolvers<(order: import("../extension/runner.mjs").Order) => Promise<void>>} */
  const obey = Promise.withResolvers();
  void runner.serve(async (order) => (await obey.promise)(order));

  const briefing = async () => (await runner.ask({ about: "briefing" })) ?? "";
  /** @type {(text: string) => Promise<string>} Copilot keeps the result, and does not ask for each request. */
  const addBriefing = async (text) => `${text}\n\n${await briefing()}`;
  const lateBriefing = await briefing();
  const session = await joinSession({
    systemMessage: { mode: "customize", sections: { last_instructions: { action: addBriefing } } },
    // Only an extension that has this handler may answer a prompt. With no result, the pane asks.
    onPermissionRequest: () =>
      start.mode === "dontAsk" ? { kind: "reject", feedback: "Your permission mode does not allow this." } : { kind: "no-result" },
    // Any hook here delays each prompt. One in `hooks.json` would not, but a project's settings can turn those off.
    hooks: {
      async onPreToolUse({ toolName: tool, toolArgs: input }) {
        const reason = EXTENSION_TOOLS.includes(tool)
          ? "A member of a team cannot change its extensions."
          : await runner.refusal(tool, editedBy(tool, input), commandOf(tool, input));
        if (reason) return { permissionDecision: "deny", permissionDecisionReason: reason };
      },
      onPostToolUse: ({ toolName }) => (toolName === "ask_user" ? { additionalContext: dialogs.takeDenial() } : undefined),
    },
  });

  writeFileSync(briefingFile, `${session.sessionId}\n${JSON.stringify({ additionalContext: lateBriefing })}\n`);

  const transcript = `${session.workspacePath}/events.jsonl`;
  runner.tell({ event: "Entered", id: session.sessionId, transcript });
  const mail = new Mail(session, runner, transcript);
  const turns = new Turns(session, runner, mail);
  const dialogs = new Dialogs(session, runner, turns.calls, start.mode !== "dontAsk");
  /** @type {Promise<unknown>} Some events make us ask Copilot, and no later one may pass them. */
  let events = Promise.resolve();
  session.on((event) => {
    // An organisation's default may come after our first check. Only a person can choose `allow-all`.
    if (event.type === "session.permissions_changed") enforceMode(session, { ...start, mayAllowAll: true }).catch(console.error);
    events = events.then(() => turns.follow(event)).then(() => dialogs.follow(event)).catch(console.error);
  });

  const tellReady = () => runner.tell({ notice: "ready", clears: true });
  await awaitLogin(session, () => {
    tellReady();
    runner.tell({ notice: "blocked", reason: start.loggedOut });
  });
  if (session.sessionId === start.session) await enforceMode(session, start);
  await turns.reportMode();
  writeFileSync(pidFile, `${process.pid}\n`);

  obey.resolve(async (order) => {
    if (order.mail) await mail.send(order.mail, Boolean(order.urgent) && turns.awaitsResponse);
    if (order.dialog) await dialogs.close(order.dialog, order.denial);
    if (order.interrupt) await session.abort();
    if (order.clear) await session.rpc.commands.enqueue({ command: "/clear" }).catch(tellReady);
  });
  tellReady();
}

/**
 * No flag overrides the user's default, or what a resumed session was allowed before.
 * @param {Session} session @param {Start} start
 */
async function enforceMode({ rpc: { permissions } }, start) {
  const { mode } = await permissions.getMode();
  const isTooLoose = mode === "allow-all" ? !start.mayAllowAll : mode === "assisted" && start.mode !== null;
  if (isTooLoose && !(await permissions.setMode({ mode: "manual" })).success) process.exit(1);
}

/**
 * Without a login, Copilot takes a prompt and then does nothing.
 * @param {Session} session @param {() => void} callPerson
 */
async function awaitLogin({ rpc }, callPerson) {
  // The list needs no login if the user has a provider of their own. Without a login, it fails.
  const hasModel = async () =>
    (await rpc.gitHubAuth.getStatus()).isAuthenticated || rpc.model.list().then(() => true, () => false);
  const timer = setTimeout(callPerson, LOGIN_TIMEOUT);
  while (!(await hasModel())) await sleep(1000);
  clearTimeout(timer);
}
