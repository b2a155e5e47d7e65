// @ts-check
// What iTerm2 does on each command, as its scripting source has it. A private tmux server holds all
// the state and supplies the ptys: its sessions are iTerm2's windows, its windows are tabs, and its
// panes are what iTerm2 calls sessions. No program in a pane can tell.

const { spawnSync } = require("node:child_process");
const { randomUUID } = require("node:crypto");

const { ITERM2_MODEL: FOLDER = "", ITERM2_TMUX: TMUX = "", HOME, TMPDIR, LANG, TESTKIT_WORLD } = process.env;
/** An application has the environment of the login, and not of whoever has asked for it. */
const LOGIN = { HOME, TMPDIR, LANG, TESTKIT_WORLD, PATH: "/usr/bin:/bin" };
/** For this many seconds a close can be undone, so the pane's program lives on unseen. */
const UNDO_TIME = "5";

/**
 * `find` gives the object's properties and commands by their names, if it is there.
 * @typedef {object} Reference
 * @property {import("./dictionary.js").ClassName} kind
 * @property {() => Record<string, (value?: any) => any> | undefined} find
 * @property {string} [id]
 * @property {(id: string) => Reference} [child]
 */

class Failure extends Error {
  /** @param {number} number @param {string} message */
  constructor(number, message) {
    super(message);
    this.errorNumber = number;
  }
}

/**
 * `undefined` if a command fails.
 * @param {string[][]} commands
 */
function tmux(...commands) {
  const words = commands.flatMap((command) => [...command.map((word) => word.replace(/;$/, "\\;")), ";"]);
  const ran = spawnSync(TMUX, ["-u", "-f", "/dev/null", "-S", `${FOLDER}/socket`, ...words], { env: LOGIN, encoding: "utf8" });
  return ran.status === 0 ? ran.stdout.replace(/\n$/, "") : undefined;
}

/** @param {string} name */
const option = (name) => tmux(["show-options", "-gqv", name]);

let isKnownToRun = false;
const isRunning = () => (isKnownToRun ||= option("exit-empty") === "off");

function launch() {
  if (!isRunning()) tmux(["start-server"], ["set", "-g", "exit-empty", "off"], ["set", "-g", "status", "off"]);
}

const FIELDS = ["session_id", "window_id", "pane_id", "@id", "pane_tty", "pane_width", "pane_height", "window_active", "pane_active"];

function panes() {
  const rows = tmux(["list-panes", "-a", "-F", FIELDS.map((name) => `#{${name}}`).join(" ")]) ?? "";
  return rows.split("\n").map((row) => {
    const [window, tab, pane, id, tty, columns, lines, isInShownTab, isActive] = row.split(" ");
    return { window, tab, pane, id, tty, columns: +columns, lines: +lines, isInShownTab: isInShownTab === "1", isActive: isActive === "1" };
  }).filter(({ id }) => id);
}

/**
 * The words of a command. Quotes group, and no shell is involved.
 * @param {string} line
 */
