// An extension's connection to its member's runner. The other end is `session.rs`.

import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {Record<string, any>} Data
 * @typedef {{ paneteam: string, title: string, session?: string, model?: string,
 *   toolTimeoutMs: number, limitsTools: boolean } & Data} Settings
 *
 * @typedef {object} Order It has one of `mail`, `dialog`, `interrupt` and `clear`.
 * @property {string} [mail] Give this to the model, and report `Accepted`.
 * @property {boolean} [urgent] The mail may abort a response.
 * @property {string} [dialog] Close the dialog of this key. With no `denial`, allow its call.
 * @property {string | null} [denial]
 * @property {true} [interrupt]
 * @property {true} [clear] Start a new conversation, and give the notice `ready` again even if that fails.
 *
 * @typedef {{ notice: "ready", clears: boolean }} Ready Mail may come. `clears` offers the order `clear`.
 * @typedef {{ notice: "blocked", reason: string | null }} Blocked Only a person can help, as by logging in.
 * @typedef {{ notice: "request", tokens: number }} Request The main conversation has sent this much input.
 * @typedef {{ notice: "commandEnded" }} CommandEnded
 * @typedef {{ event: string } & Data} AgentEvent One of those in `event.rs`.
 *
 * @typedef {{ about: "tool", tool: string, files: string[] } | { about: "command", command: string }
 *   | { about: "briefing" | "screen" }} Question
 * @typedef {NonNullable<Awaited<ReturnType<typeof reachRunner>>>} Runner
 */

/** What the model is told of any call while there is no runner. */
export const NO_RUNNER = "paneteam cannot check this call. Ask the user to restart you.";
/** How many times in a row a request may fail before a person is told. */
export const QUIET_RETRIES = 2;
/** The events of a turn's start. The runner's work on it would hold up the request to the model. */
const CAN_WAIT = ["Accepted", "Working", "Prompted", "Saved"];
/** Milliseconds. Those events wait for `flush` or any other line, and no longer than this. */
const LONGEST_WAIT = 100;

/**
 * Gives nothing if the runner cannot be reached. It gives no `settings` if this is another process than the
 * member's own agent.
 * @param {string} socket @param {number} pid The agent's process.
 */
export async function reachRunner(socket, pid = process.pid) {
  const stream = await open(socket);
  if (!stream) return;
  // An iterator keeps the lines that come while nobody is reading.
  const lines = createInterface({ input: stream }).on("error", () => {})[Symbol.asyncIterator]();
  /** @type {() => Promise<Data | undefined>} Nothing once the runner has hung up. */
  const nextLine = () => lines.next().then(({ value }) => value && JSON.parse(value), () => undefined);
  stream.write(`${pid}\n`);
  /** @type {Settings | undefined} */
  const settings = (await nextLine())?.settings;

  let waiting = "";
  const flush = () => {
    if (waiting) stream.write(waiting);
    waiting = "";
  };
  /** @param {Data} line */
  const write = (line) => {
    const canWait = CAN_WAIT.includes(line.event);
    if (canWait && !waiting) setTimeout(flush, LONGEST_WAIT);
    waiting += `${JSON.stringify(line)}\n`;
    if (!canWait) flush();
  };

  /** @type {Map<number, { resolve: (answer?: string) => void, reject: (error: Error) => void }>} */
  const asks = new Map();
  let lastAsk = 0;
  let isOpen = true;
  /** @type {(question: Question) => Promise<string | undefined>} It fails once the runner has hung up. */
  const ask = (question) =>
    new Promise((resolve, reject) => {
      if (!isOpen) return reject(new Error(NO_RUNNER));
      asks.set(++lastAsk, { resolve, reject });
      write({ ask: lastAsk, question });
    });

  return {
    settings,
    ask,
    flush,
    /** @type {(line: AgentEvent | Ready | Blocked | Request | CommandEnded) => void} */
    tell: write,

    /**
     * Gives the reason to refuse a call, if there is one. A shell command must be followed by `commandEnded`.
     * @param {string} tool @param {string[]} files Those that it changes. @param {string} [command]
     */
    async refusal(tool, files, command) {
      try {
        const objection = (files.length || settings?.limitsTools) && (await ask({ about: "tool", tool, files }));
        return objection || (command === undefined ? undefined : await ask({ about: "command", command }));
      } catch {
        return NO_RUNNER;
      }
    },

    /**
     * Obeys the orders one after another. Answers pass at once, since an order may be waiting for one.
     * @param {(order: Order) => Promise<unknown>} obey
     */
    async serve(obey) {
      /** @type {Promise<unknown>} */
      let queue = Promise.resolve();
      for (;;) {
        const line = await nextLine();
        if (!line) break;
        if (line.ask) {
          asks.get(line.ask)?.resolve(line.answer ?? undefined);
          asks.delete(line.ask);
        } else {
          queue = queue.then(() => obey(line)).catch((error) => write({ event: "Refused", error: error.message }));
        }
      }
      isOpen = false;
      for (const { reject } of asks.values()) reject(new Error(NO_RUNNER));
    },

    close() {
      flush();
      stream.end();
    },
  };
}

/** @param {string} patch Gives the files that a patch in OpenAI's format changes. */
export function patchedBy(patch) {
  return [...patch.matchAll(/^\s*\*\*\* (?:\w+ File|Move to):(.+)$/gm)].map((it) => it[1].trim());
}

/**
 * A runner whose socket has been removed makes it again in a moment.
 * @param {string} socket
 */
async function open(socket) {
  for (let tries = 0; tries < 50; tries++) {
    const stream = connect(socket).on("error", () => {});
    if (await once(stream, "connect").catch(() => false)) return stream;
    await sleep(100);
  }
}
