// Makes one OpenCode 2 a member of a paneteam team. This part runs in the member's own server, and holds the
// connection to the runner.

import { setTimeout as sleep } from "node:timers/promises";

import { NO_RUNNER, reachRunner } from "../../extension/runner.mjs";
import { editedBy } from "../shared.js";
import { CHANNEL, MAIL } from "./channel.js";
import { skipClaims } from "./claims.js";
import { follow } from "./events.js";
import { enforce, withSessionRules } from "./permissions.js";

/**
 * @typedef {import("@opencode/plugin").Plugin.Context} OpenCode
 * @typedef {import("../../extension/runner.mjs").Runner} Runner
 * @typedef {import("../../extension/runner.mjs").Settings} Settings
 * @typedef {import("../shared.js").Data} Data
 */

/** Milliseconds. After an hour with no event of a session, OpenCode stops the turn and unloads its plugins. */
const KEEP_ALIVE = 600_000;
const ELSEWHERE = "A member of a team works only in its own folder.";
/** These run commands or remove files where no role, territory or snapshot would apply. */
const UNCHECKED_TOOLS = ["opencode_schedule_create", "opencode_worktree_create", "opencode_worktree_remove"];
/** See `invocation.rs`. */
const SAVED_SUFFIX = "_BEFORE_PANETEAM";

/** @type {import("@opencode/plugin").Plugin.Plugin} */
export default {
  id: "paneteam",
  async setup(opencode) {
    const { socket, permissions: mode } = opencode.options;
    skipClaims();
    await enforce(opencode, mode);
    await opencode.shell.hook("create.before", ({ env }) => restoreVariables(env));
    // A server loads its plugins once for each folder in which it opens a session.
    const isHome = opencode.location.directory === process.cwd();
    const runner = isHome ? await reachRunner(socket) : undefined;

    await opencode.tool.hook("execute.before", async ({ tool, input, sessionID, agent, messageID, id }) => {
      if (!isHome || tool === "opencode_session_move") throw new Error(ELSEWHERE);
      if (UNCHECKED_TOOLS.includes(tool)) throw new Error(`A member of a team cannot use ${tool}.`);
      const args = /** @type {Data} */ (input ?? {});
      const command = tool === "shell" ? `${args.command}` : undefined;
      const refusal = runner?.settings ? await runner.refusal(tool, editedBy(tool, args), command) : NO_RUNNER;
      if (refusal) throw new Error(refusal);
      // A script can reach the web, and OpenCode does not ask about that.
      if (tool === "execute" && mode.mcp && mode.mcp !== "allow") {
        const source = /** @type {const} */ ({ type: "tool", messageID, id });
        await opencode.permission.assert({ sessionID, agent, source, action: tool, resources: ["*"], metadata: { input } });
      }
    });
    return runner?.settings && (await join(opencode, runner, runner.settings));
  },
};

