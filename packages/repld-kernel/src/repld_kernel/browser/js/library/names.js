// An element's name, after the accessible name rules, and how messages speak of it.

const nameOf = perStep((element) => {
  const own = givenName(element) || (NAMED_BY_CONTENT.has(roleOf(element)) ? textOf(element, element) : "");
  const fallback = ["title", "placeholder", "aria-placeholder", "data-placeholder"].map((name) =>
    attribute(element, name),
  );
  return squash(own || fallback.find(Boolean) || "");
});

// The name that it has apart from its content.
function givenName(element) {
  const ids = attribute(element, "aria-labelledby")?.split(/\s+/) ?? [];
  const sources = ids.map((id) => element.getRootNode().getElementById?.(id)).filter(Boolean);
  const textFrom = (source) => attribute(source, "aria-label") || textOf(source, element) || squash(source.textContent);
  const direct = sources.map(textFrom).join(" ").trim() || attribute(element, "aria-label")?.trim();
  if (direct) return direct;
  const labelled = labelsOf(element)
    .map((label) => textOf(label, element))
    .join(" ")
    .trim();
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
      if (named && (node === named || isSetAside(node) || /^(group|menu|listbox)$/.test(declaredRole(node))))
        return " ";
      if (named && !declaredRole(named) && isControlRole(declaredRole(node))) return " ";
      const label = named && !FIELDS.has(declaredRole(node)) && (attribute(node, "aria-label") || pictureName(node));
      if (label) return ` ${label} `;
    }
    const text = generated(node).join(childrenOf(node).map(read).join(""));
    return node !== element && standsApart(node) ? ` ${text} ` : text;
  };
  return squash(read(element));
}

const pictureName = (element) =>
  element.matches("img, svg") ? givenName(element) : !element.firstChild && attribute(element, "title");

function standsApart(element) {
  const style = styleOf(element);
  if (style.display === "contents") return false;
  return (
    style.display !== "inline" ||
    ["marginLeft", "marginRight", "paddingLeft", "paddingRight"].some((side) => parseFloat(style[side]) > 2)
  );
}

// The text that a style sheet puts before and after it. An icon font's glyphs are no text.
const generated = perStep((element) =>
  ["::before", "::after"].map((where) => {
    const text = /^"((?:[^"\\]|\\.)*)"$/.exec(getComputedStyle(element, where).content)?.[1];
    return text
      ? text
          .replace(/\\a ?/g, " ")
          .replace(/\\(.)/g, "$1")
          .replace(/\p{Co}/gu, "")
      : "";
  }),
);

// What its markup suggests of a thing with no name, such as an icon.
function hintOf(element) {
  const parts = [element, ...element.querySelectorAll("img, svg, use, i, [class*=icon i]")].slice(0, 4);
  const file = (address) =>
    /^(data|blob):/.test(address ?? "") ? null : /([^/#?"]+)(\?[^#]*)?"?\)?$/.exec(address ?? "")?.[1];
  const picture = (style) =>
    [style.content, style.backgroundPosition === "0% 0%" ? style.backgroundImage : ""]
      .find((each) => each.startsWith("url("))
      ?.slice(5);
  const classes = (each) => [...each.classList].filter((name) => /^[a-z][a-z_-]+$/i.test(name));
  const clues = parts.flatMap((each) => [
    attribute(each, "data-icon"),
    each !== element && attribute(each, "title"),
    file(each.localName === "use" ? each.href.baseVal : (attribute(each, "src") ?? picture(styleOf(each)))),
    classes(each).findLast((name) => /^(fa|bi|mdi|lucide|glyphicon)-|icon-(?!only|button)/i.test(name)),
  ]);
  const marks = [attribute(element, "name"), attribute(element, "id"), attribute(element, "data-testid")];
  const ligature = PRESSED.has(roleOf(element)) && squash(element.textContent).slice(0, 30);
  const clue =
    [...clues, ligature, ...marks].find(Boolean) ??
    (classes(element).slice(0, 2).join(" ") ||
      (element.matches("img, svg") && declaredRole(element) !== roleOf(element) ? "picture" : ""));
  if (element instanceof SVGGeometryElement)
    return `${element.localName} ${attribute(element, "fill") ?? ""} ${clue}`.trim();
  const isSwatch =
    !declaredRole(element) &&
    !element.firstElementChild &&
    clue.length < 20 &&
    !styleOf(element).backgroundColor.startsWith("rgba");
  return isSwatch ? `${clue} ${styleOf(element).backgroundColor}`.trim() : clue;
}

const tagOf = (element) =>
  element.localName +
  (attribute(element, "id") ? `#${attribute(element, "id")}` : element.classList[0] ? `.${element.classList[0]}` : "");

// How a message names it.
function describe(element) {
  const role = roleOf(element);
  const isBrief = !FIELDS.has(role) && element.childElementCount < 5 && element.textContent.length < 400;
  const name = nameOf(element) || (isBrief ? textOf(element) : "");
  return { role: role && name ? role : [role, tagOf(element)].join(" ").trim(), name: name.slice(0, 400) };
}
