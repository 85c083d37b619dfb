// A window on a long list. It follows the newest entries until the reader scrolls away or selects text.

import { arrange, count, el, hasSelection, showList } from "../dom.js";

const NEAR_THE_END_PX = 24;

export class TimelineView {
  /** The number of the first entry to show, or null to follow the latest. */
  first = null;
  #rows = new Map();
  #window = { order: [], earlier: 0, later: 0 };
  #Row;
  #refresh;
  #whenEmpty;
  #list = el("div.entries");
  #empty = el("div.empty");
  #earlier = el("button.more", { hidden: true, onclick: () => this.#pin(this.#window.earlier_from) });
  #later = el("button.more", { hidden: true, onclick: () => this.#pin(this.#window.order.at(-this.#overlap)) });
  #latest = el("button.latest.primary", { hidden: true, onclick: () => this.#jump() }, "Jump to latest");
  #content = el("div.content", this.#earlier, this.#list, this.#empty, this.#later);
  #scroller = el("div.scroller", { tabIndex: 0, onscroll: () => this.#onScroll() }, this.#content);
  #lastTop = 0;

  /** A `Row` has a `node` and `show(entry)`. `refresh` asks the server for the window again. */
  constructor(parent, Row, refresh, whenEmpty) {
    this.#Row = Row;
    this.#refresh = refresh;
    this.#whenEmpty = whenEmpty;
    parent.prepend(el("div.timeline", this.#scroller, this.#latest));
    const resizes = new ResizeObserver(() => this.#stick());
    resizes.observe(this.#content);
    resizes.observe(this.#scroller);
  }

  follow() {
    if (hasSelection(this.#list)) getSelection().removeAllRanges();
    this.first = null;
    this.#latest.hidden = true;
    this.#stick();
  }

  show(slice, search) {
    this.#onScroll(); // the event of a scroll that has just happened is still to come
    if (this.first === null && hasSelection(this.#list)) return this.#pin(this.#window.order[0]);
    const keepPlace = this.#markPlace(slice.order);
    for (const entry of slice.entries) {
      const row = this.#rows.get(entry.number) ?? new this.#Row();
      if (row.revision !== entry.revision) row.show(entry);
      this.#rows.set(entry.number, Object.assign(row, { revision: entry.revision }));
    }
    // The server forgot its oldest entries, so the window slid onto some that it never sent.
    if (slice.order.some((number) => !this.#rows.has(number))) return this.#refresh();
    this.#window = slice;
    this.#rows = new Map(slice.order.map((number) => [number, this.#rows.get(number)]));
    arrange(
      this.#list,
      [...this.#rows.values()].map((row) => row.node),
    );
    const nothing = slice.order.length ? "" : search.trim() ? "Nothing matches the filter." : this.#whenEmpty;
    showList(this.#empty, [], null, `${nothing} ${slice.unsearched}`.trim());
    Object.assign(this.#earlier, { hidden: !slice.earlier, textContent: `Show earlier (${count(slice.earlier)})` });
    Object.assign(this.#later, { hidden: !slice.later, textContent: `Show later (${count(slice.later)})` });
    keepPlace();
    this.#stick();
  }

  /** How many entries stay in the window when it moves on: those in sight, and a few more. */
  get #overlap() {
    const top = this.#scroller.getBoundingClientRect().top;
    const inSight = [...this.#rows.values()].filter((row) => row.node.getBoundingClientRect().bottom > top);
    return Math.min(inSight.length + 5, this.#rows.size - 1);
  }

  /** Returns a function that scrolls what the reader sees now back to where it is now. */
  #markPlace(staying) {
    if (this.first === null) return () => {};
    const top = this.#scroller.getBoundingClientRect().top;
    const nodes = staying.map((number) => this.#rows.get(number)?.node);
    const anchor = nodes.find((node) => node?.isConnected && node.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().top;
    return () => {
      if (anchor) this.#scroller.scrollTop += anchor.getBoundingClientRect().top - before;
    };
  }

  #stick() {
    if (this.first !== null) return;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#lastTop = this.#scroller.scrollTop;
  }

  #onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const atEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX;
    const wentUp = scrollTop < this.#lastTop;
    this.#lastTop = scrollTop;
    const isCaughtUp = !wentUp && atEnd && !this.#window.later && !hasSelection(this.#list);
    if (this.first === null && wentUp && !atEnd) this.#pin(this.#window.order[0]);
    else if (this.first !== null && isCaughtUp) this.#jump();
  }

  #pin(first) {
    this.first = first;
    this.#latest.hidden = false;
    this.#refresh();
  }

  #jump() {
    if (document.activeElement === this.#latest) this.#scroller.focus();
    this.follow();
    this.#refresh();
  }
}
