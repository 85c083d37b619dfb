// Blacks out secrets for a screenshot. It changes no element, so the page does not notice.

// Should the kernel go away, the human must get the page back.
const COVER_MS = 60_000;
const HIGHLIGHT = "repld-secret";
let uncovering = [];

function coverSecrets(secrets) {
  uncoverSecrets();
  const bare = (text) => text.replace(/\s/g, "");
  const wanted = secrets.map(bare).filter(Boolean);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${HIGHLIGHT}) { color: transparent; background-color: black; text-shadow: none }`);
  const highlight = new Highlight();
  for (const root of allRoots()) {
    for (const range of rangesOf(root, wanted)) highlight.add(range);
    root.adoptedStyleSheets.push(sheet);
    uncovering.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet)));
    for (const field of root.querySelectorAll("input, textarea, select")) {
      if (!wanted.some((secret) => bare(valueOf(field)).includes(secret))) continue;
      const dark = field.animate({ filter: ["brightness(0)", "brightness(0)"] }, COVER_MS);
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
    for (const found of text.matchAll(new RegExp([...secret].map(RegExp.escape).join("\\s*"), "g"))) {
      const range = new Range();
      range.setStart(...placeOf(found.index));
      range.setEnd(...placeOf(found.index + found[0].length));
      yield range;
    }
  }
}
