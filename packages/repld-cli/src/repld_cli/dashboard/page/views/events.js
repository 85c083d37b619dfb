// The Events view: its entries, and the output that belongs to no task.

import { byId, el, joined } from "../dom.js";
import { moment } from "../time.js";
import { OutputView } from "./output.js";

export class EventRow {
  node = el("article.event");

  show({ time, event, alarm }) {
    const { kind = "notify", ...meta } = event.meta;
    const isTrouble = alarm || meta.error === "true" || meta.state === "failed";
    const details = joined(...Object.entries(meta).map(([key, value]) => `${key}=${value}`));
    this.node.replaceChildren(
      moment(time),
      el(isTrouble ? "span.tag.clipped.failed" : "span.tag.clipped", { title: kind }, kind),
      el("div.block", el("pre", event.content), details && el("p.quiet.clipped", { title: details }, details)),
    );
  }
}

export class AmbientView {
  #output = new OutputView("ambient");

  constructor() {
    byId("ambient").append(this.#output.node);
  }

  show({ parts = [], truncated }) {
    byId("ambient-section").hidden = !parts.length;
    this.#output.show({ parts, truncated });
  }
}
