// The kernel's browser: the connection, watches, tabs, and one tab's console and network.

import { actionButton, perform } from "../actions.js";
import { post } from "../api.js";
import { byId, count, el, joined, matches, prose, setText, showList } from "../dom.js";
import { duration, moment } from "../time.js";

const act = (action, body) => post(`browser/${action}`, body);

export class BrowserView {
  #refresh;
  #target = null;

  constructor(refresh) {
    this.#refresh = refresh;
    onSubmit(byId("connect"), ({ port }) => act("connect", port.value ? { port: port.valueAsNumber } : {}));
    onSubmit(byId("watch"), ({ glob }) => act("watch", { glob: glob.value.trim() }));
    byId("disconnect").onclick = () => perform(byId("disconnect"), () => act("disconnect"));
  }

  get panels() {
    return ["browser", ...(this.#target ? [`console:${this.#target}`, `network:${this.#target}`] : [])];
  }

  show({ connected, address, pages = [], watches = [], error }, search) {
    let status = connected ? `Connected to Chrome at ${address}.` : "Not connected. `repld browser` starts a Chrome.";
    if (connected === undefined) status = "The browser needs a running kernel.";
    byId("browser-status").replaceChildren(...prose(error ?? status));
    byId("connect").hidden = Boolean(connected);
    byId("disconnect").hidden = byId("tabs-section").hidden = !connected;
    showList(byId("watches"), watches, watch, !watches.length && "Watch tabs to capture their console and network.");

    const attached = pages.filter((page) => page.attached);
    const subject = attached.find((page) => page.target === this.#target) ?? attached[0];
    this.#select(subject?.target ?? null);
    byId("logs-section").hidden = !subject;
    for (const label of document.querySelectorAll(".log-subject")) setText(label, subject?.title || subject?.url || "");
    const rows = pages
      .filter((page) => page === subject || matches(search, page.title, page.url))
      .sort((one, other) => other.attached - one.attached)
      .map((page) => ({ ...page, watched: watches.includes(page.target) }));
    showList(byId("pages"), rows, (page) => this.#page(page), !rows.length && "No tabs.");
    for (const choice of byId("pages").querySelectorAll("input")) choice.checked = choice.value === this.#target;
  }

  showConsole({ rows = [], error }, search) {
    const shown = rows.filter((row) => matches(search, row.level, row.text, row.source)).reverse();
    showList(byId("console"), shown, consoleRow, error ?? (!shown.length && "No messages."));
  }

  showNetwork({ rows = [], error }, search) {
    const shown = rows.filter((row) => matches(search, row.method, row.url, row.type, row.status)).reverse();
    showList(byId("network"), shown, networkRow, error ?? (!shown.length && "No requests."));
  }

  #select(target) {
    if (target === this.#target) return;
    this.#target = target;
    this.showConsole({}, "");
    this.showNetwork({}, "");
    this.#refresh();
  }

  #page({ target, url, title, attached, pinned, dialog, watched }) {
    const name = title || url;
    const choice = {
      type: "radio",
      name: "page",
      value: target,
      disabled: !attached,
      onchange: () => this.#select(target),
    };
    const text = el("span.grow", el("p.clipped", name), el("p.quiet.clipped", { title: url }, url));
    const [action, label] = watched ? ["unwatch", "Unwatch"] : ["watch", "Watch"];
    return el(
      "li",
      el("label.line.grow", el("input", choice), text),
      dialog && el("span.tag.cancelled.clipped", { title: dialog }, dialog),
      pinned && el("span.tag", "pinned"),
      attached && el("span.tag.good", "attached"),
      (watched || !attached) &&
        actionButton("button.small", label, () => act(action, { glob: target }), `${label} ${name}`),
    );
  }
}

function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(form.querySelector("button"), () => work(form.elements).then(() => form.reset()));
  };
}

function watch(glob) {
  const remove = actionButton("button.small", "Unwatch", () => act("unwatch", { glob }), `Unwatch ${glob}`);
  return el("span.chip", el("code.clipped", { title: glob }, glob), remove);
}

function consoleRow({ time, level, text, source, count: repeats }) {
  const tone = { error: ".failed", warning: ".cancelled" }[level] ?? "";
  return el(
    "li",
    moment(time),
    el("span.level", el(`span.tag${tone}`, level)),
    el("div.grow", el("pre", text), source && el("p.quiet.clipped", { title: source }, source)),
    repeats > 1 && el("span.tag", `×${count(repeats)}`),
  );
}

function networkRow({ time, method, url, type, status, size, ms, error }) {
  const tone = error || status >= 400 ? ".failed" : status ? ".good" : "";
  const bytes = size !== null && (size < 1024 ? `${size} B` : `${count(Math.round(size / 1024))} KB`);
  return el(
    "li",
    moment(time),
    el("span.level", el(`span.tag${tone}`, String(status ?? (error ? "failed" : "…")))),
    el("p.code.clipped.grow", { title: url }, `${method} ${url}`),
    el("span.quiet.clipped", joined(error, type, bytes, ms !== null && duration(ms / 1000))),
  );
}
