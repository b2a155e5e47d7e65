// Gives mail to Copilot, and confirms it once the session's file holds it.

import { closeSync, fstatSync, fsyncSync, openSync, readSync } from "node:fs";

/** @import { Runner, Session } from "./member.mjs" */

/** Milliseconds. Copilot writes an event a moment after it has announced it. */
const SAVE_DELAY = 100;
/** A crash can have kept no more than the latest prompts from their receipts. */
const LATEST_PROMPTS = 50;

export class Mail {
  /** Whether a response is being aborted for urgent mail, so that the turn goes on. */
  isMakingWay = false;
  /** @type {string[]} What Copilot has taken, and has not shown to the model. */
  #queued = [];
  /** @type {Set<string>} The events of the prompts that we have not found in the file. */
  #unsaved = new Set();
  #offset = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {Session} session @param {Runner} runner @param {string} transcript */
  constructor(session, runner, transcript) {
    this.session = session;
    this.runner = runner;
    this.transcript = transcript;
    // A prompt with no response gets no receipt, so that the runner sends it again.
    const events = this.#readNew();
    const answered = events.slice(0, events.findLastIndex((it) => it.type === "assistant.message") + 1);
    this.#confirm(answered.filter((it) => it.type === "user.message").slice(-LATEST_PROMPTS));
  }

  /** @param {string} prompt @param {boolean} abortsResponse */
  async send(prompt, abortsResponse) {
    try {
      if (abortsResponse) {
        this.isMakingWay = true;
        await this.session.rpc.interruptMainTurn({ flushQueued: true });
      }
      this.#queued.push(prompt);
      await this.session.send({ prompt, mode: "immediate" });
    } catch (error) {
      this.#unqueue(prompt);
      this.isMakingWay = false;
      throw error;
    }
    this.runner.tell({ event: "Accepted" });
  }

  /** @param {string} id The event that has shown this prompt to the model. @param {string} prompt */
  noteShown(id, prompt) {
    this.#unqueue(prompt);
    this.isMakingWay = false;
    this.#unsaved.add(id);
    this.#timer ??= setInterval(() => this.confirmSaved(), SAVE_DELAY);
  }

  confirmSaved() {
    if (this.#unsaved.size) this.#confirm(this.#readNew().filter((it) => this.#unsaved.delete(it.id)));
    if (this.#unsaved.size) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** An interrupt empties Copilot's queue. */
  async sendDroppedAgain() {
    const waiting = [...this.#queued];
    if (!waiting.length || (await this.session.rpc.metadata.isProcessing()).processing) return;
    for (const prompt of waiting) await this.session.send({ prompt, mode: "immediate" });
  }

  /** @param {string} shown */
  #unqueue(shown) {
    this.#queued = this.#queued.filter((prompt) => !shown.includes(prompt));
  }

  /** @param {{ data: { content: string } }[]} prompts */
  #confirm(prompts) {
    if (prompts.length) this.runner.tell({ event: "Saved", text: prompts.map((it) => it.data.content).join("\n") });
  }

  /** Gives the agent's own messages that the file has gained, once a power cut could not lose them. */
  #readNew() {
    let file;
    try {
      file = openSync(this.transcript, "r");
    } catch {
      return [];
    }
    try {
      const { size } = fstatSync(file);
      // A rewind makes the file shorter.
      if (size < this.#offset) this.#offset = 0;
      const bytes = Buffer.alloc(size - this.#offset);
      readSync(file, bytes, 0, bytes.length, this.#offset);
      fsyncSync(file);
      const end = bytes.lastIndexOf("\n") + 1;
      this.#offset += end;
      const lines = bytes.toString("utf8", 0, end).split("\n");
      return lines.filter((line) => /"type":"(user|assistant)\.message"/.test(line)).flatMap(parse).filter((it) => !it.agentId);
    } finally {
      closeSync(file);
    }
  }
}

/** @param {string} line A crash may have cut it short. */
function parse(line) {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
