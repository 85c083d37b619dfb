// The gists that a cell can import.

import { copyButton } from "../actions.js";
import { byId, el, matches, prose, showList } from "../dom.js";
import { highlight } from "../highlight.js";

export function showGists({ gists = [], problems = [], error }, search) {
  const shown = gists.filter((gist) => matches(search, ...words(gist)));
  const whenEmpty = gists.length ? "Nothing matches the filter." : "No gists yet. `repld gist new NAME` makes one.";
  const draw = (item) => (typeof item === "string" ? el("p.gist.problem", item) : gistRow(item));
  showList(
    byId("gists"),
    [...problems.filter((each) => matches(search, each)), ...shown],
    draw,
    error ?? (!shown.length && whenEmpty),
  );
}

function words({ name, description, outline, origin, path, troubles }) {
  return [name, description, outline, origin, path, ...troubles, troubles.length ? "broken" : ""];
}

function gistRow(gist) {
  const { name, description, troubles, origin } = gist;
  const summary = el(
    "summary",
    el("b.code", name),
    el("span.clipped.grow", { title: description }, description),
    troubles.length && el("span.tag.failed", "broken"),
    el("span.tag", origin),
    troubles.map((trouble) => el("p.trouble", prose(trouble))),
  );
  const row = el("details.gist.card", summary);
  row.addEventListener("toggle", () => row.append(...details(gist)), { once: true });
  return row;
}

function details({ name, path, usage, outline }) {
  return [
    el("div.line", el("pre.source.grow", highlight(usage)), copyButton(usage, `Copy the import of ${name}`)),
    el("div", outline && el("pre.source", highlight(outline)), el("p.quiet", path)),
  ];
}
