// An element's role. The outline prints it and selectors match it, so the two always agree.

// What only Chrome's protocol can tell. acting/probing.py fills them in.
const listening = new WeakSet();
const internalSemantics = new WeakMap();

const words = (text) => new Set(text.split(" "));
const TAG_ROLES = {
  article: "article",
  aside: "complementary",
  audio: "audio",
  blockquote: "blockquote",
  button: "button",
  canvas: "canvas",
  dd: "definition",
  details: "group",
  dialog: "dialog",
  dt: "term",
  fieldset: "group",
  figure: "figure",
  form: "form",
  frame: "iframe",
  hr: "separator",
  iframe: "iframe",
  li: "listitem",
  main: "main",
  menu: "list",
  meter: "meter",
  nav: "navigation",
  ol: "list",
  optgroup: "group",
  option: "option",
  output: "status",
  p: "paragraph",
  progress: "progressbar",
  search: "search",
  summary: "button",
  table: "table",
  tbody: "rowgroup",
  textarea: "textbox",
  tfoot: "rowgroup",
  thead: "rowgroup",
  tr: "row",
  ul: "list",
  video: "video",
  h1: "heading",
  h2: "heading",
  h3: "heading",
  h4: "heading",
  h5: "heading",
  h6: "heading",
};
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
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
  if (element.isContentEditable && !element.parentElement?.isContentEditable && element.localName !== "html")
    return "textbox";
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
      const headsRow = element.scope
        ? element.scope.startsWith("row")
        : element.parentElement?.querySelector("td:not(:empty)");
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
  if (!listening.has(element) && !(Number(attribute(element, "tabindex") ?? -1) >= 0 && !scrollRoom(element)))
    return "";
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
