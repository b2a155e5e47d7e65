// This module shows a member's terminal. Its stream is open only while it is shown and the tab is visible.

import { readEvents, teamPath } from "./api.js";
import { h } from "./dom.js";
import { draft, setDraft } from "./drafts.js";
import { isLive, redraw } from "./state.js";
import { emptyState } from "./widgets.js";

const RETRY_MS = 2000;
const ZOOM = "screen/zoom";
const BASIC_COLOURS = `#484f58 #ff7b72 #56d364 #e3b341 #6cb6ff #d2a8ff #56d4dd #c9d1d9
  #8b949e #ffa198 #7ee787 #f8e3a1 #a5d6ff #e2c5ff #b3f0ff #ffffff`.split(/\s+/);

/** @type {{path: string, stream: AbortController | null, lines?: Run[][] | null}} */
let screen = { path: "", stream: null };
let isShown = false;

function close() {
  screen.stream?.abort();
  screen.stream = null;
}

document.addEventListener("visibilitychange", () => (document.hidden ? close() : redraw()));

export function closeUnusedScreen() {
  if (!isShown || !isLive()) close();
  if (!isShown) screen = { path: "", stream: null };
  isShown = false;
}

async function open() {
  const { signal } = (screen.stream = new AbortController());
  await readEvents(screen.path, signal, (name, data) => {
    if (name !== "screen") return;
    screen.lines = data.lines;
    redraw();
  }).catch(() => {});
  setTimeout(() => signal.aborted || (close(), redraw()), RETRY_MS);
}

/** @param {Team} team @param {Member} member */
export function liveScreen(team, member) {
  const absent = emptyState("inbox", "No screen", "This member has no pane at the moment.");
  if (!member.has_pane) return absent;
  const path = teamPath(team.name, "members", member.name, "screen");
  isShown = true;
  if (screen.path !== path) {
    close();
    screen = { path, stream: null };
  }
  if (!screen.stream && isLive() && !document.hidden) open();
  if (screen.lines === null) return absent;
  const texts = (screen.lines ?? []).map((runs) => runs.map((run) => run.text).join("").trimEnd());
  const lines = (screen.lines ?? []).slice(0, texts.findLastIndex(Boolean) + 1);
  const columns = Math.max(60, ...texts.map((text) => text.length));
  const isZoomed = !!draft(ZOOM);
  const onclick = () => setDraft(ZOOM, isZoomed ? undefined : "on");
  return [
    h("div.screen", { role: "group", "aria-label": `Terminal of ${member.name}`, tabindex: 0, "data-zoomed": isZoomed },
      h("pre", { "--columns": columns }, lines.map((runs) => h("div", {}, runs.map(styledRun))))),
    h("div.buttons", {}, h("button", { onclick }, isZoomed ? "Fit to the width" : "Zoom in")),
  ];
}

/** @param {Run} run */
function styledRun(run) {
  const [fg, bg] = [colour(run.fg), colour(run.bg)];
  const colours = run.reverse
    ? { "--fg": bg ?? "var(--screen)", "--bg": fg ?? "var(--screen-text)" }
    : { "--fg": fg, "--bg": bg };
  const styles = /** @type {const} */ (["bold", "dim", "italic", "underline"]).filter((style) => run[style]);
  return h(["span", ...styles].join("."), colours, run.text);
}

/** A number is one of 16 basic colours, 216 in a cube, and 24 greys. @param {number | string} [code] */
function colour(code) {
  if (typeof code !== "number") return code;
  if (code < 16) return BASIC_COLOURS[code];
  const inCube = (/** @type {number} */ size) => [0, 95, 135, 175, 215, 255][Math.floor((code - 16) / size) % 6];
  return `rgb(${[36, 6, 1].map((size) => (code < 232 ? inCube(size) : 8 + 10 * (code - 232)))})`;
}
