// Makes one OpenCode 1 a member of a paneteam team. It talks to the member's runner in lines of JSON,
// and decides nothing itself. OpenCode calls every export as a plugin, so there is only one.

import { setTimeout as sleep } from "node:timers/promises";

import { NO_RUNNER, QUIET_RETRIES, reachRunner } from "../extension/runner.mjs";
import { context, editedBy, used, within } from "./shared.js";

/**
 * @typedef {import("./shared.js").Action} Action
 * @typedef {Record<string, Action | Record<string, Action>>} Rules
 * @typedef {import("../extension/runner.mjs").Order} Order
 * @typedef {import("./shared.js").Data} Data
 * @typedef {(request: { url: string, body?: Data }) => Promise<{ data?: any, error?: Data }>} Call
 */

/** These are parts of OpenCode's prompt and logo. Until one is drawn, it would miss the order to show a session. */
const DRAWN = /[┃▀]/;
/** OpenCode shows these outside a session, in a large pane and in a small one. */
const HOME = /Ask anything|▀▀▀▀ ▀▀▀▀/;
/** We limit the orders to show a session, since a conversation may quote the home screen's text. */
const MAX_SHOW_ORDERS = 16;

/**
 * @param {{ client: { _client: { get: Call, post: Call } } }} input
 * @param {{ socket: string, permissions: Record<string, Action> }} options
 */
