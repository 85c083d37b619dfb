// The row of tabs. The last, Kernel, exists only in a window too narrow for the sidebar.

import { byId } from "../dom.js";

const nameOf = (tab) => tab.getAttribute("aria-controls");

export class Tabs {
  #tabs = [...document.querySelectorAll("[role=tab]")];
  #onChoose;
  current;

  /** `onChoose` is given a view's name, and is to call `show`. */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    for (const tab of this.#tabs) {
      tab.addEventListener("click", () => this.#choose(tab));
      tab.addEventListener("keydown", (event) => this.#onKey(event, tab));
    }
  }

  get #available() {
    return this.#tabs.filter((tab) => tab.offsetParent);
  }

  /** That view, or the first if the window has no such tab. */
  viewFor(name) {
    return this.#available.map(nameOf).includes(name) ? name : nameOf(this.#tabs[0]);
  }

  show(name) {
    this.current = document.body.dataset.view = this.viewFor(name);
    for (const tab of this.#tabs) {
      const [panel, isChosen] = [byId(nameOf(tab)), nameOf(tab) === this.current];
      tab.ariaSelected = String(isChosen);
      tab.tabIndex = isChosen ? 0 : -1;
      if (panel.role === "tabpanel") panel.hidden = !isChosen;
    }
  }

  chooseNumber(number) {
    const tab = this.#available[number - 1];
    if (tab) this.#choose(tab);
  }

  #onKey(event, tab) {
    const tabs = this.#available;
    const here = tabs.indexOf(tab);
    const there = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: -1 }[event.key];
    if (there === undefined || event.altKey) return;
    event.preventDefault();
    this.#choose(tabs.at(there % tabs.length));
  }

  #choose(tab) {
    if (nameOf(tab) !== this.current) this.#onChoose(nameOf(tab));
    tab.focus();
  }
}
