// This module holds what the page knows of the teams. Whoever changes anything that is shown calls `redraw`.

export const state = {
  /** @type {Teams | null} */
  teams: null,
  /** @type {"connecting" | "live" | "stale" | "signed_out"} */
  status: "connecting",
  /** The number of connections so far. Whatever was fetched during an earlier one may be out of date. */
  connections: 0,
  /** Of all the tabs, one keeps listening while it is hidden, and raises the notifications. */
  isListeningTab: !navigator.locks,
};

export const redraw = () => void dispatchEvent(new Event("redraw"));
export const isLive = () => state.status === "live";
export const readableTeams = () => Object.values(state.teams ?? {}).flatMap((team) => ("error" in team ? [] : team));

/** @param {string} name */
export const findTeam = (name) => (state.teams && Object.hasOwn(state.teams, name) ? state.teams[name] : null);

/** @param {Team[]} teams */
export const countNeeds = (teams) => teams.reduce((sum, team) => sum + team.needs.length + team.more_needs, 0);

/**
 * Applies a JSON Patch to the teams. It defines properties instead of assigning them, since a team can be named
 * `__proto__`.
 * @param {{op: string, path: string, value?: unknown}[]} changes
 */
export function applyChanges(changes) {
  for (const { op, path, value } of changes) {
    const steps = path.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const last = steps.pop() ?? "";
    const parent = steps.reduce((object, step) => object[step], /** @type {any} */ (state));
    if (Array.isArray(parent)) {
      parent.splice(last === "-" ? parent.length : +last, op === "add" ? 0 : 1, ...(op === "remove" ? [] : [value]));
    } else if (op === "remove") delete parent[last];
    else Object.defineProperty(parent, last, { value, enumerable: true, writable: true, configurable: true });
  }
}
