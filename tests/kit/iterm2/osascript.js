// @ts-check
// Stands in for `osascript -l JavaScript -e PROGRAM ARGUMENT...`. It runs the program as it is, with
// nothing in scope but `Application`, whose objects behave as JavaScript for Automation's do: each is
// a reference, which is looked up anew at every use.
//
// In the folder ITERM2_MODEL, `calls` gets a line for each run. The files `denied` and `missing` make
// it a Mac that has refused its consent, and one with no iTerm2.

const fs = require("node:fs");
const vm = require("node:vm");
const { CLASSES } = require("./dictionary.js");
const { FOLDER, Failure, app, isRunning, launch } = require("./model.js");

/** @typedef {import("./model.js").Reference} Reference */

/** @param {string} name */
const spelt = (name) => name.replace(/ (.)/g, (_, letter) => letter.toUpperCase());

/** @type {(type: string | undefined, value: unknown) => boolean} */
const isOfType = (type, value) =>
  type === "integer" ? Number.isInteger(value) : typeof value === (type === "text" ? "string" : type);

/**
 * Sends an Apple event, which starts iTerm2 if it is not running.
 * @param {Reference} reference
 */
function resolve(reference) {
  if (fs.existsSync(`${FOLDER}/denied`)) throw new Failure(-1743, "An error occurred.");
  launch();
  const found = reference.find();
  if (!found) throw new Failure(-1728, "Can't get object.");
  return found;
}

/** @type {(value: any) => unknown} */
const exposed = (value) => (value?.find && value.kind ? specifier(value) : value ?? null);

/**
 * @param {Reference} reference
 * @param {Record<string, unknown>} builtIn what every application has, whatever its dictionary
 * @returns {object}
 */
function specifier(reference, builtIn = {}) {
  const { properties, element, commands } = CLASSES[reference.kind];
  /** @type {(table: object, key: string) => string | undefined} */
  const term = (table, key) => Object.keys(table).find((name) => spelt(name) === key);
  /** @param {string} key */
  const stranger = (key) => new Failure(-1708, `The dictionary has no ${key} for a ${reference.kind}.`);
  return new Proxy({}, {
    get(_, /** @type {string} */ key) {
      const [property, verb] = [term(properties, key), term(commands, key)];
      if (Object.hasOwn(builtIn, key)) return builtIn[key];
      if (property) return () => exposed(resolve(reference)[property]());
      if (element && key === `${element}s`) {
        /** @type {() => Reference[]} */
        const all = () => resolve(reference).elements();
        return Object.assign(() => all().map(exposed), element === "session" && {
          id: () => all().map((each) => each.id),
          byId: (/** @type {string} */ id) => specifier(reference.child?.(id) ?? reference),
        });
      }
      if (!verb) throw stranger(key);
      return (/** @type {Record<string, unknown>} */ parameters = {}) => {
        for (const [name, value] of Object.entries(parameters)) {
          if (!isOfType(commands[verb][name], value)) throw stranger(`${key} with such a ${name}`);
        }
        return exposed(resolve(reference)[verb](parameters));
      };
    },
    set(_, /** @type {string} */ key, value) {
      const property = term(properties, key) ?? "";
      const type = properties[property] ?? "";
      if (type[0] !== "=" || !isOfType(type.slice(1), value)) throw stranger(`such a setting of ${key}`);
      resolve(reference)[`set ${property}`](value);
      return true;
    },
  });
}

/** @param {string} id */
function Application(id) {
  if (id !== "com.googlecode.iterm2" || fs.existsSync(`${FOLDER}/missing`)) {
    throw new Failure(-2700, "Application can't be found.");
  }
  return specifier(app, { running: isRunning, activate: () => void resolve(app).activate() });
}

const [l, language, e, program, ...argv] = process.argv.slice(2);
// AppleScript is how a Mac is asked for a notification.
if ([l, language, e].join(" ") === "-l JavaScript -e") {
  fs.appendFileSync(`${FOLDER}/calls`, `${argv[0]}\n`);
  console.log(vm.runInNewContext(`${program}\n;run`, { Application })(argv));
}
