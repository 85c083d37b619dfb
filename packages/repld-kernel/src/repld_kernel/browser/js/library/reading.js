// Reads what is drawn into a flow, which outline/ lays out and masks. A flow is a list of texts that run on,
// nulls that end a line, { pre } for text whose lines count, { more } for the cut end of a list, and nodes.

const UNREAD = words("script style template noscript head datalist title desc defs rp");
const UNMARKED = words(
  "paragraph rowgroup separator term definition blockquote strong emphasis code time caption document",
);
const DEEPEST = 40;
const ENDS_HERE = "input, textarea, select, img, iframe, frame, canvas, video, audio, progress, meter";

// `forPicture` adds all that is on the screen: past the cut of a list, behind a modal, or hidden from screen readers.
function read(handle, { items, chars, needles, forPicture }) {
  let room = chars;
  let cutPage = false;
  const modal = forPicture ? null : topModal();
  const top = handle ? elementOf(handle) : (modal ?? document.body ?? document.documentElement);
  const flow = [];
  if (top) visit(top, flow, { isTop: true, depth: 0 });
  const scroll = !handle && document.scrollingElement ? scrollRoom(document.scrollingElement) : null;
  // As one text, which crosses to the kernel faster. A cut may have split a character in two.
  const whole = (key, value) => (typeof value === "string" ? value.toWellFormed() : value);
  return JSON.stringify({ flow, scroll, title: document.title, cutPage }, whole);

  function isWanted(item) {
    if (!forPicture) return needles?.every((each) => mentions(item, each));
    // One with no height may hold a dialog, and a label may be just above the screen.
    const box = item.getBoundingClientRect();
    return !box.height || (box.bottom > -innerHeight && box.top < innerHeight);
  }

  function spend(flow, text, piece = text) {
    room -= text.length;
    flow.push(piece);
  }

  function visitText(node, flow) {
    const parent = parentOf(node);
    const style = styleOf(parent);
    if (style.visibility !== "visible" || (parent instanceof SVGElement && !parent.closest("text, foreignObject")))
      return;
    const data = node.data.slice(0, Math.max(room, 0) + 2000);
    if (forPicture && data !== node.data) cutPage = true;
    const text = isDotted(parent) ? data.replace(/\S/g, "•") : data;
    const keepsLines = /^(preserve|break-spaces)/.test(style.whiteSpaceCollapse);
    if (keepsLines) spend(flow, text, { pre: text });
    else spend(flow, text.trim(), text.replace(/\s+/g, " "));
  }

  function visit(element, flow, within) {
    const tag = element.localName;
    if (UNREAD.has(tag) || tag === PILL) return;
    if (tag === "br") return void flow.push(within.editor ? { pre: "\n" } : null);
    const style = styleOf(element);
    if (style.display === "none" || (isClosed(element) && !within.isTop)) return;
    const isMuted = !forPicture && isSetAside(element) && !within.isTop && !isLoneIcon(element, within);
    const mayPrint =
      !isMuted && style.visibility === "visible" && (within.depth < DEEPEST || element.matches("a, button, input"));
    const role = mayPrint ? printedRole(element, within) : "";
    // A cell holds its column even if it is blanked out, or has another role.
    if (!CELLS.has(role) && !within.isTop && takesColumn(element)) {
      const cell = { role: "cell", name: "", states: [], acts: false, span: cellSpan(element), flow: [] };
      if (role) cell.flow.push(nodeFor(element, within, role));
      else if (!isMuted) visitInside(element, cell.flow, within);
      return void flow.push(cell);
    }
    if (isMuted) return;
    if (tag === "label" && element.control && standsInFor(element, element.control)) {
      flow.push(nodeFor(element.control, within));
    }
    if (role) return void (standsInFor(labelsOf(element)[0], element) || flow.push(nodeFor(element, within, role)));
    if (style.contentVisibility === "hidden" || element.matches(ENDS_HERE)) return;

    const isBlock = !/^(inline|contents|ruby)/.test(style.display) || tag === "text";
    const edge = isBlock ? null : standsApart(element) ? " " : "";
    const struck = style.textDecorationLine.includes("line-through") && element.textContent.trim() ? "~~" : "";
    const raised = tag === "sup" && /^\s*[-−+]?\d/.test(element.textContent) ? "^" : "";
    flow.push(edge, struck + raised);
    visitInside(element, flow, within);
    flow.push(struck, edge);
  }

  function visitInside(element, flow, { isTop, ...within }) {
    const style = styleOf(element);
    const children = childrenOf(element);
    const isRow = style.display.endsWith("flex") && style.flexDirection.startsWith("row");
    const mayThin =
      children.length > items &&
      !within.editor &&
      !element.closest("pre, code") &&
      declaredRole(element) !== "row" &&
      !(needles && element.querySelector("[rowspan]"));
    const [shown, left] = [new Map(), new Map()];
    const showsGenerated = style.visibility === "visible" && !within.editor; // there it is a placeholder
    let previous = null;
    const [before, after] = showsGenerated ? generated(element) : [];
    if (before) flow.push(before);
    for (const child of children) {
      if (room <= 0) return void (cutPage = true);
      if (child.nodeType === Node.TEXT_NODE) {
        visitText(child, flow);
        if (isRow && child.nextSibling?.nodeType === Node.ELEMENT_NODE) flow.push(" ");
      }
      if (child.nodeType !== Node.ELEMENT_NODE) continue;
      const isItem = mayThin && (forPicture || !child.matches("p, br, h1, h2, h3, h4, h5, h6"));
      const kind = isItem ? declaredRole(child) || child.localName : "";
      const count = shown.get(kind) ?? 0;
      if (kind && count >= items && !isWanted(child)) {
        if (!needles && child.checkVisibility()) left.set(kind, (left.get(kind) ?? 0) + 1);
        continue;
      }
      if (!kind && !isRow) {
        visit(child, flow, within);
        continue;
      }
      const part = [];
      visit(child, part, within);
      const content = part.filter((piece) => piece && (typeof piece !== "string" || piece.trim()));
      const isProse = content.every((piece) => typeof piece === "string");
      if (content.length && (!isProse || part[0] === null)) shown.set(kind, count + 1);
      if (isRow && isProse && content.length && isOneLine(part)) {
        // Boxes side by side read as one line.
        const text = content.join("").trim();
        if (previous && continuesNumber(previous, child) && flow.at(-1) === " ") flow.pop();
        flow.push(text, " ");
        previous = child;
      } else if (content.length || !isRow) for (const piece of part) flow.push(piece);
    }
    if (after) flow.push(after);
    for (const [more, count] of left) flow.push({ more, count, handle: handleOf(element) });
  }

  function nodeFor(element, within, role = roleOf(element)) {
    const isRowPart = role === "row" || CELLS.has(role);
    const acts = isControl(element) || Boolean(behaviour(element));
    const name = isControlRole(role)
      ? nameOf(element)
      : squash(givenName(element) || (element.matches(ENDS_HERE) && attribute(element, "title")) || "");
    const node = { role, name: name.slice(0, 4000), states: statesOf(element), flow: [], acts };
    if (acts || !(isRowPart || role === "listitem" || role === "heading")) node.handle = handleOf(element);
    if (role === "heading") node.level = levelOf(element);
    if (acts && element instanceof SVGTextElement && attribute(element, "fill")) node.hint = attribute(element, "fill");
    if (role === "link") node.url = element.href?.baseVal ?? element.href;
    if (CELLS.has(role)) node.span = cellSpan(element);
    if (role === "canvas") node.size = [element.clientWidth, element.clientHeight];
    if (FIELDS.has(role) || element.matches(ENDS_HERE) || role === "progressbar")
      Object.assign(node, fieldFacts(element, name));
    node.scroll = (element !== document.scrollingElement && scrollRoom(element)) || undefined;
    room -= (acts ? 12 : 2) + (element.matches(ENDS_HERE) ? name.length + Math.min(node.value?.length ?? 0, 1000) : 0);

    if (element.localName === "select") {
      node.options = [...element.options].slice(0, needles ? undefined : items).map((each) => each.label);
      node.optionCount = element.options.length;
    } else if (!element.matches(ENDS_HERE)) {
      if (role === "textbox" && element.isContentEditable) node.isEditor = true;
      const control = PRESSED.has(role) || /^(checkbox|radio|switch)$/.test(role) ? element : within.control;
      visitInside(element, node.flow, { control, editor: within.editor || node.isEditor, depth: within.depth + 1 });
      if (name && NAMED_BY_CONTENT.has(role) && !givenName(element)) node.isNamedByContent = true;
      if (node.flow.length === 1 && node.flow[0] === name && acts && name.length < 100) node.flow = [];
    }
    if (!name && (isControlRole(role) || role === "image")) node.hint = hintOf(element).slice(0, 60);
    return node;
  }
}

