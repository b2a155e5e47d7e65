// Gives Pi the tools of `paneteam mcp`. Pi's own MCP client is not used, since users often replace it or turn it off.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/**
 * @import { ExtensionAPI } from "@earendil-works/pi-coding-agent"
 * @import { Data } from "../extension/runner.mjs"
 */

const PREFIX = "mcp__paneteam__";
const GREETING = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "pi", version: "1" } };

/**
 * Returns the tools' names. A call has no time limit, since it lasts as long as the gates that it runs.
 * @param {ExtensionAPI} pi @param {string} paneteam
 */
export async function addTeamTools(pi, paneteam) {
  let server = startServer(paneteam);
  pi.on("session_shutdown", () => server.stop());
  /** @type {Data[]} */
  const tools = (await server.request("tools/list", {})).tools;
  for (const { name, description, inputSchema } of tools) {
    pi.registerTool({
      name: PREFIX + name,
      label: name,
      description,
      parameters: inputSchema,
      async execute(_, input, signal) {
        if (server.hasEnded()) server = startServer(paneteam);
        const { content, isError } = await server.request("tools/call", { name, arguments: input }, signal);
        if (isError) throw new Error(content[0]?.text);
        return { content, details: undefined };
      },
    });
  }
  return new Set(tools.map(({ name }) => PREFIX + name));
}

/** @param {string} paneteam */
function startServer(paneteam) {
  const child = spawn(paneteam, ["mcp"], { stdio: ["pipe", "pipe", "ignore"] });
  /** @type {Map<number, (reply: Data) => void>} */
  const awaited = new Map();
  let lastId = 0;
  let hasEnded = false;
  const onEnd = () => {
    hasEnded = true;
    for (const settle of awaited.values()) settle({ error: { message: "`paneteam mcp` has ended." } });
  };
  child.on("error", onEnd).on("close", onEnd).stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (line) => {
    const reply = JSON.parse(line);
    if (!reply.method) awaited.get(reply.id)?.(reply);
  });

  /** @param {Data} message */
  const send = (message) => {
    // The server cannot read half of a surrogate pair, and would never reply.
    const mend = (/** @type {string} */ _, /** @type {unknown} */ it) => (typeof it === "string" ? it.toWellFormed() : it);
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message }, mend)}\n`);
  };

  /** @type {(method: string, params: Data, signal?: AbortSignal) => Promise<Data>} */
  async function request(method, params, signal) {
    signal?.throwIfAborted();
    const id = ++lastId;
    /** @type {PromiseWithResolvers<Data>} */
    const { promise, resolve } = Promise.withResolvers();
    const abandon = () => resolve({ error: { message: "The call was interrupted, and may still take effect." } });
    awaited.set(id, resolve);
    signal?.addEventListener("abort", abandon);
    send({ id, method, params });
    const { result, error } = await promise;
    awaited.delete(id);
    signal?.removeEventListener("abort", abandon);
    if (error) throw new Error(error.message);
    return result;
  }

  const greeted = request("initialize", GREETING).then(() => send({ method: "notifications/initialized" }));
  return {
    /** @type {typeof request} */
    request: (...call) => greeted.then(() => request(...call)),
    hasEnded: () => hasEnded,
    stop: () => void child.stdin.end(),
  };
}
