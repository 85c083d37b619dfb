// Times and durations, and the clocks that count by themselves.

import { el, setText } from "./dom.js";

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  return el("time", { title: date.toString(), dateTime: date.toISOString() }, dated(date));
}

const today = () => new Date().toDateString();
const dated = (date) => (date.toDateString() === today() ? "" : `${DAY.format(date)} `) + TIME.format(date);

export function duration(seconds) {
  if (seconds < 1) return seconds < 0.001 ? "<1 ms" : `${Math.round(seconds * 1000)} ms`;
  return seconds < 10 ? `${seconds.toFixed(1)} s` : coarse(seconds);
}

function coarse(seconds) {
  const whole = Math.max(Math.floor(seconds), 0);
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(whole / unit));
  if (!minutes) return `${whole} s`;
  if (!hours) return `${minutes} min`;
  return days ? `${days} d ${hours % 24} h` : `${hours} h ${minutes % 60} min`;
}

/** Counts up from a moment, or with `direction` -1 down to it. */
export function clock(origin, direction = 1) {
  const element = el("span.clock");
  Object.assign(element.dataset, { origin, direction });
  wind(element);
  return element;
}

function wind(element) {
  setText(element, coarse((Date.now() / 1000 - element.dataset.origin) * element.dataset.direction));
}

export function startClocks() {
  let day = today();
  setInterval(() => {
    if (!document.hidden) document.querySelectorAll(".clock").forEach(wind);
    if (day === today()) return;
    day = today();
    for (const time of document.querySelectorAll("time")) setText(time, dated(new Date(time.dateTime)));
  }, 1000);
}