function isOneLine(flow) {
  const isText = (piece) => typeof piece === "string" && piece.trim();
  return !flow.slice(flow.findIndex(isText), flow.findLastIndex(isText)).includes(null);
}

// Whether two boxes hold the halves of one figure, as "12" and ".50" do when they touch.
function continuesNumber(left, right) {
  const joint = `${left.textContent.trimEnd().slice(-2)}|${right.textContent.trimStart().slice(0, 2)}`;
  if (!/\d\|([.,:]\d?|%)|(\d?[.,:]|[-−+\p{Sc}])\|\d/u.test(joint)) return false;
  const ink = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  };
  return Math.abs(ink(right).left - ink(left).right) < 2;
}

function cellSpan(cell) {
  const number = (name) => Number(attribute(cell, `aria-${name}`) ?? 0);
  const rows = cell.rowSpan === 0 ? 65534 : cell.rowSpan;
  return {
    columns: cell.colSpan ?? (number("colspan") || 1),
    rows: rows ?? (number("rowspan") || 1),
    index: number("colindex"),
  };
}

function fieldFacts(element, name) {
  const placeholder =
    attribute(element, "placeholder") ??
    attribute(element, "aria-placeholder") ??
    attribute(element, "data-placeholder");
  const bound = (side) => attribute(element, `aria-value${side}`) ?? (element[side] || { min: "0", max: "100" }[side]);
  return {
    value: valueOf(element).slice(0, 20_000),
    placeholder: placeholder && squash(placeholder) !== name ? placeholder : null,
    type: /^(date|time|month|week|color|file)/.test(element.type ?? "") ? element.type : null,
    range: declaredRole(element) === "slider" ? [bound("min"), bound("max")] : null,
    // What else says whether its value is a secret.
    purposes: ["autocomplete", "name", "id"].map((each) => attribute(element, each)).filter(Boolean),
  };
}
