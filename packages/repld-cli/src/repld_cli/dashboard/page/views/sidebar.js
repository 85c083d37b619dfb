// Running tasks, tickers, variables and the user's other kernels.

import { cancelButton } from "../actions.js";
import { byId, count, el, joined, matches, setText, showList } from "../dom.js";
import { clock } from "../time.js";

export function showTasks({ tasks, tickers }) {
  showTaskList("tasks", "Nothing is running.", tasks);
  showTaskList("tickers", "None. `@every` starts one.", tickers);
}

function showTaskList(id, whenEmpty, { listed = [], total = 0 } = {}) {
  const more = total > listed.length && `${count(total - listed.length)} more; \`repld tasks\` lists them all.`;
  setText(byId(`${id}-count`), total ? count(total) : "");
  showList(byId(id), listed, taskRow, total ? more : whenEmpty);
}

function taskRow(task) {
  const kind = { cell: `cell ${task.cell}`, every: "started" }[task.kind] ?? task.kind;
  const age = task.kind === "every" ? [`${kind} `, clock(task.started), " ago"] : [`${kind} · `, clock(task.started)];
  const text = el("div.grow", el("p.code.clipped", { title: task.label }, task.label), el("p.quiet", age));
  const row = el("li.task", text, cancelButton(task), el("p.where.quiet.clipped"));
  row.dataset.task = task.task_id;
  return row;
}

export function showWhereabouts(whereabouts) {
  for (const row of byId("tasks").querySelectorAll(".task")) {
    const where = row.querySelector(".where");
    setText(where, (where.title = whereabouts[row.dataset.task] ?? ""));
  }
}

export function showVariables({ variables = [], total = 0 }, search) {
  const shown = variables.filter(({ name, type }) => matches(search, name, type)).reverse();
  const more = total > variables.length && `The newest ${count(variables.length)} are listed.`;
  setText(byId("variables-count"), total ? count(total) : "");
  showList(byId("variables"), shown, variableRow, total ? more : "None.");
}

function variableRow({ name, type, size }) {
  const summary = joined(type, size !== name && size);
  return el(
    "li.variable",
    el("span.code.clipped", { title: name }, name),
    el("span.quiet.clipped", { title: summary }, summary),
  );
}

export function showOthers({ kernels = [], error }) {
  showList(byId("others"), kernels, kernelRow, error ?? (!kernels.length && "None."));
}

function kernelRow({ name, project, python_version, pid, started }) {
  return el(
    "li.other",
    el("p.clipped", { title: project }, name, " ", el("span.quiet", project)),
    el("p.quiet.clipped", `Python ${python_version} · pid ${pid} · up `, clock(started)),
  );
}
