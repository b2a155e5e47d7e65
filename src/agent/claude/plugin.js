// Carries out the runner's orders inside Claude Code, for what no hook or socket can do. Neither
// order types anything, so a person's draft stays. The other end is `plugin.rs`.

/**
 * @typedef {{ prompt: string } | { clear: true }} Order
 * @typedef {{ tool?: string }} Event
 *
 * @typedef {object} Api The part of Claude Code's API for plugins that we use.
 * @property {{ spawn(request: { argv: string[], input: string }): AsyncIterable<{ stream: string, text: string }> }} process
 * @property {{ submit(args: { text: string, asUser: true }): Promise<{ drop?: string }> }} prompt
 * @property {{ run(args: { command: string }): Promise<unknown> }} command
 */

/**
 * The runner fills in the command that prints the next order, and the tools to put behind ToolSearch.
 * @type {{ takeOrder: string[], deferred: string[] }}
 */
const SETTINGS = { takeOrder: [], deferred: [] };

/** @param {(name: string, hook: ($: Api, event: Event, next: (event: Event) => Promise<object>) => unknown) => void} on */
export function register(on) {
  on("tool.describe", async (_, event, next) => {
    const described = await next(event);
    return SETTINGS.deferred.includes(event.tool ?? "") ? { ...described, isDeferred: true } : described;
  });
  on("session.start", async ($, event, next) => {
    const started = await next(event);
    void (async () => {
      let input = "";
      for (;;) {
        let printed = "";
        for await (const { stream, text } of $.process.spawn({ argv: SETTINGS.takeOrder, input })) {
          if (stream === "stdout") printed += text;
        }
        // The runner has gone.
        if (!printed) return;
        /** @type {Order} */
        const order = JSON.parse(printed);
        input = "";
        if ("clear" in order) {
          await $.command.run({ command: "clear" }).catch(() => {});
        } else {
          // After Esc, Claude Code drops a plugin's prompts until a person has typed one.
          const result = await $.prompt.submit({ text: order.prompt, asUser: true }).catch(() => ({ drop: "" }));
          if (result.drop !== undefined) input = "dropped";
        }
      }
    })();
    return started;
  });
}
