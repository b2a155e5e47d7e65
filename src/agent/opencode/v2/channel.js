// How our plugin in OpenCode's server and the one in its interface reach each other.

const OBJECT = /** @type {const} */ ({ type: "object" });

export const CHANNEL = {
  id: "paneteam",
  methods: {
    /** Gives the `sessionID` to show, and opens that session if need be. */
    session: { input: OBJECT, output: OBJECT },
    /** Says that the pane shows the session. */
    shown: { input: OBJECT, output: OBJECT },
  },
  events: {
    /** The interface is to ask for the session again. */
    changed: { schema: OBJECT },
    /** The interface is to cancel this form, which a server's plugin cannot do. */
    dismiss: { schema: OBJECT },
  },
};

/** Marks our mail among the prompts in a session's inbox. */
export const MAIL = { paneteam: "mail" };
