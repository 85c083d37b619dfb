// Wires the feed to the views, and keeps track of which view is showing.

import { clearToasts } from "./actions.js";
import { adoptToken } from "./api.js";
import { byId } from "./dom.js";
import { Feed } from "./feed.js";
import { startClocks } from "./time.js";
import { BrowserView } from "./views/browser.js";
import { CellRow } from "./views/cells.js";
import { AmbientView, EventRow } from "./views/events.js";
import { showGists } from "./views/gists.js";
import { showFailure, showKernel } from "./views/kernel.js";
import { showOthers, showTasks, showVariables, showWhereabouts } from "./views/sidebar.js";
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
const tabs = new Tabs(() => {
  search.value = "";
  onFilter();
});

function query() {
  // A hidden page still counts the gates in its title.
  if (document.hidden) return [["panel", "kernel"]];
  const own = { events: ["ambient"], browser: browser.panels, gists: ["gists"] }[tabs.current] ?? [];
  const panels = ["kernel", "whereabouts", "variables", "others", ...own].map((name) => ["panel", name]);
  const timeline = timelines[tabs.current];
  if (!timeline) return panels;
  const first = timeline.first === null ? [] : [["first", timeline.first]];
  return [...panels, ["timeline", tabs.current], ["search", search.value], ...first];
}

function onChanges({ panels, timeline }) {
  const views = {
    kernel: (content) => (showKernel(content), showTasks(content)),
    whereabouts: showWhereabouts,
    variables: (content) => showVariables(content, tabs.current === "kernel" ? search.value : ""),
    others: showOthers,
    ambient: (content) => ambient.show(content),
    gists: (content) => showGists(content, search.value),
    browser: (content) => browser.show(content, search.value),
    console: (content) => browser.showConsole(content, search.value),
    network: (content) => browser.showNetwork(content, search.value),
  };
  if (timeline) timelines[tabs.current].show(timeline, search.value);
  for (const [name, content] of Object.entries(panels)) views[name.split(":")[0]](content);
}

function onFilter() {
  timelines[tabs.current]?.follow();
  refresh();
}

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(onFilter, TYPING_MS);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearToasts();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  if (event.key === "/") search.focus();
  else if (/^[1-9]$/.test(event.key)) tabs.selectNumber(Number(event.key));
  else return;
  event.preventDefault();
});

// The link of a later run on this port.
addEventListener("hashchange", () => location.reload());
document.addEventListener("visibilitychange", refresh);
adoptToken();
startClocks();
refresh();
