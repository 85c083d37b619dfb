// An element's role, name, value and states. The tree prints them and selectors match them, so the two always agree.

// What only Chrome's protocol can tell. acting/probing.py fills them in.
const listening = new WeakSet();
const internalSemantics = new WeakMap();

const words = (text) => new Set(text.split(" "));
const TAG_ROLES = {
  article: "article", aside: "complementary", audio: "audio", blockquote: "blockquote", button: "button",
  canvas: "canvas", dd: "definition", details: "group", dialog: "dialog", dt: "term", fieldset: "group",
  figure: "figure", form: "form", frame: "iframe", hr: "separator", iframe: "iframe", li: "listitem", main: "main",
  menu: "list", meter: "meter", nav: "navigation", ol: "list", optgroup: "group", option: "option", output: "status",
  p: "paragraph", progress: "progressbar", search: "search", summary: "button", table: "table", tbody: "rowgroup",
  textarea: "textbox", tfoot: "rowgroup", thead: "rowgroup", tr: "row", ul: "list", video: "video",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
};
const INPUT_ROLES = {
  button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
  range: "slider", reset: "button", search: "searchbox", submit: "button",
};
const FIELDS = words("textbox searchbox spinbutton slider combobox listbox checkbox radio switch");
const PRESSED = words("button link option tab menuitem menuitemcheckbox menuitemradio treeitem clickable draggable");
const CELLS = words("cell gridcell columnheader rowheader");
const NAMED_BY_CONTENT = new Set([...PRESSED, ...CELLS, ...words("checkbox radio switch heading row tooltip")]);
const isControlRole = (role) => FIELDS.has(role) || PRESSED.has(role);

// The role that its markup gives it, or "".
const declaredRole = perStep((element) => {
  const given = attribute(element, "role")?.trim().toLowerCase().split(/\s+/)[0];
  if (given && !["none", "presentation", "generic"].includes(given)) return given === "img" ? "image" : given;
  if (given && !element.matches("a[href]:not([tabindex='-1']), button, input, select, textarea")) return "";
  if (element.isContentEditable && !element.parentElement?.isContentEditable && element.localName !== "html") return "textbox";
  return internalSemantics.get(element)?.role ?? tagRole(element);
});

function tagRole(element) {
  const tableRole = () => (element.closest("table") ? declaredRole(element.closest("table")) : "");
  switch (element.localName) {
    case "a":
    case "area":
      return element.matches(":any-link") ? "link" : "";
    case "input":
      return element.list && element.type !== "range" ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
    case "select":
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "img":
      return attribute(element, "alt") === "" ? "" : "image";
    case "object":
      return element.contentWindow ? "iframe" : "";
    case "svg":
      return "image";
    case "header":
    case "footer":
      if (element.parentElement?.closest("article, aside, main, nav, section")) return "";
      return element.localName === "header" ? "banner" : "contentinfo";
    case "section":
      return element.matches("[aria-label], [aria-labelledby]") ? "region" : "";
    case "tr":
      return tableRole() && "row";
    case "td":
      return tableRole() && (tableRole().endsWith("grid") ? "gridcell" : "cell");
    case "th": {
      const headsRow = element.scope ? element.scope.startsWith("row") : element.parentElement?.querySelector("td:not(:empty)");
      return tableRole() && (headsRow && !element.closest("thead") ? "rowheader" : "columnheader");
    }
    default:
      return Object.hasOwn(TAG_ROLES, element.localName) ? TAG_ROLES[element.localName] : "";
  }
}

// "clickable" or "draggable" if it acts as a control without saying so, or else "".
const behaviour = perStep((element) => {
  if (element.control || element === document.body || element === document.documentElement) return "";
  const { cursor } = styleOf(element);
  const parent = parentOf(element);
  const ownCursor = parent && styleOf(parent).cursor !== cursor ? cursor : "";
  if (/move|grab|-resize/.test(ownCursor) || attribute(element, "draggable") === "true") return "draggable";
  if (ownCursor === "pointer") return parent.closest("label")?.control ? "" : "clickable";
  if (!listening.has(element) && !(Number(attribute(element, "tabindex") ?? -1) >= 0 && !scrollRoom(element))) return "";
  // A large element listens on behalf of what is inside it.
  const { width, height } = element.getBoundingClientRect();
  const isSmall = width * height < (innerWidth * innerHeight) / 4 && element.querySelectorAll("*").length < 30;
  return isSmall ? "clickable" : "";
});

