// The Events view: its entries, and the output that belongs to no task.

import { arrange, byId, el, joined, prose, setPreformatted } from "../dom.js";
import { moment } from "../time.js";
import { OutputView } from "./output.js";

export class EventRow {
  node = el("article.event");

  show({ time, event, trouble, questions }) {
    if (!event) return this.#fill(time, "question", ".waiting", Object.values(questions).map(question));
    const { kind = "notify", ...meta } = event.meta;
    const details = joined(...Object.entries(meta).map(([key, value]) => `${key}=${value}`));
    this.#fill(time, kind, trouble ? ".failed" : "", [
      setPreformatted(el("pre"), event.content),
      details && el("p.quiet.clipped", { title: details }, details),
    ]);
  }

  #fill(time, kind, tone, body) {
    const tag = el(`span.tag.clipped${tone}`, { title: kind }, kind);
    this.node.replaceChildren(moment(time), tag, el("div.block", body));
  }
}

export function question({ prompt, ending }) {
  const outcome = ending ? `This question ${ending}` : "Waiting for your answer";
  return el("div.question", el("p.prompt", prompt), el("p.quiet", prose(outcome)));
}

export class AmbientView {
  #kernels = new Map();
  #search;
  #list = el("div");
  #note = el("p.note");

  constructor() {
    byId("ambient").append(this.#list);
  }

  show({ kernels = [], note = "" }, search) {
    // An expanded view would fetch all of its output, whatever the filter.
    if (search !== this.#search) this.#kernels.clear();
    this.#search = search;
    this.#kernels = new Map(kernels.map((each) => [each.id, this.#kernels.get(each.id) ?? ambientOf(each)]));
    for (const { id, output } of kernels) this.#kernels.get(id).view.show(output);
    this.#note.textContent = note;
    arrange(this.#list, [this.#note, ...[...this.#kernels.values()].map((each) => each.node)]);
    byId("ambient-section").hidden = !kernels.length && !note;
  }
}

function ambientOf({ id, started }) {
  const view = new OutputView(id);
  const marker = el("div.marker", el("p", el("span", "From the kernel started at ", moment(started))));
  return { view, node: el("div", marker, view.node) };
}
