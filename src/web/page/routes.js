// This module writes and reads the page's addresses, such as `#/shop/tasks/3`.

/** @param {...string} parts */
export const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

export function currentRoute() {
  try {
    const [team = "", section = "", item = ""] = location.hash.split("/").slice(1).map(decodeURIComponent);
    return { team, section, item };
  } catch {
    return { team: "", section: "", item: "" };
  }
}

/** @param {Team} team @param {Need} need */
export function needAddress(team, need) {
  if ("member" in need) return address(team.name, "needs", need.member);
  if ("task" in need) return address(team.name, "tasks", need.task.id);
  return need.kind === "merge" ? address(team.name, "merge") : address(team.name);
}
