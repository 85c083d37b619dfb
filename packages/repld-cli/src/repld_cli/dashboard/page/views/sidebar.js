// What the kernel runs and holds: tasks, stale code, variables and saves; and the other kernels.

import { cancelButton } from "../actions.js";
import { byId, count, el, joined, prose, setText, showList } from "../dom.js";
import { KERNEL } from "../place.js";
import { clock, moment } from "../time.js";

const UNKNOWN = "The kernel does not say.";

export function showTasks({ state, tasks, tickers }) {
  const isKnown = state === "running" || state === "absent";
  showTaskList("tasks", isKnown ? "Nothing is running." : UNKNOWN, tasks);
  showTaskList("tickers", isKnown ? "None. `@every` starts one." : UNKNOWN, tickers);
}

function showTaskList(id, whenEmpty, { listed = [], total = 0 } = {}) {
  const more = total > listed.length && `${count(total - listed.length)} more; \`repld tasks\` lists them all.`;
  setText(byId(`${id}-count`), total ? count(total) : "");
  showList(byId(id), listed, taskRow, total ? more : whenEmpty);
}

function taskRow(task) {
  const kind = { cell: `cell ${task.cell}`, every: "started" }[task.kind] ?? task.kind;
  const age = task.kind === "every" ? [`${kind} `, clock(task.started), " ago"] : [`${kind} · `, clock(task.started)];
  const held = task.state !== "running" && [" ", el("span.tag.waiting", task.state)];
  const text = el("div.grow", el("p.code.clipped", { title: task.label }, task.label), el("p.quiet", age, held));
  const row = el(held ? "li.task.held" : "li.task", text, cancelButton(task), el("p.where.quiet"));
  row.dataset.task = task.task_id;
  return row;
}

/** Here and in the Cells view. */
export function showWhereabouts(whereabouts) {
  for (const where of document.querySelectorAll("[data-task] > .where")) {
    const text = whereabouts[where.parentElement.dataset.task] ?? "";
    if (where.title !== text) where.replaceChildren(...prose((where.title = text)));
  }
}

export function showCode({ stale = [], edited = [], reloads = [] }) {
  const notes = [
    ...stale.map(({ reason }) => ({ tag: "stale", text: reason })),
    ...edited.map((path) => ({ tag: "edited", text: `${path} is reloaded before the next cell.` })),
  ];
  byId("code-section").hidden = !notes.length && !reloads.length;
  const noteRow = ({ tag, text }) =>
    el("li.quiet", el(tag === "stale" ? "span.tag.waiting" : "span.tag", tag), " ", prose(text));
  showList(byId("stale"), notes, noteRow);
  showList(byId("reloads"), reloads.toReversed(), ({ time, text }) => el("li.quiet", moment(time), " ", prose(text)));
}

export function showVariables({ variables = [], matching = 0, total = 0, error }, search) {
  const more = matching > variables.length && `The newest ${count(variables.length)}; the filter searches them all.`;
  const nothing = error ? UNKNOWN : total ? "None matches the filter." : "None.";
  setText(byId("variables-count"), total ? (search.trim() ? `${count(matching)} of ` : "") + count(total) : "");
  // Imports would push the data out of sight, so they share a line.
  const { data = [], imports } = Object.groupBy(variables, ({ type }) => (type === "module" ? "imports" : "data"));
  const rows = [...data.toReversed(), ...(imports ? [imports.map(({ name }) => name).join(", ")] : [])];
  const draw = (row) => (typeof row === "string" ? el("li.quiet", `Imports: ${row}`) : variableRow(row));
  showList(byId("variables"), rows, draw, matching ? more : nothing);
}

function variableRow({ name, type, size, bytes, detail, place, client }) {
  const summary = joined(type, size !== name && size);
  return el(
    "li.variable",
    pair(el("span.code.clipped", { title: name }, name), summary, joined(summary, detail)),
    pair(el("span.quiet.clipped.author", { title: joined(place, client) }, joined(place, client)), bytes),
  );
}

const pair = (first, text, title = text) => el("p.pair", first, el("span.quiet.clipped", { title }, text));

export function showHealth({ memory = "", save, autosave, error }) {
  setText(byId("memory"), memory);
  const unsaved = autosave ? "No autosave yet." : "The autosave is off.";
  const nothing = error ? UNKNOWN : memory ? unsaved : "No kernel is running.";
  showList(byId("saved"), save ? [save] : [], savedLine, !save && nothing);
}

function savedLine({ time, cell, left_out }) {
  return el(
    "p.quiet",
    "Saved ",
    clock(time),
    " ago",
    cell && `, as of cell ${cell}`,
    left_out && `, except ${left_out}`,
    ".",
  );
}

export function showSaves({ checkpoints = [], error }) {
  const nothing = !checkpoints.length && "None. `repld.checkpoint` makes one.";
  showList(byId("checkpoints"), checkpoints, checkpointRow, error ?? nothing);
}

function checkpointRow({ name, time, bytes, variables, problem }) {
  return el(
    "li",
    el("p.pair", el("span.code.clipped", { title: name }, name), el("span.quiet", bytes, " · ", moment(time))),
    problem ? el("p.trouble", problem) : el("p.quiet.clipped", { title: variables }, variables),
  );
}

export function showKernels({ own = [], others = [], error }) {
  showList(byId("kernels"), own, ownRow, error);
  showList(byId("others"), others, otherRow);
}

function ownRow({ kernel, running }) {
  const link = {
    href: kernel ? `/?${new URLSearchParams({ kernel })}` : "/",
    ariaCurrent: kernel === KERNEL ? "page" : null,
  };
  return el("li", pair(el("a.clipped", link, kernel || "Main kernel"), running ? "running" : "stopped"));
}

function otherRow({ name, kernel, project, python_version, pid, started }) {
  return el(
    "li",
    el("p.clipped", { title: project }, joined(name, kernel), " ", el("span.quiet", project)),
    el("p.quiet.clipped", `Python ${python_version} · pid ${pid} · up `, clock(started)),
  );
}
