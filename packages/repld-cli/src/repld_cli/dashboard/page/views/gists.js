// The gists that a cell can import.

import { copyButton } from "../actions.js";
import { byId, el, matches, showList } from "../dom.js";
import { highlight } from "../highlight.js";

export function showGists({ gists = [], problems = [], error }, search) {
  const shown = gists.filter((gist) => matches(search, gist.name, gist.description, gist.outline));
  const whenEmpty = gists.length ? "Nothing matches the filter." : "No gists yet. `repld gist new NAME` makes one.";
  const draw = (item) => (typeof item === "string" ? el("p.gist.problem", item) : gistRow(item));
  showList(byId("gists"), [...problems, ...shown], draw, error ?? (!shown.length && whenEmpty));
}

function gistRow(gist) {
  const { name, description, problem, origin } = gist;
  const summary = el(
    "summary",
    el("b.code", name),
    el("span.clipped.grow", { title: problem ?? description }, problem ?? description),
    problem && el("span.tag.failed", "broken"),
    el("span.tag", origin),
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
