// What the top of the page says: the kernel's state, trouble with it, and pending gates.

import { copyButton, effectButton } from "../actions.js";
import { post, Unauthorized, Unreachable } from "../api.js";
import { byId, el, joined, prose, setText, showList } from "../dom.js";
import { KERNEL } from "../place.js";
import { clock, moment } from "../time.js";

export function showKernel(kernel) {
  const { project = "", gates = [], clients = [] } = kernel;
  const name = joined(kernel.name ?? "repld", KERNEL);
  const [tone, label, notice] = condition(kernel);
  setText(byId("project-name"), name);
  setText(byId("project-path"), project);
  const names = [...new Set(clients)].join(", ");
  setText(byId("facts"), kernel.pid ? joined(names, `Python ${kernel.python_version}`, `pid ${kernel.pid}`) : "");
  byId("facts").title = kernel.python ?? "";
  document.title = `${gates.length ? `(${gates.length}) ` : ""}${name} · repld`;
  document.body.classList.remove("offline");
  showState(tone, label, notice);
  showList(byId("gates"), gates, gate);
}

export function showFailure(error) {
  let notice = { title: "The dashboard failed.", text: error.message };
  if (error instanceof Unauthorized) {
    notice = { title: "This page needs its private link.", text: error.message };
  } else if (error instanceof Unreachable) {
    const text = "What you see is out of date; the kernel is not affected. Run `repld dashboard` for a new link.";
    notice = { title: "The dashboard has stopped.", text };
  }
  document.title = "Offline · repld";
  document.body.classList.add("offline");
  showState("off", "Offline", notice);
  showList(byId("gates"), [], gate);
}

function condition({ state, ending, reason, error, gates, tasks, paused }) {
  if (error) return ["bad", "Unknown", { title: "The kernel's state cannot be read.", text: error }];
  if (state === "silent") {
    return ["waiting", "Not answering", { title: "What you see may be out of date.", text: reason }];
  }
  if (state === "running") {
    if (gates.length) return ["waiting", "Waiting for you"];
    if (paused) return ["waiting", "Paused"];
    return tasks.total ? ["running", "Busy"] : ["good", "Idle"];
  }
  if (ending?.meta.kind === "kernel_crashed") {
    return ["bad", "Crashed", { time: ending.time, text: ending.content.split("\n")[0], offersStart: true }];
  }
  const text = "Your agent's next call starts one, and this page will follow it.";
  return ["off", "Stopped", { title: "No kernel is running.", text, offersStart: true }];
}

function showState(tone, label, notice) {
  byId("state").className = `state ${tone}`;
  setText(byId("state"), label);
  showList(byId("notice"), notice ? [{ ...notice, tone }] : [], banner);
}

function banner({ tone, title, time, text, offersStart }) {
  const start = offersStart && effectButton("start", "button.primary", "Start a kernel", () => post("kernel/start"));
  const lead = time ? el("b", "At ", moment(time), ":") : el("b", title);
  return el(`div.banner.${tone}`, el("p.grow", lead, " ", prose(text)), start);
}

function gate({ prompt, answers, commands, expires, default: fallback }) {
  const then = fallback === null ? "." : `, and then the answer is ${fallback}.`;
  const expiry = expires && [" It expires in ", clock(expires, -1), then];
  const text = el("div.grow", el("p.prompt", prompt), el("p.quiet", `In a terminal, answer ${answers}.`, expiry));
  return el("div.banner.waiting.gate", text, el("div.commands", commands.map(command)));
}

function command(line) {
  return el("div.command", el("code", line), copyButton(line.replace(/ANSWER$/, ""), `Copy ${line}`));
}
