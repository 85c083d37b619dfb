// A button that has just moved takes no click, since the click was aimed at what was there before.

const LOOK_MS = 100;
const SETTLE_MS = 500;

/** By `keyOf`: where each button with an effect is, and since when. */
let spots = new Map();

const keyOf = (button) => `${button.closest("ul[id], section, body").id} ${button.dataset.effect}`;

function look() {
  const before = spots;
  spots = new Map();
  for (const button of document.querySelectorAll("[data-effect]")) {
    const { x, y } = button.getBoundingClientRect();
    const known = before.get(keyOf(button));
    const stayed = known && Math.hypot(known.x - x, known.y - y) < 3;
    spots.set(keyOf(button), stayed ? known : { x, y, since: performance.now() });
  }
}

function onClick(event) {
  const button = event.target.closest("[data-effect]");
  // A key's click has no count, and goes to the focused button wherever that is.
  if (!button || !event.detail) return;
  look();
  const isRepeat = event.detail > 1;
  if (!isRepeat && performance.now() - spots.get(keyOf(button)).since > SETTLE_MS) return;
  event.preventDefault();
  event.stopPropagation();
  if (!isRepeat) button.animate({ outline: ["3px solid var(--warning)", "3px solid transparent"] }, 700);
}

export function guardClicks() {
  setInterval(() => document.hidden || look(), LOOK_MS);
  addEventListener("click", onClick, { capture: true });
}
