// The row of tabs. The last, Kernel, exists only in a window too narrow for the sidebar.

import { byId } from "../dom.js";

const nameOf = (tab) => tab.getAttribute("aria-controls");

export class Tabs {
  #tabs = [...document.querySelectorAll("[role=tab]")];
  #onSelect;
  current;

  constructor(onSelect) {
    this.#onSelect = onSelect;
    for (const tab of this.#tabs) {
      tab.addEventListener("click", () => this.#select(tab));
      tab.addEventListener("keydown", (event) => this.#onKey(event, tab));
    }
    addEventListener("resize", () => {
      if (!this.#available.some((tab) => nameOf(tab) === this.current)) this.#select(this.#tabs[0]);
    });
    this.#show(this.#available.find((tab) => nameOf(tab) === sessionStorage.getItem("view")) ?? this.#tabs[0]);
  }

  get #available() {
    return this.#tabs.filter((tab) => tab.offsetParent);
  }

  selectNumber(number) {
    const tab = this.#available[number - 1];
    if (tab) this.#select(tab);
  }

  #onKey(event, tab) {
    const tabs = this.#available;
    const here = tabs.indexOf(tab);
    const there = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: -1 }[event.key];
    if (there === undefined) return;
    event.preventDefault();
    this.#select(tabs.at(there % tabs.length));
  }

  #select(tab) {
    this.#show(tab);
    tab.focus();
    this.#onSelect();
  }

  #show(chosen) {
    this.current = document.body.dataset.view = nameOf(chosen);
    sessionStorage.setItem("view", this.current);
    for (const tab of this.#tabs) {
      const panel = byId(nameOf(tab));
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      if (panel.role === "tabpanel") panel.hidden = tab !== chosen;
    }
  }
}
