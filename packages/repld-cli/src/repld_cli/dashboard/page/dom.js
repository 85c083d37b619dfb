// Builds elements. A string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

/** `el("p.quiet", { title: "…" }, "text", child)`. Properties are optional; false children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Makes `nodes` the children, moving none that is already in order: a move would cost its focus and selection. */
export function arrange(parent, nodes) {
  const kept = new Set(nodes);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

const drawn = new WeakMap();

/** Shows `items`, drawing only those that differ from last time. `note` comes after them. */
export function showList(parent, items, draw, note) {
  const before = drawn.get(parent) ?? new Map();
  const now = new Map();
  for (const item of items) {
    let key = JSON.stringify(item);
    while (now.has(key)) key += "+";
    now.set(key, before.get(key) ?? draw(item));
  }
  if (note) now.set(note, before.get(note) ?? el(parent.tagName === "UL" ? "li.note" : "p.note", prose(note)));
  drawn.set(parent, now);
  arrange(parent, [...now.values()]);
}

export function onceInSight(element, act) {
  const sight = new IntersectionObserver((seen) => {
    if (!seen.some((each) => each.isIntersecting)) return;
    sight.disconnect();
    act();
  });
  sight.observe(element);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const hasSelection = (element) => !getSelection().isCollapsed && getSelection().containsNode(element, true);

/** Shows text in a `pre`, which scrolls sideways if wrapping would break its columns. */
export function setPreformatted(pre, text) {
  pre.classList.toggle("columns", hasColumns(text));
  // Adding to the text node keeps a selection in it.
  if (pre.firstChild && text.startsWith(pre.textContent)) pre.firstChild.appendData(text.slice(pre.firstChild.length));
  else pre.textContent = text;
  return pre;
}

/** Whether two lines in a row are of one length, or both have gaps or rules between their words. */
function hasColumns(text) {
  const lines = text.split("\n").filter(Boolean);
  const gaps = lines.map((line) => /\S( {2,}|\t| ?[|│┆┃] ?)\S/.test(line));
  return lines.some((line, at) => at && ((gaps[at] && gaps[at - 1]) || isAsLong(line, lines[at - 1])));
}

const isAsLong = (line, other) => line.length > 30 && line.length === other.length;

/** One of repld's own messages, whose `backticks` mark code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));

export const joined = (...pieces) => pieces.filter(Boolean).join(" · ");
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Whether `texts` have each of the filter's words in them. */
export function matches(search, ...texts) {
  const text = texts.join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
