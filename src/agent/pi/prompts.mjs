// Permission prompts, which a person answers in the pane or from outside.
//
// A prompt never takes the keyboard. Its dialog opens at a key that is no part of any text, so typing cannot answer it.

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Data, Runner } from "../extension/runner.mjs"
 * @typedef {{ tool: string, input: Data }} Call
 * @typedef {(id: string, call: Call, signal?: AbortSignal) => Promise<string | undefined>} Ask Gives the denial, if any.
 */

const KEY = "f2";
const DENIED = "The user has denied this call.";
const WITHDRAWN = "The call was interrupted before the user had answered its prompt.";

/** @param {ExtensionAPI} pi @param {ExtensionContext} context @param {Runner} runner */
export function createPrompts(pi, { ui }, { tell }) {
  /** @type {Map<string, { id: string, call: Call, closed: AbortController, resolve: (denial?: string) => void }>} */
  const open = new Map();
  let isShowingDialog = false;

  function showFirst() {
    const [first] = open.values();
    const line = first && `${KEY.toUpperCase()} to answer: ${describe(first.call).replaceAll("\n", " ").slice(0, 100)}`;
    ui.setWidget("paneteam", first && [ui.theme.fg("warning", line)], { placement: "belowEditor" });
    // A low pane has no room for the widget.
    ui.setWorkingMessage(first && `Needs permission: press ${KEY.toUpperCase()}`);
  }

  /** @param {string} key @param {string} [denial] */
  function answer(key, denial) {
    const prompt = open.get(key);
    if (!prompt) return;
    open.delete(key);
    prompt.closed.abort();
    prompt.resolve(denial);
    tell({ event: "Answered", key });
    showFirst();
  }

  /** @type {Ask} */
  function ask(id, call, signal) {
    if (signal?.aborted) return Promise.resolve(WITHDRAWN);
    // A model may use an id twice, and a late answer must not reach the second call.
    const [key, closed] = [crypto.randomUUID(), new AbortController()];
    signal?.addEventListener("abort", () => answer(key, WITHDRAWN), { signal: closed.signal });
    return new Promise((resolve) => {
      open.set(key, { id, call, closed, resolve });
      tell({ event: "Asked", key, ...call, is_question: false });
      showFirst();
    });
  }

  pi.registerShortcut(KEY, {
    description: "Answer the member's permission prompt",
    async handler() {
      const [first] = open;
      if (!first || isShowingDialog) return;
      const [key, { call, closed }] = first;
      isShowingDialog = true;
      const isAllowed = await showDialog(ui, describe(call), closed.signal);
      isShowingDialog = false;
      if (isAllowed !== undefined) answer(key, isAllowed ? undefined : DENIED);
    },
  });

  // A script may end before its calls do. Their ids start with its own.
  pi.on("tool_execution_end", ({ toolCallId }) => {
    for (const [key, { id }] of open) if (id.startsWith(`${toolCallId}/`)) answer(key, WITHDRAWN);
  });

  return { ask, answer, isShowingDialog: () => isShowingDialog };
}

/**
 * Gives nothing if it is closed with no answer. Pi's own selector does not show its choices in a low pane.
 * @type {(ui: ExtensionContext["ui"], text: string, closed: AbortSignal) => Promise<boolean | undefined>}
 */
function showDialog(ui, text, closed) {
  /** @type {Parameters<typeof ui.custom<boolean | undefined>>[0]} */
  const create = (tui, theme, keys, done) => {
    closed.addEventListener("abort", () => done(undefined));
    let top = 0;
    return {
      invalidate() {},
      render(width) {
        // A character outside ASCII may take two columns.
        const columns = /[^\n -~]/.test(text) ? Math.ceil(width / 2) : width;
        const lines = text.match(new RegExp(`.{1,${columns}}`, "gu")) ?? [];
        const height = Math.max(1, tui.terminal.rows - 2);
        top = Math.max(0, Math.min(top, lines.length - height));
        const title = lines.length > top + height ? "Allow this call? Down shows more" : "Allow this call?";
        const [head, foot] = [title, "Enter allows, n denies, Esc closes"].map((it) => theme.fg("warning", it));
        return [head, ...lines.slice(top, top + height), foot];
      },
      handleInput(key) {
        if (keys.matches(key, "tui.select.confirm")) done(true);
        if (key === "n") done(false);
        if (keys.matches(key, "tui.select.cancel")) done(undefined);
        if (keys.matches(key, "tui.select.down")) top++;
        if (keys.matches(key, "tui.select.up")) top--;
        tui.requestRender();
      },
    };
  };
  return ui.custom(create, { overlay: true, overlayOptions: { width: "100%", anchor: "bottom-left" } });
}

/** @param {Call} call Control characters are spelt out, since they could hide a part of it. */
function describe({ tool, input }) {
  const subject = { Bash: input.command, Read: input.file_path, Write: input.file_path, Edit: input.file_path }[tool];
  const text = `${tool} ${subject ?? JSON.stringify(input)}`;
  return text.replace(/[^\n\P{C}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}
