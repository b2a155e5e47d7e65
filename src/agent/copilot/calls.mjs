// What each call of Copilot's tools does, in the terms that the runner knows.

import { patchedBy } from "../extension/runner.mjs";

/** @typedef {{ tool: string, input: any }} Call */

/** Claude Code's names for the tools that only wait, which the watch for loops lets repeat. */
const WAITING_TOOLS = new Map([["read_bash", "BashOutput"], ["read_agent", "TaskOutput"]]);

/** @type {(tool: string, input: any) => string[]} */
export function editedBy(tool, input) {
  const isEditor = tool === "str_replace_editor" && input?.command !== "view";
  if (tool === "edit" || tool === "create" || isEditor) return [`${input?.path}`];
  if (tool !== "apply_patch") return [];
  // Some models give the patch as it is, and others as an argument.
  return patchedBy(typeof input === "string" ? input : Object.values(input ?? {}).join("\n"));
}

/** @type {(tool: string, input: any) => string | undefined} */
export function commandOf(tool, input) {
  return tool === "bash" ? `${input?.command}` : undefined;
}

/** @type {(call: Call) => Call} The call as Claude Code would name it. */
export function inCommonTerms({ tool, input }) {
  const file_path = input?.path;
  switch (tool) {
    case "bash":
      return { tool: "Bash", input: { command: input?.command, description: input?.description } };
    case "view":
      return { tool: "Read", input: { file_path, view_range: input?.view_range } };
    case "create":
      return { tool: "Write", input: { file_path, content: input?.file_text } };
    case "edit":
      return { tool: "Edit", input: { file_path, old_string: input?.old_str, new_string: input?.new_str } };
    case "web_fetch":
      return { tool: "WebFetch", input };
    default:
      return { tool: WAITING_TOOLS.get(tool) ?? tool, input };
  }
}

/** @param {string} result Each command's result names a new shell, so no two would be alike. */
export function withoutShellId(result) {
  return result.replace(/<shellId: \S+ /g, "<");
}
