// What buttons do, and how they report a failure.

import { post } from "./api.js";
import { byId, el, prose } from "./dom.js";

const TOASTS = 3;

export function toast(message) {
  const dismiss = el("button.small", { onclick: () => box.remove() }, "Dismiss");
  const box = el("div.toast", el("p", prose(message)), dismiss);
  byId("toasts").replaceChildren(...[...byId("toasts").children, box].slice(-TOASTS));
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
    if (outcome.message !== "Stopped.") toast(outcome.message);
  };
  return actionButton("button.small.cancel", "Cancel", cancel, `Cancel ${task.label}`);
}