function split(line) {
  if (/\\|\$\$/.test(line)) throw new Failure(-1708, "iTerm2 would interpolate this command.");
  const words = line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

/**
 * Runs `line` in the pane that the tmux command `how` makes. `undefined` if there is no room.
 * @param {string[]} how @param {string} line
 */
function start(how, line) {
  const id = randomUUID().toUpperCase();
  const variables = ["TERM=xterm-256color", "TERM_PROGRAM=iTerm.app", `ITERM_SESSION_ID=w0t0p0:${id}`];
  const program = ["/usr/bin/env", "-u", "TMUX", "-u", "TMUX_PANE", ...variables, ...split(line)];
  const [window, tab, pane] = tmux([...how, "-PF", "#{session_id} #{window_id} #{pane_id}", "--", ...program])?.split(" ") ?? [];
  if (!pane) return undefined;
  // Neighbours are made the same size.
  tmux(["set", "-p", "-t", pane, "@id", id], ["select-layout", "-E", "-t", pane]);
  return { window, tab, id };
}

/** @param {string} window */
const tabsOf = (window) => [...new Set(panes().filter((it) => it.window === window).map((it) => it.tab))];

/**
 * The foremost first.
 * @returns {Reference[]}
 */
function windows() {
  const [front, all] = [option("@front"), [...new Set(panes().map((it) => it.window))]];
  return all.sort((a, b) => +(b === front) - +(a === front)).map(windowReference);
}

/** @type {Reference} */
const app = {
  kind: "application",
  find: () => ({
    elements: windows,
    activate: () => tmux(["set", "-g", "@frontmost", "1"]),
    frontmost: () => option("@frontmost") === "1",
    version: () => "3.6.0",
    "current window": () => windows()[0],
    "create window with default profile"({ command }) {
      const window = start(["new-session", "-d", "-x", "80", "-y", "25"], command)?.window ?? "";
      tmux(["set", "-g", "@frontmost", "1"], ["set", "-g", "@front", window]);
      return windowReference(window);
    },
  }),
};

/** @type {(window: string) => Reference} */
const windowReference = (window) => ({
  kind: "window",
  find() {
    const own = panes().filter((it) => it.window === window);
    const shown = own.find((it) => it.isInShownTab && it.isActive) ?? own[0];
    /** @param {string | undefined} tab */
    const tabNamed = (tab) => (tab ? tabReference(window, tabsOf(window).indexOf(tab)) : undefined);
    return shown && {
      elements: () => tabsOf(window).map((_, index) => tabReference(window, index)),
      select: () => void tmux(["set", "-g", "@front", window]),
      "current tab": () => tabNamed(shown.tab),
      "current session": () => tabNamed(shown.tab)?.child?.(shown.id),
      "create tab with default profile"({ command }) {
        const tab = start(["new-window", "-a", "-t", `${window}:{end}`], command)?.tab ?? "";
        const size = tmux(["display", "-p", "-t", shown.tab, "--", "-x#{window_width} -y#{window_height}"]);
        tmux(["resize-window", "-t", tab, ...(size ?? "").split(" ")]);
        return tabNamed(tab);
      },
    };
  },
});

/**
 * A tab is referred to by its position.
 * @type {(window: string, index: number) => Reference}
 */
const tabReference = (window, index) => {
  const own = () => {
    const all = panes().filter((it) => it.window === window);
    const tab = [...new Set(all.map((it) => it.tab))][index];
    return all.filter((it) => it.tab === tab);
  };
  /** @type {(id: string) => Reference} */
  const child = (id) => ({ kind: "session", id, find: () => own().filter((it) => it.id === id).map((it) => session(it, child))[0] });
  return {
    kind: "tab",
    child,
    find() {
      const sessions = own();
      return sessions[0] && {
        elements: () => sessions.map(({ id }) => child(id)),
        select: () => void tmux(["select-window", "-t", sessions[0].tab]),
        "current session": () => child((sessions.find((it) => it.isActive) ?? sessions[0]).id),
      };
    },
  };
};

/**
 * @param {ReturnType<typeof panes>[number]} found
 * @param {(id: string) => Reference} sibling
 * @returns {Record<string, (value?: any) => any>}
 */
function session({ window, tab, pane, id, tty, columns, lines }, sibling) {
  /** @type {(side: string) => (parameters: { command: string }) => Reference | undefined} */
  const splitting = (side) => ({ command }) => {
    const made = start(["split-window", "-d", side, "-t", pane], command);
    return made && sibling(made.id);
  };
  return {
    id: () => id,
    tty: () => tty,
    columns: () => columns,
    rows: () => lines,
    contents: () => `${tmux(["capture-pane", "-p", "-J", "-S", "-", "-t", pane])}\n`,
    "set name": (name) => tmux(["select-pane", "-t", pane, "-T", name.replaceAll("#", "##")]),
    "set columns": (count) => tmux(["resize-window", "-t", tab, "-x", `${count}`]),
    "set rows": (count) => tmux(["resize-window", "-t", tab, "-y", `${count}`]),
    select: () => void tmux(["select-pane", "-t", pane]),
    write: ({ text, newline = true }) => void tmux(["send-keys", "-t", pane, "-l", "--", newline ? `${text}\r` : text]),
    "split vertically with default profile": splitting("-h"),
    "split horizontally with default profile": splitting("-v"),
    close() {
      tmux(["set", "-pu", "-t", pane, "@id"], ["run-shell", "-b", "-d", UNDO_TIME, "-C", `kill-pane -t ${pane}`]);
      if (panes().some((it) => it.tab === tab)) tmux(["break-pane", "-d", "-s", pane, "-t", `${window}:`]);
    },
  };
}

module.exports = { FOLDER, Failure, app, isRunning, launch };
