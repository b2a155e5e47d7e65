// @ts-check
// The part of iTerm2's scripting dictionary that the model has. It refuses everything else.
//
//   node dictionary.js iTerm2.sdef    checks that iTerm2's own dictionary has all of it

/** @typedef {"application" | "window" | "tab" | "session"} ClassName */
/**
 * A property's type starts with `=` if it can be set. A command has its parameters' types.
 * @typedef {object} Class
 * @property {Record<string, string>} properties
 * @property {ClassName} [element]
 * @property {Record<string, Record<string, string>>} commands
 */

/** @type {Record<ClassName, Class>} */
const CLASSES = {
  application: {
    properties: { frontmost: "boolean", version: "text", "current window": "window" },
    element: "window",
    commands: { "create window with default profile": { command: "text" } },
  },
  window: {
    properties: { "current tab": "tab", "current session": "session" },
    element: "tab",
    commands: { select: {}, "create tab with default profile": { command: "text" } },
  },
  tab: { properties: { "current session": "session" }, element: "session", commands: { select: {} } },
  session: {
    properties: { id: "text", tty: "text", contents: "text", name: "=text", columns: "=integer", rows: "=integer" },
    commands: {
      select: {},
      close: {},
      write: { text: "text", newline: "boolean" },
      "split vertically with default profile": { command: "text" },
      "split horizontally with default profile": { command: "text" },
    },
  },
};

/**
 * What `sdef`, the text of a dictionary, lacks of the above.
 * @param {string} sdef
 */
function lacks(sdef) {
  /** @type {(text: string, tag: string, name: string) => string} */
  const block = (text, tag, name) => text.match(new RegExp(`<${tag} name="${name}"[^]*?</${tag}>`))?.[0] ?? "";
  /** @type {(text: string, tag: string, name: string, type: string) => boolean} */
  const has = (text, tag, name, type) => {
    const found = text.match(new RegExp(`<${tag} name="${name}"[^>]*>`))?.[0] ?? "";
    return found.includes(`type="${type.replace("=", "")}"`) && !(type[0] === "=" && found.includes('access="r"'));
  };
  const missing = [];
  for (const [name, { properties, element, commands }] of Object.entries(CLASSES)) {
    const own = block(sdef, "class", name);
    if (element && !own.includes(`<element type="${element}"`)) missing.push(`${name}: ${element}s`);
    for (const [property, type] of Object.entries(properties)) {
      if (!has(own, "property", property, type)) missing.push(`${name}: ${property}`);
    }
    for (const [verb, parameters] of Object.entries(commands)) {
      const command = block(sdef, "command", verb);
      const responds = name === "application" || own.includes(`<responds-to command="${verb}"`);
      const takesAll = Object.entries(parameters).every(([key, type]) => has(command, "parameter", key, type));
      if (!command || !responds || !takesAll) missing.push(`${name}: ${verb}`);
    }
  }
  return missing;
}

if (require.main === module) {
  const missing = lacks(require("node:fs").readFileSync(process.argv[2], "utf8"));
  console.log(missing.length ? `The dictionary lacks:\n${missing.join("\n")}` : "The dictionary has all that the model has.");
  process.exitCode = missing.length ? 1 : 0;
}

module.exports = { CLASSES };