/** @type {(opencode: OpenCode, runner: Runner, settings: Settings) => Promise<() => void>} */
async function join(opencode, runner, settings) {
  const { tell, ask } = runner;
  const state = follow(opencode, runner);
  const unloaded = new AbortController();
  /** @type {string | undefined} Kept, so that the provider's cache of the prompt holds. */
  let briefing;
  /** @type {Promise<void> | undefined} */
  let opening;

  /** @type {(sessionID: string) => Promise<Data | undefined>} Nothing if it has been deleted. */
  const find = (sessionID) =>
    opencode.session.get({ sessionID }).catch((error) => {
      if (error?._tag !== "Session.NotFoundError") throw error;
      return undefined;
    });

  /** @param {Data} info */
  async function enter({ id, permissions }) {
    await opencode.session.update({ sessionID: id, permissions: withSessionRules(permissions) });
    [state.session, briefing] = [id, undefined];
    tell({ event: "Entered", id });
  }

  /** Opens a new session, with the agent and the model of the last. */
  async function create() {
    const last = state.session ? await find(state.session) : undefined;
    const choice = { agent: last?.agent, model: last?.model ?? modelOf(settings.model) };
    await enter(await opencode.session.create({ title: settings.title, ...choice }));
  }

  async function resume() {
    const info = settings.session ? await find(settings.session) : undefined;
    if (info?.location.directory !== opencode.location.directory) return create();
    const [sessionID, model] = [info.id, modelOf(settings.model)];
    if (model) await opencode.session.switchModel({ sessionID, model });
    // A crash may have come between a message and its receipt.
    const messages = await opencode.session.context({ sessionID });
    const answered = messages.slice(0, messages.findLastIndex((it) => it.type === "assistant") + 1);
    const prompts = answered.filter((it) => it.type === "user");
    tell({ event: "Saved", text: prompts.slice(-50).map((it) => it.text).join("\n") });
    await enter(info);
  }

  const channel = await opencode.rpc.register(CHANNEL, {
    async session() {
      if (!state.session) await (opening ??= resume().finally(() => (opening = undefined)));
      return { sessionID: state.session };
    },
    async shown() {
      const hasTools = async () => (await opencode.tool.list()).some((tool) => tool.id.startsWith("paneteam_"));
      while (!(await hasTools())) await sleep(50, undefined, unloaded);
      tell({ notice: "ready", clears: true });
      return {};
    },
  });
  const show = () => channel.events.emit("changed", {});

  /** @type {(text: string, isUrgent?: boolean) => Promise<void>} */
  async function deliver(text, isUrgent) {
    const send = () => opencode.session.prompt({ sessionID: state.session, text, metadata: MAIL, delivery: "steer" });
    const aborts = isUrgent && state.isResponding;
    await send().catch(async (error) => {
      if (await find(state.session)) throw error;
      await create().finally(show);
      await send();
    });
    tell({ event: "Accepted" });
    if (!aborts || !state.isResponding) return;
    state.isRedirected = true;
    await interrupt();
  }

  /** Mail that waits in the inbox starts another turn, and would otherwise stay there unread. */
  const interrupt = () => opencode.session.interrupt({ sessionID: state.session, resume: true });

  /** @type {(id: string, message?: string) => Promise<void>} With a message, the turn goes on after a denial. */
  async function answer(id, message) {
    const { sessionID, isForm } = state.dialogs.get(id) ?? {};
    if (!sessionID) return;
    if (isForm) return channel.events.emit("dismiss", { sessionID, formID: id, message });
    const decision = message ? "reject" : "once";
    // This fails if a person has answered first.
    await opencode.permission.reply({ sessionID, requestID: id, decision, message }).catch(() => {});
  }

  void runner.serve(async (order) => {
    if (order.mail) await deliver(order.mail, order.urgent);
    if (order.interrupt) await interrupt();
    if (order.dialog) await answer(order.dialog, order.denial ?? undefined);
    if (order.clear) await create().finally(show);
  });

  void (async () => {
    for await (const { type, data } of opencode.event.subscribe({ signal: unloaded.signal })) {
      if (type === "session.compaction.ended") briefing = undefined;
      await state.onEvent(type, data).catch(() => {});
    }
  })().catch(() => {});

  await opencode.mcp.transform((servers) => {
    const [command, timeout] = [[settings.paneteam, "mcp"], { execution: settings.toolTimeoutMs }];
    servers.set("paneteam", { type: "local", command, timeout, codemode: false });
  });
  await opencode.session.hook("prompt", async ({ sessionID }) => {
    if (sessionID === state.session) return;
    const info = await opencode.session.get({ sessionID });
    if (!info.parentID) await enter(info);
  });
  await opencode.session.hook("context", async ({ sessionID, system }) => {
    if (sessionID !== state.session) return;
    state.isResponding = true;
    briefing ??= await ask({ about: "briefing" });
    if (briefing) system.push({ type: "text", text: briefing });
  });

  const keepAlive = setInterval(async () => {
    const info = await find(state.session).catch(() => {});
    if (info) await opencode.session.update({ sessionID: info.id, metadata: info.metadata ?? {} }).catch(() => {});
  }, KEEP_ALIVE);
  // The interface is already running if the server has loaded its plugins again.
  await show();
  return () => {
    clearInterval(keepAlive);
    unloaded.abort();
    runner.close();
  };
}

/** @param {string | undefined} name As `provider/model` or `provider/model#variant`. */
function modelOf(name) {
  const [, providerID, id, variant] = name?.match(/^([^/]+)\/([^#]+)(?:#(.+))?$/) ?? [];
  return id ? { providerID, id, ...(variant && { variant }) } : undefined;
}

/**
 * An OpenCode that is run from the member's shell may start the background service, which must not get our plugin.
 * @param {Record<string, string | undefined>} env
 */
function restoreVariables(env) {
  for (const saved of Object.keys(env).filter((name) => name.startsWith("OPENCODE_") && name.endsWith(SAVED_SUFFIX))) {
    env[saved.slice(0, -SAVED_SUFFIX.length)] = env[saved]?.slice(1) || undefined;
    delete env[saved];
  }
}
