// This module shows the frame of the page: the navigation, the state of the connection, and the page in view.

import { connect } from "./connection.js";
import { h } from "./dom.js";
import { mailPage } from "./mail.js";
import { memberPage } from "./members.js";
import { mergePage } from "./merge.js";
import { notificationButton } from "./notifications.js";
import { allTeamsPage, problemPage, teamPage } from "./overview.js";
import { address, currentRoute } from "./routes.js";
import { signInForm } from "./sign-in.js";
import { countNeeds, findTeam, readableTeams, state } from "./state.js";
import { taskPage } from "./task.js";
import { graphPage, tasksPage } from "./tasks.js";
import { icon, notice, pageHeader } from "./widgets.js";

const TABS = /** @type {const} */ ([
  ["", "Overview", "inbox"], ["tasks", "Tasks", "tasks"], ["graph", "Graph", "graph"],
  ["mail", "Mail", "mail"], ["merge", "Merge", "merge"],
]);

export function shell() {
  const route = currentRoute();
  const team = readableTeams().find(({ name }) => name === route.team);
  const key = `${route.team}/${route.section}/${route.item}`;
  return [
    h("header.sidebar", {},
      h("a.brand", { href: address() }, h("img", { src: "/icon.svg", alt: "", width: 26, height: 26 }), "paneteam"),
      team && tabs(team, route.section),
      teamLinks(route.team),
      state.teams && notificationButton()),
    h("main", { "data-status": state.status },
      h("div.banner", { role: "status" }, banner()),
      h("div.page", { key }, page(route))),
  ];
}

/** @param {number} count */
const needCount = (count) => count > 0 && h("span.count", {}, `${count}`, h("span.unseen", {}, " waiting"));

/** @param {Team} team @param {string} section */
function tabs(team, section) {
  const current = TABS.some(([name]) => name === section) ? section : "";
  return h("nav.tabs", { "aria-label": "This team" }, TABS.map(([name, label, picture]) => {
    const href = name ? address(team.name, name) : address(team.name);
    return (name !== "merge" || team.has_worktrees) &&
      h("a", { key: name, href, "aria-current": name === current && "page" },
        icon(picture), h("span", {}, label), !name && needCount(countNeeds([team])));
  }));
}

/** @param {string} current */
function teamLinks(current) {
  const all = Object.values(state.teams ?? {});
  return all.length > 1 && h("nav.teams", { "aria-label": "Teams" },
    h("a.all", { href: address(), "aria-current": !current && "page" },
      h("span", {}, "All teams"), needCount(countNeeds(readableTeams()))),
    all.map((team) =>
      h("a", { key: team.name, href: address(team.name), "aria-current": team.name === current && "true" },
        h("span", {}, team.name), "needs" in team && needCount(countNeeds([team])))));
}

function banner() {
  if (state.status === "signed_out") return state.teams && notice("attention", signInForm());
  const text = state.teams ? "What you see is stale. Reconnecting…" : "Trying again…";
  return state.status === "stale" && notice("attention",
    h("p", {}, h("strong", {}, "No connection. "), text), h("button", { onclick: connect }, "Retry now"));
}

/** @param {ReturnType<typeof currentRoute>} route @returns {Child} */
function page({ team: name, section, item }) {
  if (!state.teams) {
    if (state.status === "signed_out") return h("div.card.sign-in", {}, pageHeader("Sign in"), signInForm());
    return h("p.loading", {}, "Connecting…");
  }
  if (!name) return allTeamsPage(state.teams);
  const team = findTeam(name);
  if (!team) return problemPage(name, { cause: "there is no such team", hint: "it may have been removed" });
  if ("error" in team) return problemPage(name, team.error);
  switch (section) {
    case "tasks": return item ? taskPage(team, item) : tasksPage(team);
    case "graph": return graphPage(team);
    case "mail": return mailPage(team);
    case "merge": return mergePage(team);
    case "members": {
      const member = team.members.find((it) => it.name === item);
      if (member) return memberPage(team, member);
      return problemPage(item, { cause: "there is no such member", hint: "it may have left the team" });
    }
    default: return teamPage(team);
  }
}
