// This module tells of new needs: in the title, to a screen reader, and by a notification if those are on.

import { byId, h } from "./dom.js";
import { describeNeed } from "./needs.js";
import { currentRoute, needAddress } from "./routes.js";
import { countNeeds, readableTeams, redraw, state } from "./state.js";
import { showProblem } from "./toast.js";
import { icon } from "./widgets.js";

const SETTING = "paneteam.notifications";
const MAX_AT_ONCE = 3;
/** Hidden tabs that are not connected hear the count from the one that is. */
const otherTabs = new BroadcastChannel("paneteam.count");
/** @type {Set<string> | null} */
let known = null;
let count = 0;

const areOn = () => window.Notification?.permission === "granted" && localStorage.getItem(SETTING) === "on";

otherTabs.onmessage = (event) => {
  count = event.data;
  showTitle();
};

export function showTitle() {
  const { team } = currentRoute();
  document.title = `${count ? `(${count}) ` : ""}${team ? `${team} · ` : ""}paneteam`;
}

export function announceNeeds() {
  const teams = readableTeams();
  const all = teams.flatMap((team) => team.needs.map((need) => ({ team, need, tag: `${team.name}/${need.key}` })));
  const fresh = all.filter(({ tag }) => known && !known.has(tag)).slice(0, MAX_AT_ONCE);
  known = new Set(all.map(({ tag }) => tag));
  if (count !== countNeeds(teams)) otherTabs.postMessage((count = countNeeds(teams)));
  showTitle();
  if (fresh.length) byId("news").textContent = fresh.map(({ need }) => describeNeed(need).title).join(". ");
  if (!state.isListeningTab || !areOn()) return;
  for (const { team, need, tag } of fresh) {
    const { title, summary } = describeNeed(need);
    const options = { body: summary.slice(0, 200), tag, icon: "/icon.svg", data: needAddress(team, need) };
    navigator.serviceWorker.ready.then((worker) => worker.showNotification(`${team.name}: ${title}`, options));
  }
}

/** Android shows a notification only through a service worker, whose address has to be a trusted type. */
export async function registerWorker() {
  if (!areOn()) return;
  const policy = Reflect.get(window, "trustedTypes")?.createPolicy("worker", { createScriptURL: () => "/worker.js" });
  await navigator.serviceWorker.register(policy?.createScriptURL("") ?? "/worker.js");
}

async function toggle() {
  if (areOn()) localStorage.removeItem(SETTING);
  else if (!window.Notification || !navigator.serviceWorker) {
    const hint = "use HTTPS or localhost, and on an iPhone add the page to the home screen";
    showProblem({ cause: "this browser offers no notifications here", hint });
  } else if ((await Notification.requestPermission()) === "granted") {
    localStorage.setItem(SETTING, "on");
    await registerWorker();
  } else showProblem({ cause: "the browser blocks notifications", hint: "allow them in its settings for this site" });
  redraw();
}

export function notificationButton() {
  const label = areOn() ? "Turn off notifications" : "Turn on notifications";
  return h("button.bell", { onclick: toggle, "data-on": areOn(), title: label }, icon("bell"), h("span", {}, label));
}
