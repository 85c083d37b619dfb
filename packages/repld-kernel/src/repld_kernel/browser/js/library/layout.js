// The document as it is drawn: through shadow roots and slots, and without what a person cannot see.

const closedRoots = new WeakMap();
const PILL = "repld-pill";

const squash = (text) => text.replace(/[\s\u200b\ufeff]+/g, " ").trim();
const hasArea = (box) => box.width > 0 && box.height > 0;
const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);

// A form's fields shadow its own properties, so one named "id" or "labels" must not be taken for them.
const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);
const labelsOf = (element) => (element.labels instanceof NodeList ? [...element.labels] : []);

// Remembers a function of one element until the current step returns to the page.
function perStep(compute) {
  let known = null;
  return (element) => {
    if (!known) queueMicrotask(() => (known = null));
    known ??= new Map();
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element);
  };
}

const styleOf = perStep((element) => getComputedStyle(element));

function parentOf(node) {
  const parent = node.parentNode;
  if (node.assignedSlot) return node.assignedSlot;
  const slots = closedRoots.get(parent)?.querySelectorAll("slot") ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? node.parentElement ?? parent?.host ?? null;
}

function childrenOf(element) {
  const slotted = element.localName === "slot" ? element.assignedNodes() : [];
  if (slotted.length) return slotted;
  if (element.localName === "details" && !element.open) return [...element.querySelectorAll(":scope > summary")];
  const children = [];
  for (let each = (rootOf(element) ?? element).firstChild; each; each = each.nextSibling) children.push(each);
  return children;
}

// The element, and then its ancestors.
function lineage(element) {
  const found = [];
  for (let each = element; each; each = parentOf(each)) found.push(each);
  return found;
}

// Every element below `top`, shadow roots included.
function* descendants(top) {
  for (const root of top === document ? [top] : [top, rootOf(top)].filter(Boolean)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) {
      yield walker.currentNode;
      const inner = rootOf(walker.currentNode);
      if (inner) yield* descendants(inner);
    }
  }
}

// Makes a test of whether an element, or any ancestor, passes `test`.
function isWithin(test) {
  const within = perStep((element) => test(element) || (parentOf(element) ? within(parentOf(element)) : false));
  return within;
}

const inPill = isWithin((element) => element.localName === PILL);

// Whether it hides itself and all inside it, in any of the ways that menus and drawers are closed.
const isClosed = perStep((element) => {
  const style = styleOf(element);
  const { display } = style;
  if (display === "none") return true;
  if (
    display === "contents" ||
    display.startsWith("table-") ||
    element === document.body ||
    element === document.documentElement
  )
    return false;
  const { position } = style;
  if (position !== "static" && style.opacity === "0" && style.pointerEvents === "none") {
    return ![...descendants(element)].some((each) => styleOf(each).pointerEvents !== "none");
  }
  const isPlaced = position === "fixed" || position === "absolute";
  if (!isPlaced && (display === "inline" || element.localName === "input")) return false;
  const clips = !style.overflow.includes("visible");
  const isMoved = () => style.transform !== "none" || style.translate !== "none" || style.marginLeft.startsWith("-");
  if (!isPlaced && !clips && !isMoved()) return false;
  const box = element.getBoundingClientRect();
  if (hasArea(box)) return isOffStage(element, box);
  const isFlat = clips && !element.matches("input, textarea");
  return isFlat && ![...descendants(element)].some((each) => escapes(each, element));
});

function escapes(element, clipper) {
  const { position } = styleOf(element);
  if (position !== "fixed" && position !== "absolute") return false;
  return (
    !lineage(element.offsetParent).includes(clipper) && hasArea(element.getBoundingClientRect()) && !isClosed(element)
  );
}

// Beyond an edge that no scrolling passes.
function isOffStage(element, box) {
  if (element.matches("textarea, input:not([type=checkbox], [type=radio])")) return false; // how editors take keys
  const isBeside = (stage) => box.right <= stage.left + 1 || box.left >= stage.right - 1;
  if (styleOf(element).position === "fixed") {
    return (
      isBeside({ left: 0, right: document.documentElement.clientWidth }) || box.bottom <= 0 || box.top >= innerHeight
    );
  }
  for (const each of lineage(element).slice(1)) {
    const { overflowX, position } = styleOf(each);
    if (/auto|scroll/.test(overflowX) && each.scrollLeft) return false;
    if (/hidden|clip/.test(overflowX)) return each.clientWidth > 2 && isBeside(each.getBoundingClientRect());
    if (position === "fixed") return box.right <= 0;
    if (overflowX !== "visible") break;
  }
  return box.right + scrollX <= 0 && styleOf(document.documentElement).direction === "ltr";
}

const isInClosed = isWithin(isClosed);

function ownBoxes(element) {
  const boxes = [...element.getClientRects()].filter(hasArea);
  if (boxes.length) return boxes;
  const range = document.createRange();
  range.selectNodeContents(element);
  const inside = element.localName === "slot" ? element.assignedElements().flatMap(ownBoxes) : range.getClientRects();
  return [...inside].filter(hasArea);
}

function isDrawn(element) {
  const { display, visibility } = styleOf(element);
  if (visibility !== "visible" || (display !== "contents" && !element.checkVisibility())) return false;
  return !isInClosed(element) && ownBoxes(element).length > 0;
}

// A field that nobody sees, through which a widget or a code editor takes keys.
function isProxy(element) {
  const isSpeck = (each) => each.offsetWidth < 8 || each.offsetHeight < 8;
  const parent = parentOf(element);
  return (
    styleOf(element).opacity === "0" ||
    isSpeck(element) ||
    (parent && styleOf(parent).overflow === "hidden" && isSpeck(parent))
  );
}

// A styled checkbox is often a hidden input, which its label stands for.
const standIns = (element) =>
  element.matches("input:is([type=checkbox], [type=radio], [type=file])") ? labelsOf(element) : [];

function isVisible(element) {
  return (
    isDrawn(element) ||
    (element.localName === "input" &&
      labelsOf(element).some((label) => isDrawn(label) && (standIns(element).length || element.checkVisibility())))
  );
}

// Whether the page has put it out of use, as it does with what lies behind a modal dialog.
const isSetAside = (element) => attribute(element, "aria-hidden") === "true" || attribute(element, "inert") !== null;

function topModal() {
  const hit = document.elementFromPoint(0, 0); // a modal dialog's backdrop covers the window
  let inner = hit;
  while (inner && rootOf(inner) && !inner.matches(":modal")) {
    const next = rootOf(inner).elementFromPoint(0, 0);
    inner = next === inner ? null : next;
  }
  return lineage(inner).find((each) => each.matches(":modal")) ?? null;
}
