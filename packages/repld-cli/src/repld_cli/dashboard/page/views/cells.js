// One entry of the Cells view: a task, or the start or end of a kernel.

import { cancelButton, copyButton } from "../actions.js";
import { el, joined, showList } from "../dom.js";
import { highlight } from "../highlight.js";
import { clock, duration, moment } from "../time.js";
import { question } from "./events.js";
import { OutputView } from "./output.js";

export class CellRow {
  node = el("article");
  #status = el("div.status");
  #questions = el("div.questions");
  #output;

  show(entry) {
    if (!entry.task) return this.#showMarker(entry);
    const { task } = entry;
    if (!this.#output) this.#build(entry);
    this.node.dataset.state = task.state;
    showList(this.#status, [task.state], () => status(task));
    showList(this.#questions, Object.values(entry.questions ?? {}), question);
    this.#output.show(entry.output);
  }

  #build({ task, code }) {
    this.#output = new OutputView(task.task_id);
    const source = code ? highlight(code.replace(/^\n+/, "").trimEnd()) : task.label;
    const author = task.kind === "init" ? task.label : task.client;
    const heading = el(
      "div.heading",
      el("b", task.kind === "cell" ? `[${task.cell}]` : task.kind),
      el("span.clipped", joined(author, task.at && `at ${task.at}`), " · ", moment(task.started)),
      el("span.on-hover.grow", el("code", task.task_id), code && copyButton(code, "Copy the code")),
      this.#status,
    );
    this.node.className = "cell";
    this.node.dataset.task = task.task_id;
    this.node.append(
      heading,
      el("div.block.source", el("pre", source)),
      el("p.where"),
      this.#questions,
      this.#output.node,
    );
  }

  #showMarker({ time, text, event }) {
    const crashed = event?.meta.kind === "kernel_crashed";
    this.node.className = crashed ? "marker crashed" : "marker";
    const title = text ?? (crashed ? "Kernel crashed" : "Kernel stopped");
    const details = event && (crashed ? event.content : event.content.split("\n").slice(1).join("\n"));
    this.node.replaceChildren(
      el("p", el("span", title, " · ", moment(time))),
      ...(details ? [el("pre", details)] : []),
    );
  }
}

function stateOf({ state, started }) {
  return state === "running" ? el("span.state.running", clock(started)) : el("span.state.waiting", state);
}

function status(task) {
  if (!task.done) return el("span", stateOf(task), cancelButton(task));
  return el("span", task.state !== "done" && el(`span.tag.${task.state}`, task.state), duration(task.seconds));
}
