// A value's rich form. Its HTML is the value's own and may have scripts, so it only ever goes into a sandboxed frame.

import { get } from "../api.js";
import { el, onceInSight, setText } from "../dom.js";

const TALLEST = 640;

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll(".rich iframe")].find((each) => each.contentWindow === source);
  if (frame && Number.isFinite(data)) frame.style.height = `${Math.min(Math.max(data, 24), TALLEST)}px`;
});

/** `plain` is the node of what the agent got. A picture stays in front, and so does text until the web is allowed. */
export function richBlock(path, plain, isPicture) {
  const block = el("div.rich", plain);
  onceInSight(block, async () => {
    const { html, uses_web } = await get(path).catch(() => ({}));
    if (!html) return;
    let frame;
    const show = (rich) => {
      frame?.remove();
      frame = rich ? sandbox(html, uses_web) : null;
      plain.hidden = rich;
      if (frame) plain.after(frame);
      setText(toggle, rich ? "What the agent got" : uses_web ? "Rich form (loads from the web)" : "Rich form");
    };
    const toggle = el("button.small.form", { onclick: () => show(!frame) });
    block.append(toggle);
    show(!isPicture && !uses_web);
  });
  return block;
}

function sandbox(html, usesWeb) {
  const frame = el("iframe", { title: "A value from this task", sandbox: "allow-scripts" });
  frame.src = usesWeb ? "/frame.html?web" : "/frame.html";
  frame.addEventListener("load", () => frame.contentWindow.postMessage(html, "*"), { once: true });
  return frame;
}
