// Wires the feed to the views, and keeps track of which view is showing.

import { clearToasts, expireToasts } from "./actions.js";
import { adoptToken } from "./api.js";
import { byId } from "./dom.js";
import { Feed } from "./feed.js";
import { amendPlace, goToPlace, place } from "./place.js";
import { guardClicks } from "./steady.js";
import { startClocks } from "./time.js";
import { BrowserView } from "./views/browser.js";
import { CellRow } from "./views/cells.js";
import { AmbientView, EventRow } from "./views/events.js";
import { showGists } from "./views/gists.js";
import { showFailure, showKernel } from "./views/kernel.js";
import { offerRestart } from "./views/restart.js";
import * as sidebar from "./views/sidebar.js";
import { Tabs } from "./views/tabs.js";
import { TimelineView } from "./views/timeline.js";

const TYPING_MS = 150;

const search = byId("search");
const feed = new Feed({ query, onChanges, onFailure: showFailure });
const refresh = () => feed.restart();
const timelines = {
  cells: new TimelineView(byId("cells"), CellRow, refresh, "Cells appear here as you or your agent run them."),
  events: new TimelineView(
    byId("events"),
    EventRow,
    refresh,
    "Events appear here: `notify`, tickers and finished tasks.",
  ),
};
const ambient = new AmbientView();
const browser = new BrowserView(refresh);
const tabs = new Tabs((view) => {
  goToPlace({ view, search: "" });
  showPlace();
});
let whereabouts = {};
const views = {
  kernel: (content) => [showKernel, sidebar.showTasks, offerRestart, expireToasts].forEach((show) => show(content)),
  whereabouts: (content) => (whereabouts = content),
  variables: sidebar.showVariables,
  code: sidebar.showCode,
  health: sidebar.showHealth,
  saves: sidebar.showSaves,
  kernels: sidebar.showKernels,
  ambient: (...shown) => ambient.show(...shown),
  gists: showGists,
  browser: (...shown) => browser.show(...shown),
  console: (content) => browser.showConsole(content),
  network: (content) => browser.showNetwork(content),
};
const ALWAYS = ["kernel", "whereabouts", "variables", "code", "health", "saves", "kernels"];

function query() {
  // A hidden page still counts the gates in its title.
  if (document.hidden) return [["panel", "kernel"]];
  const own = { events: ["ambient"], browser: browser.panels, gists: ["gists"] }[tabs.current] ?? [];
  const pairs = [...ALWAYS, ...own].map((name) => ["panel", name]);
  pairs.push(["search", place().search], ["tab", place().tab]);
  const timeline = timelines[tabs.current];
  if (timeline) pairs.push(["timeline", tabs.current], ...(timeline.first === null ? [] : [["first", timeline.first]]));
  return pairs;
}

function onChanges({ panels, timeline }) {
  if (timeline) timelines[tabs.current].show(timeline, place().search);
  for (const [name, content] of Object.entries(panels)) views[name](content, place().search);
  sidebar.showWhereabouts(whereabouts);
}

function showPlace() {
  tabs.show(place().view);
  if (search.value !== place().search) search.value = place().search;
  timelines[tabs.current]?.follow();
  refresh();
}

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  amendPlace({ search: search.value });
  typing = setTimeout(showPlace, TYPING_MS);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearToasts();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.("input, dialog *")) return;
  if (event.key === "/") search.focus();
  else if (/^[1-9]$/.test(event.key)) tabs.chooseNumber(Number(event.key));
  else return;
  event.preventDefault();
});

// The link of a later run on this port.
addEventListener("hashchange", () => location.reload());
document.addEventListener("visibilitychange", refresh);
addEventListener("popstate", showPlace);
addEventListener("resize", () => tabs.viewFor(place().view) === tabs.current || showPlace());
adoptToken();
startClocks();
guardClicks();
showPlace();
