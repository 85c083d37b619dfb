// Blacks out secrets for a screenshot, without changing any element, and afterwards puts the page back as it was.

// Should the kernel go away, the human must get the page back.
const COVER_MS = 60_000;
const HIGHLIGHT = "repld-secret";
// The backdrop counts where an element is transparent.
const BLACK = { filter: "brightness(0)", backdropFilter: "brightness(0)" };
const COMPARED_CHARS = 200; // a much longer pattern does not compile
const uncovering = [];
const scrollingBack = [];

function noteScroll(element) {
  for (const pane of lineage(element)) {
    const place = { left: pane.scrollLeft, top: pane.scrollTop, behavior: "instant" };
    scrollingBack.unshift(() => pane.scrollTo(place));
  }
}

function endPicture() {
  uncoverSecrets();
  for (const undo of scrollingBack.splice(0)) undo();
}

function coverSecrets(secrets) {
  uncoverSecrets();
  const bare = (text) => text.replace(/\s/g, "");
  const wanted = secrets.map(bare).filter(Boolean);
  const sheet = new CSSStyleSheet();
  // A selection is drawn over a highlight.
  sheet.replaceSync(`
    ::highlight(${HIGHLIGHT}) { color: transparent; background-color: black; text-shadow: none }
    ::selection { color: currentcolor !important; background-color: transparent !important }`);
  const highlight = new Highlight();
  for (const root of allRoots()) {
    for (const range of rangesOf(root, wanted)) highlight.add(range);
    root.adoptedStyleSheets.push(sheet);
    uncovering.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet)));
    for (const element of root.querySelectorAll("*")) {
      const text = bare(textBeyondHighlights(element));
      if (!text || !wanted.some((secret) => text.includes(secret))) continue;
      const dark = element.animate([BLACK, BLACK], COVER_MS);
      uncovering.push(() => dark.cancel());
    }
  }
  CSS.highlights.set(HIGHLIGHT, highlight);
  const lapse = setTimeout(uncoverSecrets, COVER_MS);
  uncovering.push(() => (clearTimeout(lapse), CSS.highlights.delete(HIGHLIGHT)));
}

function uncoverSecrets() {
  for (const undo of uncovering.splice(0)) undo();
}

function textBeyondHighlights(element) {
  if (element.matches("input, textarea, select, img, text"))
    return [element.value, element.placeholder, element.alt, element.textContent].join(" ");
  return generated(element).join(" ");
}

// A secret may be spread over several nodes, with spaces that come from the layout.
function* rangesOf(root, secrets) {
  const nodes = [];
  let text = "";
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    nodes.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.data;
  }
  const placeOf = (offset) => {
    const { node, start } = nodes.findLast((each) => each.start <= offset);
    return [node, offset - start];
  };
  for (const secret of secrets) {
    const start = [...secret.slice(0, COMPARED_CHARS)].map(RegExp.escape).join("\\s*");
    const rest = `(?:\\s*\\S){0,${secret.slice(COMPARED_CHARS).length}}`;
    for (const found of text.matchAll(new RegExp(start + rest, "g"))) {
      const range = new Range();
      range.setStart(...placeOf(found.index));
      range.setEnd(...placeOf(found.index + found[0].length));
      yield range;
    }
  }
}
