// Checks each of Pi's tool calls against the member's mode, its role and other members' files.
// Pi shows us the calls that a script or another tool makes too.

import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @import { ExtensionAPI } from "@earendil-works/pi-coding-agent"
 * @import { Data, Runner, Settings } from "../extension/runner.mjs"
 * @import { Ask } from "./prompts.mjs"
 * @typedef {"harmless" | "edit" | "guardedEdit" | "other"} Kind `settings.rs` gives each but the first a rule.
 */

const READERS = ["read", "grep", "find", "ls"];
const EDITORS = ["edit", "write"];
const SHELLS = ["bash", "powershell"];
/** This only finds other tools. A script of `codemode` is not harmless, since it can also call other models. */
const TOOL_SEARCH = "tool_search";
/** An edit of these could run a program later, or loosen a member. */
const GUARDED_NAMES = /^(\.(git|github|pi|agents|claude|codex|gemini|opencode|mcp\.json)|opencode\.jsonc?|paneteam\.toml)$/i;
/** If no file has the name that it was given, Pi tries other spellings of these. */
const RESPELT = /[^ -~]|'| [AP]M\./i;

/**
 * @param {ExtensionAPI} pi @param {Runner} runner @param {Settings} settings
 * @param {Set<string>} teamTools @param {Ask} askPerson
 */
export function guardCalls(pi, runner, { mode, rules, folder }, teamTools, askPerson) {
  /** @type {string[]} The model reads a skill with its own tools. */
  let skillFolders = [];
  pi.on("before_agent_start", ({ systemPromptOptions }) => {
    skillFolders = systemPromptOptions.skills.map((skill) => skill.baseDir);
  });

  /** @param {string} tool An extension can put any tool in the place of one of Pi's own. */
  const isBuiltIn = (tool) => pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo.source === "builtin";

  /** @type {(tool: string, path: string | undefined) => Kind} */
  function kindOf(tool, path) {
    if (teamTools.has(tool)) return "harmless";
    const isPisOwn = isBuiltIn(tool);
    if (isPisOwn && tool === TOOL_SEARCH) return "harmless";
    if (EDITORS.includes(tool)) {
      const names = isPisOwn && path && namesBelow(folder, path);
      // A guarded folder may be a link to one with a plain name.
      const isPlain = names && ![...names, ...relative(folder, path).split(sep)].some((it) => GUARDED_NAMES.test(it));
      return isPlain ? "edit" : "guardedEdit";
    }
    if (!isPisOwn || !READERS.includes(tool) || !path || mayBeRespelt(path)) return "other";
    return [folder, ...skillFolders].some((it) => namesBelow(it, path)) ? "harmless" : "other";
  }

  /** @type {Set<string>} */
  const runningCommands = new Set();

  pi.on("tool_call", async ({ toolName: tool, toolCallId: id, input: anyInput }, { cwd, signal }) => {
    const input = /** @type {Data} */ (anyInput);
    const path = [...READERS, ...EDITORS].includes(tool) ? absolutePath(`${input.path ?? "."}`, cwd) : undefined;
    const files = path && EDITORS.includes(tool) ? [path] : [];
    const command = SHELLS.includes(tool) ? `${input.command}` : undefined;

    async function refusal() {
      if (path && tool === "edit" && mayBeRespelt(path)) return `No file has exactly the name ${path}.`;
      const kind = kindOf(tool, path);
      const rule = kind === "harmless" ? "allow" : rules[kind];
      if (rule === "ask") {
        // Nobody is asked about a call that would be refused anyway.
        const call = isBuiltIn(tool) ? shown(tool, input, path) : { tool, input };
        const denial = (await runner.refusal(tool, files)) ?? (await askPerson(id, call, signal));
        if (denial) return denial;
      } else if (rule !== "allow") {
        return `Your permission mode, ${mode}, does not allow this call. Do not get the same effect in another way.`;
      }
      // The snapshot comes last, since a person may change a file while a prompt is open.
      return runner.refusal(tool, files, command);
    }

    const reason = await refusal();
    if (reason) return { block: true, reason };
    if (command !== undefined) runningCommands.add(id);
  });

  pi.on("tool_execution_end", ({ toolCallId }) => {
    if (runningCommands.delete(toolCallId)) runner.tell({ notice: "commandEnded" });
  });
}

/**
 * Gives a call Claude Code's names, which `approve --always` and the web page know.
 * @type {(tool: string, input: Data, path: string | undefined) => { tool: string, input: Data }} For Pi's own tools.
 */
function shown(tool, input, path) {
  // Pi keeps arguments that a tool does not have, and one of those could pass for the file or the command.
  const { command, timeout, offset, limit, content, edits } = input;
  if (tool === "bash") return { tool: "Bash", input: { command, timeout } };
  const named = { file_path: path && realPath(path), offset, limit, content, edits };
  if (tool === "read") return { tool: "Read", input: named };
  if (tool === "write") return { tool: "Write", input: named };
  if (READERS.includes(tool)) return { tool, input: { file_path: named.file_path, pattern: input.pattern, glob: input.glob } };
  if (tool !== "edit") return { tool, input };
  if (input.edits?.length !== 1) return { tool: "Edit", input: named };
  const [{ oldText, newText }] = input.edits;
  return { tool: "Edit", input: { file_path: named.file_path, old_string: oldText, new_string: newText } };
}

/** @type {(path: string, cwd: string) => string} Reads a path as Pi's tools do. */
function absolutePath(path, cwd) {
  if (path.startsWith("file://")) return resolve(fileURLToPath(path));
  return resolve(cwd, /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : path);
}

/** @type {(path: string) => boolean} */
function mayBeRespelt(path) {
  return !existsSync(path) && (RESPELT.test(basename(path)) || mayBeRespelt(dirname(path)));
}

/** @type {(folder: string, path: string) => string[] | undefined} Nothing if the path leads out of the folder. */
function namesBelow(folder, path) {
  const names = relative(realPath(folder), realPath(path)).split(sep);
  return names[0] === ".." ? undefined : names;
}

/**
 * Follows the links in a path that need not exist. Writing through a dangling link creates its target.
 * @type {(path: string) => string}
 */
function realPath(path) {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
  }
  const parent = realPath(dirname(path));
  const target = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path);
  // `resolve` would take a `..` in the target before the link that precedes it.
  return target ? realPath(isAbsolute(target) ? target : parent + sep + target) : join(parent, basename(path));
}
