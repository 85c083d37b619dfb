// The kernel's browser: the connection, watches, tabs, and one tab's console and network.

import { effectButton, perform } from "../actions.js";
import { post } from "../api.js";
import { byId, count, counted, el, joined, matches, prose, setText, showList } from "../dom.js";
import { amendPlace, place } from "../place.js";
import { duration, moment } from "../time.js";

const act = (action, body) => post(`browser/${action}`, body);

export class BrowserView {
  #refresh;

  constructor(refresh) {
    this.#refresh = refresh;
    onSubmit(byId("connect"), ({ port }) => act("connect", port.value ? { port: port.valueAsNumber } : {}));
    onSubmit(byId("watch"), ({ glob }) => act("watch", { glob: glob.value.trim() }));
    byId("disconnect").onclick = () => perform(byId("disconnect"), () => act("disconnect"));
  }

  get panels() {
    return ["browser", ...(place().tab ? ["console", "network"] : [])];
  }

  show(state, search) {
    const { status, connected, pages = [], watches = [], watch_labels: labels, error } = state;
    byId("browser-status").replaceChildren(...prose(error ?? connection(state)));
    byId("browser-status").classList.toggle("trouble", ["lost", "unresponsive"].includes(status));
    byId("connect").hidden = Boolean(connected);
    byId("disconnect").hidden = byId("tabs-section").hidden = !connected;
    const chips = watches.map((glob) => ({ glob, label: labels[glob] }));
    showList(byId("watches"), chips, watch, !chips.length && "Watch tabs to capture their console and network.");

    const attached = pages.filter((page) => page.attached);
    const subject = attached.find((page) => page.target === place().tab) ?? attached[0];
    this.#select(subject?.target ?? "");
    byId("logs-section").hidden = !subject;
    for (const label of document.querySelectorAll(".log-subject")) setText(label, subject?.title || subject?.url || "");
    const rows = pages
      .filter((page) => page === subject || matches(search, page.title, page.url, page.target, ...tags(page).flat()))
      .sort((one, other) => other.attached - one.attached)
      .map((page) => ({ ...page, watched: watches.includes(page.target) }));
    const nothing = pages.length ? "No tab matches the filter." : "No tabs.";
    showList(byId("pages"), rows, (page) => this.#page(page), !rows.length && nothing);
    for (const choice of byId("pages").querySelectorAll("input")) choice.checked = choice.value === place().tab;
  }

  showConsole(log) {
    showLog(byId("console"), log, consoleRow, "message");
  }

  showNetwork(log) {
    showLog(byId("network"), log, networkRow, "request");
  }

  #select(tab) {
    if (tab === place().tab) return;
    amendPlace({ tab });
    for (const id of ["console", "network"]) showList(byId(id), [], null);
    this.#refresh();
  }

  #page(page) {
    const { target, url, title, attached, dialog, watched } = page;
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
    const work = () => act(action, { glob: target });
    return el(
      "li",
      el("label.line.grow", el("input", choice), text),
      dialog && el("span.tag.cancelled.clipped", { title: dialog }, dialog),
      tags(page).map(([word, tone]) => el(`span.tag${tone}`, word)),
      (watched || !attached) && effectButton(`${action} ${target}`, "button.small", label, work, `${label} ${name}`),
    );
  }
}

function connection({ status, address }) {
  const sentences = {
    connected: `Connected to Chrome at ${address}.`,
    unresponsive: `Chrome at ${address} is not answering: it is suspended or hung. Its tabs are shown as they last were.`,
    lost: `The connection to Chrome at ${address} was lost: Chrome has closed or crashed.`,
    disconnected: "Not connected. `repld browser` starts a Chrome.",
  };
  return sentences[status] ?? "The browser needs a running kernel.";
}

function tags({ pinned, crashed, attached }) {
  return [pinned && ["pinned", ""], crashed ? ["crashed", ".failed"] : attached && ["attached", ".good"]].filter(
    Boolean,
  );
}

function showLog(list, { rows = [], left_out, held, dropped, error }, draw, noun) {
  const notes = [
    !rows.length && (held ? `Of ${counted(held, noun)}, none matches the filter.` : `No ${noun}s.`),
    left_out && `${counted(left_out, `older ${noun}`)} not shown; the filter searches them too.`,
    dropped && `The kernel has let go of the oldest ${count(dropped)}.`,
  ];
  showList(list, rows.toReversed(), draw, error ?? notes.filter(Boolean).join(" "));
}

function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(form.querySelector("button"), () => work(form.elements).then(() => form.reset()));
  };
}

function watch({ glob, label }) {
  const work = () => act("unwatch", { glob });
  const remove = effectButton(`drop ${glob}`, "button.small", "Unwatch", work, `Unwatch ${label}`);
  return el("span.chip", el("code.clipped", { title: label }, label), remove);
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
    el("p.code.grow.address", { title: url }, `${method} ${url}`),
    el("span.quiet.clipped", joined(error, type, bytes, ms !== null && duration(ms / 1000))),
  );
}