const roleOf = perStep((element) => {
  const declared = declaredRole(element);
  const isPlain = ["", "image", "paragraph", "listitem", "term", "definition"].includes(declared);
  return (isPlain && behaviour(element)) || declared;
});

const isControl = (element) => isControlRole(roleOf(element));

const nameOf = perStep((element) => {
  const own = givenName(element) || (NAMED_BY_CONTENT.has(roleOf(element)) ? textOf(element, element) : "");
  const fallback = ["title", "placeholder", "aria-placeholder", "data-placeholder"].map((name) => attribute(element, name));
  return squash(own || fallback.find(Boolean) || "");
});

// The name that it has apart from its content.
function givenName(element) {
  const ids = attribute(element, "aria-labelledby")?.split(/\s+/) ?? [];
  const sources = ids.map((id) => element.getRootNode().getElementById?.(id)).filter(Boolean);
  const textFrom = (source) => attribute(source, "aria-label") || textOf(source, element) || squash(source.textContent);
  const direct = sources.map(textFrom).join(" ").trim() || attribute(element, "aria-label")?.trim();
  if (direct) return direct;
  const labelled = labelsOf(element).map((label) => textOf(label, element)).join(" ").trim();
  if (labelled) return labelled;
  if (element.matches("input:is([type=submit], [type=reset], [type=button])")) {
    return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  if (element.matches("img, area, input[type=image]")) return attribute(element, "alt") ?? "";
  if (element.matches("option, optgroup")) return element.label;
  const captioned = element instanceof SVGElement || element.matches("fieldset, table, figure");
  const caption = captioned && element.querySelector(":scope > :is(legend, caption, figcaption, title)");
  if (!caption) return internalSemantics.get(element)?.name ?? "";
  return element instanceof SVGElement ? caption.textContent : textOf(caption, element);
}

// Its text as it reads. In the name of `named`, pictures and labelled parts count, and fields and sublists do not.
function textOf(element, named = null) {
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "title") return "";
    const style = styleOf(node);
    if (node !== element) {
      if (style.display === "none" || style.visibility !== "visible") return "";
      if (node.matches("br, select, textarea, style, script")) return " ";
      if (named && (node === named || isSetAside(node) || /^(group|menu|listbox)$/.test(declaredRole(node)))) return " ";
      if (named && !declaredRole(named) && isControlRole(declaredRole(node))) return " ";
      const label = named && !FIELDS.has(declaredRole(node)) && (attribute(node, "aria-label") || pictureName(node));
      if (label) return ` ${label} `;
    }
    const text = generated(node).join(childrenOf(node).map(read).join(""));
    return node !== element && standsApart(node) ? ` ${text} ` : text;
  };
  return squash(read(element));
}

const pictureName = (element) => (element.matches("img, svg") ? givenName(element) : !element.firstChild && attribute(element, "title"));

function standsApart(element) {
  const style = styleOf(element);
  if (style.display === "contents") return false;
  return style.display !== "inline" || ["marginLeft", "marginRight", "paddingLeft", "paddingRight"].some((side) => parseFloat(style[side]) > 2);
}

// The text that a style sheet puts before and after it. An icon font's glyphs are no text.
const generated = perStep((element) =>
  ["::before", "::after"].map((where) => {
    const text = /^"((?:[^"\\]|\\.)*)"$/.exec(getComputedStyle(element, where).content)?.[1];
    return text ? text.replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1").replace(/\p{Co}/gu, "") : "";
  }),
);

const isDotted = (element) => styleOf(element).webkitTextSecurity !== "none";

function valueOf(element) {
  if (element.localName === "select") return [...element.selectedOptions].map((each) => each.label).join(", ");
  if (element.type === "file") return [...element.files].map((each) => each.name).join(", ");
  if (element.type === "password" || (element.matches("input, textarea") && isDotted(element))) return "•".repeat(element.value.length);
  const spoken = attribute(element, "aria-valuetext");
  if (spoken) return spoken;
  if (element.matches("input, textarea")) return /^(button|checkbox|radio|switch)$/.test(declaredRole(element)) ? "" : element.value;
  return element.matches("progress[value], meter") ? String(element.value) : (attribute(element, "aria-valuenow") ?? "");
}

