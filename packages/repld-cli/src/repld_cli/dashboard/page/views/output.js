// A task's output: blocks of text, pictures and rich forms.

import { actionButton } from "../actions.js";
import { get, getBlob } from "../api.js";
import { arrange, el, hasSelection, onceInSight, setPreformatted, setText } from "../dom.js";
import { richBlock } from "./rich.js";

const blobs = new FinalizationRegistry((address) => URL.revokeObjectURL(address));

// What waits for a selection to go, since drawing it would clear that.
const held = new Set();
document.addEventListener("selectionchange", () => {
  for (const view of [...held]) view.resume();
});

export class OutputView {
  node = el("div.output");
  #taskId;
  #nodes = new Map();
  #expanded = false;
  #latest;
  #fetching = false;
  #toggle = actionButton("button.small.expand", "", () => this.#flip());

  constructor(taskId) {
    this.#taskId = taskId;
  }

  show(output) {
    this.#latest = output;
    this.#expand(this.#expanded).catch(() => this.#expand(false));
  }

  resume() {
    if (!hasSelection(this.node) && held.delete(this)) this.show(this.#latest);
  }

  async #flip() {
    getSelection().removeAllRanges();
    await this.#expand(!this.#expanded);
    for (const block of this.node.querySelectorAll(".block")) block.scrollTop = 0;
    this.node.scrollIntoView({ block: "nearest" });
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
      if (kind !== "picture") this.#write(plain.firstChild, text.replace(/\n$/, ""));
      nodes.set(key, node);
    });
    this.#nodes = nodes;
    this.node.classList.toggle("expanded", this.#expanded);
    setText(this.#toggle, this.#expanded ? "Show less" : "Show more");
    arrange(this.node, [...nodes.values(), ...(truncated || this.#expanded ? [this.#toggle] : [])]);
  }

  #write(pre, text) {
    if (hasSelection(pre) && !text.startsWith(pre.textContent)) held.add(this);
    else setPreformatted(pre, text);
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

const textBlock = (kind) => el(`div.block.${kind}`, el("pre"));
