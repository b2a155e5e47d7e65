// The part of our plugin that runs in the interface of OpenCode 2. It shows the member's session.

import { setTimeout as sleep } from "node:timers/promises";

import { CHANNEL, MAIL } from "./channel.js";

/** @type {import("@opencode/plugin/tui").Plugin.Definition} */
export default {
  id: "paneteam",
  setup({ client, data, renderer, ui }) {
    const server = client.rpc(CHANNEL);
    const here = { location: { directory: process.cwd() } };
    let isLoaded = true;

    async function show() {
      // The sessions of version 1 are not found until OpenCode has converted them.
      while (/required|running/.test((await client.migration.v1.status()).status)) await sleep(100);
      const { sessionID } = /** @type {{ sessionID: string }} */ (await server.session({}, here));
      await dropOldMail(sessionID);
      await data.session.sync(sessionID);
      await navigate(sessionID);
      await server.shown({}, here);
    }

    /** @param {string} sessionID The runner sends again what a crash has left in the inbox. */
    async function dropOldMail(sessionID) {
      for (const item of await client.session.inbox.list({ sessionID })) {
        const isMail = item.type === "user" && item.payload.metadata?.paneteam === MAIL.paneteam;
        if (isMail && item.time.created < performance.timeOrigin) {
          await client.session.inbox.cancel({ sessionID, inboxID: item.id });
        }
      }
    }

    /** @param {string} sessionID OpenCode would leave a person's draft behind with the last session. */
    async function navigate(sessionID) {
      const draft = renderer.currentFocusedEditor?.plainText;
      ui.router.navigate({ type: "session", sessionID });
      if (!draft) return;
      for (let tries = 0; tries < 20; tries++) {
        await sleep(50);
        if (renderer.currentFocusedEditor?.plainText === "") return renderer.currentFocusedEditor.insertText(draft);
      }
    }

    let showing = Promise.resolve();
    const showAgain = () => {
      showing = showing.then(async () => {
        while (isLoaded && !(await show().then(() => true, () => false))) await sleep(500);
      });
    };
    const stops = [
      server.events.on("changed", showAgain),
      server.events.on("dismiss", (event) => {
        // This fails if a person has answered first.
        client.session.form.cancel(/** @type {any} */ (event.data)).catch(() => {});
      }),
    ];
    showAgain();
    return () => {
      isLoaded = false;
      for (const stop of stops) stop();
    };
  },
};
