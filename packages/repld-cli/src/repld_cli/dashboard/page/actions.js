// What buttons do, and how they report a failure.

import { post } from "./api.js";
import { byId, el, prose } from "./dom.js";

const TOASTS = 3;

/** A message that is about a task goes when that ends. */
export function toast(message, task = "") {
  const dismiss = el("button.small", { onclick: () => box.remove() }, "Dismiss");
  const box = el("div.toast", el("p", prose(message)), dismiss);
  Object.assign(box.dataset, { about: task, time: Date.now() / 1000 });
  byId("toasts").replaceChildren(...[...byId("toasts").children, box].slice(-TOASTS));
}

export function expireToasts({ started, tasks, tickers }) {
  const running = [tasks, tickers].flatMap((each) => each?.listed ?? []).map((task) => task.task_id);
  for (const box of [...byId("toasts").children]) {
    const { about, time } = box.dataset;
    if (started > time || (about && !running.includes(about))) box.remove();
  }
}

export const clearToasts = () => byId("toasts").replaceChildren();

/** Runs `work` once at a time. The button is not disabled meanwhile, since it would lose the focus. */
export async function perform(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  clearToasts();
  try {
    await work();
  } catch (error) {
    toast(error.message);
  } finally {
    button.ariaBusy = null;
  }
}

export function actionButton(selector, text, work, ariaLabel = null) {
  const button = el(selector, { type: "button", ariaLabel, onclick: () => perform(button, work) }, text);
  return button;
}

/** A button that changes something in the kernel. `effect` tells it from the others, however often it is drawn. */
export function effectButton(effect, ...rest) {
  const button = actionButton(...rest);
  button.dataset.effect = effect;
  return button;
}

export function copyButton(text, ariaLabel) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = actionButton("button.small.copy", "Copy", copy, ariaLabel);
  return button;
}

export function cancelButton(task) {
  const cancel = async () => {
    const outcome = await post(`tasks/${task.task_id}/cancel`);
    // A plain stop shows in the task itself.
    if (outcome.message !== "Stopped.") toast(outcome.message, outcome.done ? "" : task.task_id);
  };
  return effectButton(`cancel ${task.task_id}`, "button.small.cancel", "Cancel", cancel, `Cancel ${task.label}`);
}
