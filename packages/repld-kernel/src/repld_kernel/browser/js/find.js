// The elements of this document, and of its open shadow roots, that a CSS or text selector names.
// `hidden` and `total` on the array count what it leaves out.
function (kind, wanted, most, withHidden) {
  const roots = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) if (walker.currentNode.shadowRoot) roots.push(walker.currentNode.shadowRoot);
  }
  const all = kind === "css" ? roots.flatMap((root) => [...root.querySelectorAll(wanted)]) : byText();
  const visible = all.filter(isVisible);
  let found = withHidden && !visible.length ? all : visible;

  let rank = 0;
  if (kind !== "css" && found.length) {
    const ranks = found.map((element) => rankOf(textOf(element)));
    rank = ranks.reduce((best, each) => Math.min(best, each));
    found = found.filter((element, index) => ranks[index] === rank);
  }
  return Object.assign(found.slice(0, most), { total: found.length, hidden: all.length - visible.length, rank });

  function squash(text) {
    return text.replace(/\s+/g, " ").trim();
  }

  function textOf(node) {
    const isButton = node.localName === "input" && ["submit", "button", "reset"].includes(node.type);
    return squash(isButton ? node.value : node.textContent);
  }

  function rankOf(text) {
    return text === wanted ? 0 : text.toLowerCase() === wanted.toLowerCase() ? 1 : 2;
  }

  // The innermost elements that hold the text.
  function byText() {
    const needle = wanted.toLowerCase();
    const holds = (node) => textOf(node).toLowerCase().includes(needle);
    const found = new Set();
    const descend = (node) => {
      const holders = [...node.childNodes].filter((child) => child.nodeType !== Node.COMMENT_NODE && holds(child));
      const inner = holders.filter((child) => child.nodeType === Node.ELEMENT_NODE);
      if (!inner.length || inner.length < holders.length) found.add(node instanceof ShadowRoot ? node.host : node);
      inner.filter((child) => !["script", "style", "head", "noscript"].includes(child.localName)).forEach(descend);
    };
    for (const root of roots) {
      const top = root === document ? document.documentElement : root;
      if (top && holds(top)) descend(top);
      [...root.querySelectorAll("input")].filter(holds).forEach((input) => found.add(input));
    }
    return [...found].filter((element) => kind === "text" || textOf(element) === wanted);
  }

  function isVisible(element) {
    if (getComputedStyle(element).display === "contents") {
      const range = document.createRange();
      range.selectNodeContents(element);
      return range.getClientRects().length > 0;
    }
    const hasArea = (each) => [...each.getClientRects()].some((box) => box.width > 0 && box.height > 0);
    // A custom checkbox is often an input of no size, drawn by its label.
    const drawn = [element, ...(element.labels ?? []), ...element.children];
    return element.checkVisibility({ visibilityProperty: true }) && drawn.some(hasArea);
  }
}