const isDisabled = (element) => lineage(element).some((each) => each.matches("[aria-disabled=true], :disabled:not(fieldset)"));

// "true", "false" or "mixed", or null for what cannot be checked.
function checkedState(element) {
  if (!element.matches("input:is([type=checkbox], [type=radio])")) {
    return attribute(element, "aria-checked") ?? internalSemantics.get(element)?.checked ?? null;
  }
  return element.indeterminate ? "mixed" : String(element.checked);
}

function statesOf(element) {
  const aria = (name) => attribute(element, `aria-${name}`);
  const expanded = element.localName === "summary" ? String(element.parentElement?.open) : aria("expanded");
  const isField = "validity" in element || element.localName.includes("-");
  const settings = {
    disabled: (isField && element.matches(":disabled")) || aria("disabled"),
    checked: checkedState(element),
    pressed: aria("pressed"),
    selected: aria("selected"),
    current: aria("current"),
    expanded,
    collapsed: expanded === "false" && declaredRole(element) !== "combobox",
    invalid: aria("invalid") ?? (isField && element.matches(":user-invalid")),
    multiline: element.localName === "textarea",
    required: element.required === true || aria("required"),
    readonly: element.readOnly === true || aria("readonly"),
    modal: (element.localName === "dialog" && element.matches(":modal")) || aria("modal"),
    focused: element.getRootNode().activeElement === element && !rootOf(element) && element !== document.body,
  };
  const on = Object.entries(settings).filter(([, setting]) => setting && setting !== "false");
  return on.map(([state, setting]) => (setting === "mixed" ? `${state}=mixed` : state));
}

// What its markup suggests of a thing with no name, such as an icon.
function hintOf(element) {
  const parts = [element, ...element.querySelectorAll("img, svg, use, i, [class*=icon i]")].slice(0, 4);
  const file = (address) => (/^(data|blob):/.test(address ?? "") ? null : /([^/#?"]+)(\?[^#]*)?"?\)?$/.exec(address ?? "")?.[1]);
  const picture = (style) => [style.content, style.backgroundPosition === "0% 0%" ? style.backgroundImage : ""].find((each) => each.startsWith("url("))?.slice(5);
  const classes = (each) => [...each.classList].filter((name) => /^[a-z][a-z_-]+$/i.test(name));
  const clues = parts.flatMap((each) => [
    attribute(each, "data-icon"),
    each !== element && attribute(each, "title"),
    file(each.localName === "use" ? each.href.baseVal : (attribute(each, "src") ?? picture(styleOf(each)))),
    classes(each).findLast((name) => /^(fa|bi|mdi|lucide|glyphicon)-|icon-(?!only|button)/i.test(name)),
  ]);
  const marks = [attribute(element, "name"), attribute(element, "id"), attribute(element, "data-testid")];
  const ligature = PRESSED.has(roleOf(element)) && squash(element.textContent).slice(0, 30);
  const clue = [...clues, ligature, ...marks].find(Boolean) ?? (classes(element).slice(0, 2).join(" ") || (element.matches("img, svg") && declaredRole(element) !== roleOf(element) ? "picture" : ""));
  if (element instanceof SVGGeometryElement) return `${element.localName} ${attribute(element, "fill") ?? ""} ${clue}`.trim();
  const isSwatch = !declaredRole(element) && !element.firstElementChild && clue.length < 20 && !styleOf(element).backgroundColor.startsWith("rgba");
  return isSwatch ? `${clue} ${styleOf(element).backgroundColor}`.trim() : clue;
}

const tagOf = (element) =>
  element.localName + (attribute(element, "id") ? `#${attribute(element, "id")}` : element.classList[0] ? `.${element.classList[0]}` : "");

// How a message names it.
function describe(element) {
  const role = roleOf(element);
  const isBrief = !FIELDS.has(role) && element.childElementCount < 5 && element.textContent.length < 400;
  const name = nameOf(element) || (isBrief ? textOf(element) : "");
  return { role: role && name ? role : [role, tagOf(element)].join(" ").trim(), name: name.slice(0, 400) };
}
