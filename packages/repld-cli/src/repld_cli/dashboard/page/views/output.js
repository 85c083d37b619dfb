// A task's output: blocks of text, pictures and rich forms.

import { actionButton } from "../actions.js";
import { get, getBlob } from "../api.js";
import { arrange, el, onceInSight, setText } from "../dom.js";
import { richBlock } from "./rich.js";

const blobs = new FinalizationRegistry((address) => URL.revokeObjectURL(address));

export class OutputView {
  node = el("div.output");
  #taskId;
  #nodes = new Map();
  #expanded = false;
  #latest;
  #fetching = false;
  #toggle = actionButton("button.small.expand", "", () => this.#expand(!this.#expanded));

  constructor(taskId) {
    this.#taskId = taskId;
  }

  show(output) {
    this.#latest = output;
    this.#expand(this.#expanded).catch(() => this.#expand(false));
  }

  async #expand(expanded) {
    this.#expanded = expanded;
    if (!expanded) return this.#draw(this.#latest);
    if (this.#fetching) return;
    const asked = this.#latest;
    this.#fetching = true;
    const output = await get(`tasks/${this.#taskId}/output`).finally(() => (this.#fetching = false));
    if (this.#expanded) this.#draw(output);
    if (asked !== this.#latest) this.show(this.#latest);
  }

  #draw({ parts, truncated }) {
    const nodes = new Map();
    parts.forEach(({ kind, text, rich }, index) => {
      const key = rich ?? (kind === "picture" ? text : `${kind} ${index}`);
      const node = this.#nodes.get(key) ?? this.#block(kind, text, rich);
      const plain = rich ? node.firstChild : node;
      if (kind !== "picture") setText(plain.firstChild, text.replace(/\n$/, ""));
      if (kind === "value") plain.classList.toggle("table", looksLikeTable(text));
      nodes.set(key, node);
    });
    this.#nodes = nodes;
    setText(this.#toggle, this.#expanded ? "Show less" : "Show more");
    arrange(this.node, [...nodes.values(), ...(truncated || this.#expanded ? [this.#toggle] : [])]);
  }

  #block(kind, text, rich) {
    const plain = kind === "picture" ? this.#picture(text) : textBlock(kind);
    return rich ? richBlock(`tasks/${this.#taskId}/rich/${rich}`, plain, kind === "picture") : plain;
  }

  /** An <img> cannot send the token, so the picture is fetched, once it is nearly in sight. */
  #picture(name) {
    const frame = el("div.picture");
    const load = async () => {
      const address = URL.createObjectURL(await getBlob(`tasks/${this.#taskId}/pictures/${name}`));
      const image = el("img", { src: address, alt: "A picture from this task" });
      blobs.register(image, address);
      await image.decode();
      const zoom = () => frame.classList.toggle("zoomed");
      frame.replaceChildren(el("button", { title: "Full size, or fit", onclick: zoom }, image));
    };
    onceInSight(frame, () => load().catch((error) => frame.replaceChildren(el("p.note", error.message))));
    return frame;
  }
}

const looksLikeTable = (text) => text.trim().includes("\n") && text.split("\n").every((line) => line.length < 400);
const textBlock = (kind) => el(`div.block.${kind}`, el("pre"));