export async function paneteam({ client: { _client: api } }, { socket, permissions }) {
  const modeAlone = { config: async (/** @type {Data} */ config) => applyMode(config, permissions) };
  const runner = await reachRunner(socket);
  if (!runner) return { ...modeAlone, "tool.execute.before": () => Promise.reject(new Error(NO_RUNNER)) };
  const { settings, tell, flush, ask } = runner;
  if (!settings) return modeAlone;

  /** @type {(url: string, body: Data) => Promise<any>} */
  const post = async (url, body) => dataOf(await api.post({ url, body }));

  /** @type {Map<string, string>} Prompts that the model has not been shown, by message. */
  const unseen = new Map();
  const [providerID, ...modelID] = settings.model?.split("/") ?? [];
  /** @type {Data} Mail keeps to the agent and the model that a person has last used. */
  let choice = providerID ? { model: { providerID, modelID: modelID.join("/") } } : {};
  /** @type {string | undefined} Kept, so that the provider's cache of the prompt holds. */
  let briefing;
  let session = "";
  /** The id of the latest response. */
  let response = "";
  /** The agent whose mode the runner knows. */
  let toldAgent = "";
  /** The size of the model's context. */
  let limit = 0;
  let wasRejected = false;
  let wasAborted = false;
  /** @type {Set<string>} The tool calls that have started, and have no result yet. */
  const openCalls = new Set();
  /** @type {Map<string, Data[]>} What each open dialog of questions asks. */
  const questions = new Map();

  /** @param {string} id */
  function enter(id) {
    [session, briefing] = [id, undefined];
    tell({ event: "Entered", id });
  }

  /** @type {(id: string) => Promise<Data | undefined>} Nothing if it has been deleted. */
  const find = async (id) => {
    const answer = await api.get({ url: `/session/${id}` });
    return answer.error?.name === "NotFoundError" ? undefined : dataOf(answer);
  };

  /** @param {string | undefined} id A new session is made if there is none of this id. */
  const open = async (id) => {
    const info = (id && (await find(id))) || (await post("/session", { title: settings.title }));
    choice.agent = info.agent;
    /** @type {Data[]} A crash may have come between a message and its receipt. */
    const last = (await api.get({ url: `/session/${info.id}/message?limit=50` })).data ?? [];
    const answered = last.slice(0, last.findLastIndex((it) => it.info.role === "assistant") + 1);
    const parts = answered.filter((it) => it.info.role === "user").flatMap((it) => it.parts);
    tell({ event: "Saved", text: textOf(parts) });
    enter(info.id);
  };

  const show = () => api.post({ url: "/tui/select-session", body: { sessionID: session } });

  /** @param {string} text */
  async function deliver(text) {
    const send = () => post(`/session/${session}/prompt_async`, { ...choice, parts: [{ type: "text", text }] });
    await send().catch(async (error) => {
      if (await find(session)) throw error;
      await open(undefined);
      await show();
      await send();
    });
    tell({ event: "Accepted" });
  }

  /** @type {(order: Order) => Promise<void>} */
  const obey = async (order) => {
    if (order.mail) await deliver(order.mail);
    if (order.interrupt) {
      // OpenCode reports no error if the turn is between two requests.
      wasAborted = true;
      await api.post({ url: `/session/${session}/abort` });
      wasAborted = false;
    }
    // This fails if a person has answered first.
    if (order.dialog) await api.post(replyTo(order.dialog, order.denial, questions.get(order.dialog)));
  };

  void runner.serve(obey);

  /** @param {string | undefined} id Opens this session, and waits until the pane shows it. */
  async function start(id) {
    const started = Date.now();
    const pause = () => sleep(Date.now() - started < 30_000 ? 200 : 2000);
    const screen = async () => (await ask({ about: "screen" })) ?? "";
    while (!DRAWN.test(await screen()) || !(await open(id).then(() => true, () => false))) await pause();
    for (let orders = 0; orders < MAX_SHOW_ORDERS; orders++) {
      await show().catch(() => {});
      // A pane that is slow to start listening must not use up the orders.
      await sleep(200 * (1 + orders));
      // The screen is blank for a moment between the home screen and a session.
      const shown = await screen();
      if (DRAWN.test(shown) && !HOME.test(shown)) break;
    }
    tell({ notice: "ready", clears: false });
  }
  start(settings.session).catch(() => {});

  /** @param {Data} message */
  function onResponse({ id, parentID, summary }) {
    if (id > response) [response, wasRejected] = [summary ? response : id, false];
    for (const [message, text] of unseen) {
      if (message > parentID) continue;
      unseen.delete(message);
      tell({ event: "Prompted", text });
      tell({ event: "Saved", text });
    }
  }

  /** @param {Data} part OpenCode sends a call again whenever it changes, even after its result. */
  function onToolCall({ id, sessionID, tool, state: { status, input, output, error } }) {
    if (status === "pending" || status === "running") return void openCalls.add(id);
    if (!openCalls.delete(id)) return;
    const subagent = sessionID === session ? "" : sessionID;
    tell({ event: "Called", subagent, tool, input: input ?? null, result: `${output ?? error}` });
  }

  /** @type {(type: string, it: Data) => void} */
  function onSessionEvent(type, { status, error, info, part }) {
    if (type === "message.updated" && info.role === "assistant") onResponse(info);
    if (type === "session.compacted") briefing = undefined;
    if (part?.type === "text" && part.messageID === response && part.time?.end) {
      tell({ event: "Said", text: part.text });
    }
    if (part?.type === "step-finish") tell(context(part.tokens, limit));
    if (status?.type === "busy") tell({ event: "Working" });
    if (status?.type === "idle") tell({ event: wasRejected || wasAborted ? "Interrupted" : "Ended" });
    if (status?.attempt > QUIET_RETRIES) tell({ event: "Retrying", error: status.message });
    if (type !== "session.error") return;
    const words = [error?.name, error?.data?.statusCode, error?.data?.message].filter(Boolean);
    const isEscape = error?.name === "MessageAbortedError";
    tell(isEscape ? { event: "Interrupted" } : { event: "Failed", error: words.join(": ") });
  }

  return {
    async dispose() {
      runner.close();
    },

    /** @param {Data} config */
    async config(config) {
      applyMode(config, permissions);
      const command = [settings.paneteam, "mcp"];
      config.mcp = { ...config.mcp, paneteam: { type: "local", command, timeout: settings.toolTimeoutMs } };
    },

    /** @param {{ event: { type: string, properties: Data } }} input */
    async event({ event: { type, properties: it } }) {
      if (it.sessionID === session) onSessionEvent(type, it);
      // The rest counts for subagents too.
      if (it.part?.type === "step-start") flush();
      if (it.part?.type === "step-finish") tell(used(it.part));
      if (it.part?.type === "tool") onToolCall(it.part);
      if (type === "file.edited") tell({ event: "Edited" });
      if (type === "permission.asked") {
        const input = { file_path: it.metadata?.filepath, patterns: it.patterns, ...it.metadata };
        tell({ event: "Asked", key: it.id, tool: it.permission, input, is_question: false });
      }
      if (type === "question.asked") {
        questions.set(it.id, it.questions);
        const input = { questions: it.questions };
        tell({ event: "Asked", key: it.id, tool: "question", input, is_question: true });
      }
      if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        wasRejected = it.reply === "reject" || type === "question.rejected";
        questions.delete(it.requestID);
        tell({ event: "Answered", key: it.requestID });
      }
    },

    /** @type {(input: Data, output: { message: Data, parts: Data[] }) => Promise<void>} */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (sessionID !== session) {
        if ((await api.get({ url: `/session/${sessionID}` })).data?.parentID) return;
        enter(sessionID);
      }
      const { variant, ...model } = message.model;
      choice = { agent: message.agent, model, variant };
      if (message.agent !== toldAgent) tell(within(message.agent));
      toldAgent = message.agent;
      if (textOf(parts)) unseen.set(message.id, textOf(parts));
    },

    /** @type {(input: Data, output: { system: string[] }) => Promise<void>} */
    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      if (sessionID !== session) return;
      limit = model.limit.context;
      briefing ??= await ask({ about: "briefing" });
      if (briefing) system.push(briefing);
    },

    /** @type {(input: { tool: string }, output: { args: Data }) => Promise<void>} */
    async "tool.execute.before"({ tool }, { args }) {
      const command = tool === "bash" ? `${args.command}` : undefined;
      const refusal = await runner.refusal(tool, editedBy(tool, args), command);
      if (refusal) throw new Error(refusal);
    },

    /** @type {(input: { tool: string }) => Promise<void>} */
    async "tool.execute.after"({ tool }) {
      if (tool === "bash") tell({ notice: "commandEnded" });
    },
  };
}

