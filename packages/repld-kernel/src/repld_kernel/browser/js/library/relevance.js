// Which elements get a line of their own in the outline.

// The role under which it gets a line of its own, or "" if only its content shows.
function printedRole(element, { control }) {
  const role = isTableRow(element) ? "row" : roleOf(element);
  if (role === "clickable" || role === "draggable") {
    const isOwn = !control || (listening.has(element) && (!declaredRole(control) || isIconIn(element, control)));
    if (isOwn && ownBoxes(element).length && !onlyWrapsControls(element) && !isWindowEdge(element)) return role;
    return "";
  }
  if (role === "image" || (!role && isIcon(element))) {
    if (element.querySelector("text, a") || [...element.querySelectorAll("*")].some(behaviour)) return "";
    const { width, height } = element.getBoundingClientRect();
    return !control && (nameOf(element) || (width > 4 && height > 4)) ? "image" : "";
  }
  if (role && !UNMARKED.has(role)) return role;
  return scrollRoom(element) && element !== document.scrollingElement ? "scrollable" : "";
}

const isTableRow = (element) => element.localName === "tr" && Boolean(tagRole(element));

function takesColumn(element) {
  const isNative = element.localName === "td" || element.localName === "th";
  return isNative
    ? Boolean(element.parentElement) && isTableRow(element.parentElement)
    : CELLS.has(declaredRole(element));
}

// A wrapper that hears the events of the controls inside it is no control itself.
function onlyWrapsControls(element) {
  if (behaviour(element) === "draggable") return false;
  const all = [...descendants(element)];
  const isSection = (each) =>
    /^(list|table|grid|tree|tablist|menu|textbox|searchbox|combobox|listbox|alert)$/.test(declaredRole(each));
  if (styleOf(element).cursor !== "pointer" && all.some((each) => isSection(each) && isVisible(each))) return true;
  const inner = all.filter((each) => isControl(each) && isVisible(each));
  if (!inner.length) return false;
  return piecesOf(element).every((text) =>
    inner.some((each) => piecesOf(each).includes(text) || nameOf(each).includes(text)),
  );
}

// A window has eight handles to resize it by, and its last corner does for them all.
const isWindowEdge = (element) => /^(n|e|s|w|ne|nw|sw)-resize/.test(styleOf(element).cursor);

const isIcon = (element) =>
  element.matches(":is(i, span):empty") && /(^|\s)(fa|bi|mdi|glyphicon|icon)-/.test(element.className);

// Pages hide icons from screen readers even when an icon is the whole button, or the whole cell.
function isLoneIcon(element, { control }) {
  if (control || element.textContent.trim() || element.matches("input, select, textarea, iframe")) return false;
  const parent = parentOf(element);
  return isControl(element) || (CELLS.has(declaredRole(parent)) && !parent.textContent.trim());
}

const standsInFor = (label, control) =>
  Boolean(label) && standIns(control)[0] === label && !isDrawn(control) && isDrawn(label);

// A cheap test that spares reading the items of a long list in which `find=` can match nothing.
function mentions(element, needle) {
  const has = (text) => typeof text === "string" && text.toLowerCase().includes(needle);
  const mayShow = (each) =>
    rootOf(each) ||
    each.matches("iframe, slot") ||
    has(each.value) ||
    each.getAttributeNames().some((name) => has(attribute(each, name)));
  return has(element.textContent) || mayShow(element) || [...element.querySelectorAll("*")].some(mayShow);
}
