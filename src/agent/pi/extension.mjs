// Makes one Pi a member of a paneteam team. Pi calls this anew for each conversation, and after `/reload`.

import { existsSync } from "node:fs";

import { NO_RUNNER, reachRunner } from "../extension/runner.mjs";
import { followConversation } from "./conversation.mjs";
import { carryMail } from "./mail.mjs";
import { guardCalls } from "./permissions.mjs";
import { createPrompts } from "./prompts.mjs";
import { addTeamTools } from "./team_tools.mjs";

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Order, Runner, Settings } from "../extension/runner.mjs"
 */

const SOCKET_FLAG = "paneteam-socket";
/** Only a command may start a new conversation. */
const CLEAR_COMMAND = "paneteam-new";
/** Milliseconds. Pi has no event for a login. */
const LOGIN_INTERVAL = 1000;
const NO_LOGIN =
  "Pi has no model that it can use; log in with /login in its pane, or with `pi auth login PROVIDER` and restart it";
const NO_TOOLS = "Pi's flags turn off the team's tools; add `mcp__paneteam__*` to its --tools, or remove the flag";

/** @param {ExtensionAPI} pi */
export default function paneteam(pi) {
  pi.registerFlag(SOCKET_FLAG, { type: "string", description: "The socket of this member's runner" });
  // Pi asks about nothing by itself, so no call may run unless the guard is in place.
  let isGuarded = false;
  pi.on("tool_call", () => (isGuarded ? undefined : { block: true, reason: NO_RUNNER }));

  pi.on("session_start", async (_, context) => {
    const runner = await reachRunner(`${pi.getFlag(SOCKET_FLAG)}`);
    if (!runner?.settings) return;
    const obey = await join(pi, context, runner, runner.settings);
    isGuarded = true;
    void runner.serve(obey).then(() => (isGuarded = false));
  });

  pi.on("session_shutdown", ({ reason }) => {
    // Pi would go on without the guard. The runner writes this file again when it restarts Pi.
    if (reason !== "quit" && !existsSync(new URL(import.meta.url))) process.exit(1);
  });
}

/**
 * Sets up all that a member needs, and gives the function that obeys the runner's orders.
 * @param {ExtensionAPI} pi @param {ExtensionContext} context @param {Runner} runner @param {Settings} settings
 * @returns {Promise<(order: Order) => Promise<void>>}
 */
async function join(pi, context, runner, settings) {
  const { tell } = runner;
  const teamTools = await addTeamTools(pi, settings.paneteam);
  const prompts = createPrompts(pi, context, runner);
  const mail = carryMail(pi, context, runner);
  guardCalls(pi, runner, settings, teamTools, prompts.ask);
  followConversation(pi, context, runner, mail.isAborting);

  /** @type {string | undefined} Kept, so that the provider's cache of the prompt holds. */
  let briefing;
  pi.on("session_compact", () => void (briefing = undefined));
  pi.on("before_agent_start", async ({ systemPromptOptions }) => {
    briefing ??= await runner.ask({ about: "briefing" });
    if (briefing) systemPromptOptions.sections.paneteam = briefing;
  });

  pi.on("ui_prompt_start", ({ kind, title }) => {
    // Outside a turn, a component of another extension may be a panel that stays open.
    if (prompts.isShowingDialog() || (kind === "custom" && context.isIdle())) return;
    const about = title ? ` (${title.replace(/[\s\p{C}]+/gu, " ").slice(0, 120)})` : "";
    tell({ notice: "blocked", reason: `one of Pi's extensions shows a dialog${about}; answer it in the pane` });
  });
  pi.on("ui_prompt_end", () => tell({ notice: "blocked", reason: null }));

  /** @type {NodeJS.Timeout | undefined} */
  let nextLook;
  async function reportReady() {
    const hasTools = pi.getActiveTools().some((name) => teamTools.has(name));
    if (!hasTools) return tell({ notice: "blocked", reason: NO_TOOLS });
    if (await isLoggedIn(context)) return tell({ notice: "ready", clears: true });
    tell({ notice: "blocked", reason: NO_LOGIN });
    nextLook = setTimeout(() => reportReady().catch(() => {}), LOGIN_INTERVAL);
  }

  pi.registerCommand(CLEAR_COMMAND, {
    description: "Start a new conversation for the team's next task",
    async handler(_, commandContext) {
      if ((await commandContext.newSession()).cancelled) await reportReady();
    },
  });

  pi.on("session_shutdown", () => {
    clearTimeout(nextLook);
    runner.close();
  });

  // This event follows the start of every extension. Mail must not come before that.
  pi.on("resources_discover", () => void setImmediate(reportReady));

  return async (order) => {
    if (order.mail) {
      if (await isLoggedIn(context)) return mail.deliver(order.mail, order.urgent);
      await reportReady();
      throw new Error("it is logged out");
    }
    if (order.dialog) prompts.answer(order.dialog, order.denial ?? undefined);
    if (order.interrupt) context.abort();
    if (order.clear) pi.sendUserMessage(`/${CLEAR_COMMAND}`, { expandPromptTemplates: true });
  };
}

/** @param {ExtensionContext} context */
async function isLoggedIn({ model, modelRegistry }) {
  if (!model) return false;
  if (modelRegistry.hasConfiguredAuth(model)) return true;
  return Boolean(await modelRegistry.getProviderAuth(model.provider).catch(() => false));
}
