// The elements of this document that a selector names.

const RANKS = { exact: 0, anyCase: 1, wholeWords: 2, part: 3, none: 4 };
const MOST_CANDIDATES = 8;

// Scripts that put no spaces between words have no word edges to find.
const LETTER =
  "[[\\p{L}\\p{N}\\p{M}]--[\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Thai}\\p{scx=Lao}\\p{scx=Khmer}]]";
// Matches between two halves of one word or number, such as "re-|send" or "1|.5".
const MID_WORD = new RegExp(
  `(?<=${LETTER}|\\p{L}[\\-'’])(?=${LETTER})|(?<=\\p{L})(?=[\\-'’]\\p{L})|(?<=\\d)(?=[.,]\\d)|(?<=\\d[.,])(?=\\d)`,
  "vy",
);

function rankOf(text, wanted) {
  if (text === wanted) return RANKS.exact;
  [text, wanted] = [text.toLowerCase(), wanted.toLowerCase()];
  if (text === wanted || text.replace(/[ :*]+$/, "") === wanted) return RANKS.anyCase;
  const splitsWord = (place) => ((MID_WORD.lastIndex = place), MID_WORD.test(text));
  let rank = RANKS.none;
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1)) {
    if (!splitsWord(start) && !splitsWord(start + wanted.length)) return RANKS.wholeWords;
    rank = RANKS.part;
  }
  return rank;
}

// Only the best rank counts. With `orHidden`, matches that are not visible will do if there are no others.
function find({ kind, value, worstRank, role }, orHidden) {
  const search = { css: byCss, text: byText, label: byLabel, role: byRole }[kind];
  const textFor =
    kind === "text" ? shownText : role === "listitem" ? (each) => givenName(each) || textOf(each) : nameOf;
  const ranked = search(kind === "role" ? role : value).map((element) => {
    return { element, rank: kind === "css" || !value ? 0 : rankOf(textFor(element), value) };
  });
  const all = ranked.filter(({ rank }) => rank <= worstRank);
  const ours = all.filter(({ element }) => !inPill(element));
  const modal = kind === "role" ? topModal() : null;
  const isInUse = (element) =>
    kind !== "role" || (!isInSetAside(element) && (!modal || lineage(element).includes(modal)));
  const visible = ours.filter(({ element }) => isVisible(element) && isInUse(element));
  const found = orHidden && !visible.length ? ours : visible;
  const rank = found.reduce((best, each) => Math.min(best, each.rank), RANKS.none);
  const best = found.filter((each) => each.rank === rank).map((each) => each.element);
  return {
    handles: best.slice(0, MOST_CANDIDATES).map(handleOf),
    total: best.length,
    hidden: ours.length - visible.length,
    rank,
    inPill: all.length > ours.length,
  };
}

const isInSetAside = isWithin(isSetAside);

function allRoots() {
  const roots = [document];
  for (const each of descendants(document)) if (rootOf(each)) roots.push(rootOf(each));
  return roots;
}

const byCss = (css) => allRoots().flatMap((root) => [...root.querySelectorAll(css)]);

function byRole(role) {
  const level = /^h(\d)$/.exec(role)?.[1];
  const has = (element) => {
    if (level) return declaredRole(element) === "heading" && levelOf(element) === level;
    if (role === "scrollable") return scrollRoom(element) && element !== document.scrollingElement;
    return role === "clickable" || role === "draggable" ? roleOf(element) === role : declaredRole(element) === role;
  };
  return [...descendants(document)].filter(has);
}

const levelOf = (heading) => attribute(heading, "aria-level") ?? /\d/.exec(heading.localName)?.[0] ?? "2";

function byLabel() {
  const others = "input[type=file], meter, output, progress, button[aria-label]";
  return [...descendants(document)].filter(
    (each) => (FIELDS.has(declaredRole(each)) && each.type !== "hidden") || each.matches(others),
  );
}

const isTextButton = (element) => element.matches("input:is([type=submit], [type=button], [type=reset])");
const shownText = (element) => (isTextButton(element) ? squash(element.value) : textOf(element));

// The words on a button stand for the button.
function controlAround(element) {
  const control = lineage(element)
    .slice(0, 6)
    .find((each) => PRESSED.has(declaredRole(each)));
  return control && control !== element && textOf(control) === textOf(element) ? control : element;
}

// The innermost elements that hold the text. Spaces come from the layout, so this first search ignores them.
function byText(wanted) {
  const bare = (text) => text.replace(/[\s\u200b\ufeff]+/g, "").toLowerCase();
  const needle = bare(wanted);
  const holds = (node) => node.nodeType !== Node.COMMENT_NODE && bare(node.textContent ?? "").includes(needle);
  const found = new Set();
  const descend = (node) => {
    const holders = [...node.childNodes].filter(holds);
    const inner = holders.filter((child) => child.nodeType === Node.ELEMENT_NODE);
    if (!inner.length || inner.length < holders.length) found.add(node instanceof ShadowRoot ? node.host : node);
    inner.filter((child) => !child.matches("script, style, head, noscript")).forEach(descend);
  };
  for (const root of allRoots()) {
    const top = root === document ? document.documentElement : root;
    if (top && holds(top)) descend(top);
    for (const input of root.querySelectorAll("input")) if (isTextButton(input)) found.add(input);
  }
  return [...new Set([...found].map(controlAround))];
}