/**
 * The request that closes a dialog. With the denial's text the turn goes on, as it does in the other agents.
 * @type {(id: string, denial?: string | null, questions?: Data[]) => Parameters<Call>[0]}
 */
function replyTo(id, denial, questions) {
  if (!questions) {
    const body = denial ? { reply: "reject", message: denial } : { reply: "once" };
    return { url: `/permission/${id}/reply`, body };
  }
  // The question on leaving plan mode allows no text, and takes anything but "No" for a yes.
  if (questions.some((it) => it.custom === false)) return { url: `/question/${id}/reject` };
  return { url: `/question/${id}/reply`, body: { answers: questions.map(() => [denial]) } };
}

/** @type {(config: Data, permissions: Record<string, Action>) => void} */
function applyMode(config, { mcp, ...mode }) {
  for (const server of mcp ? Object.keys(config.mcp ?? {}) : []) {
    mode[`${server.replace(/[^\w-]/g, "_")}_*`] = mcp;
  }
  config.permission = withMode(config.permission, mode, true);
  for (const agent of Object.values(config.agent ?? {})) {
    agent.permission &&= withMode(agent.permission, mode, false);
  }
}

/** @type {(answer: Awaited<ReturnType<Call>>) => any} The client returns its errors. */
function dataOf({ data, error }) {
  if (error) throw new Error(error.data?.message ?? JSON.stringify(error));
  return data;
}

/** @param {Data[]} parts */
function textOf(parts) {
  return parts.map((part) => (part.type === "text" && !part.synthetic ? part.text : "")).join("");
}

/**
 * The user's rules under a permission mode. The last rule that matches wins. The mode stands in for
 * each blanket `allow` or `ask`; a `deny`, and a rule for certain commands or paths, stays.
 * @type {(own: Rules | Action | undefined, mode: Record<string, Action>, isBase: boolean) => Rules}
 */
function withMode(own, mode, isBase) {
  /** @type {Rules} */
  const rules = isBase ? { ...mode } : {};
  // That is OpenCode's own default, and as a rule it would let its Plan agent edit too.
  if (rules.edit === "allow") delete rules.edit;
  /** @type {(name: string, rule: Rules[string]) => void} */
  const append = (name, rule) => {
    delete rules[name];
    rules[name] = rule;
  };
  for (const [name, rule] of Object.entries(typeof own === "string" ? { "*": own } : (own ?? {}))) {
    const covers = new RegExp(`^${name.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
    const covered = Object.keys(mode).filter((tool) => covers.test(tool));
    const merged = covered.map((tool) => merge(rules[tool], rule, mode[tool]));
    append(name, rule);
    covered.forEach((tool, at) => append(tool, merged[at]));
  }
  // No rule for certain paths lets a plan be carried out.
  if (mode.edit === "deny") append("edit", "deny");
  append("paneteam_*", "allow");
  return rules;
}

/**
 * One tool's rule after the user's `later` one, in a mode that has `action` for that tool.
 * @type {(earlier: Rules[string] | undefined, later: Rules[string], action: Action) => Rules[string]}
 */
function merge(earlier, later, action) {
  /** @type {(rule: Rules[string] | undefined) => Record<string, Action>} */
  const patterns = (rule) => (typeof rule === "string" ? { "*": rule } : (rule ?? {}));
  let merged = { ...patterns(earlier) };
  for (const [pattern, own] of Object.entries(patterns(later))) {
    delete merged[pattern];
    if (pattern === "*") merged = { "*": own === "deny" ? own : action };
    else merged[pattern] = own;
  }
  // Some tools take no patterns.
  return Object.keys(merged).join() === "*" ? merged["*"] : merged;
}
