// The steps of choosing options and files. They answer as those of aiming.js do.

const namedAmong = (options, text, labelOf, valueOf) =>
  [
    (each) => labelOf(each) === squash(text),
    (each) => valueOf(each) === text,
    (each) => labelOf(each).toLowerCase() === squash(text).toLowerCase(),
  ]
    .map((test) => options.find(test))
    .find(Boolean);

function chosenIn(select, wanted) {
  return wanted.map((text) =>
    namedAmong(
      [...select.options],
      text,
      (each) => squash(each.label),
      (each) => each.value,
    ),
  );
}

function prepareChoice(element, wanted) {
  const field = fieldOf(element);
  if (field.localName !== "select") {
    const isList = /^(listbox|combobox)$/.test(declaredRole(field)) || field.matches("[aria-haspopup=listbox]");
    return isList
      ? (notUsable(element) ?? { kind: "aria" })
      : { refuse: "is no <select>, listbox or combobox. Click it, and then click its option" };
  }
  if (wanted.length !== 1 && !field.multiple) return { refuse: "takes exactly one option" };
  const chosen = chosenIn(field, wanted);
  if (chosen.includes(undefined))
    return { wait: "has no such option among", detail: [...field.options].map((each) => each.label).join(" | ") };
  for (const { label, value } of chosen.filter((each) => !wanted.includes(each.value))) {
    const twins = [...field.options].filter((each) => each.label === label && !each.matches(":disabled"));
    const detail = twins.map((each) => `${each.value} ${each.closest("optgroup")?.label ?? ""}`.trim()).join(" | ");
    if (twins.some((each) => each.value !== value)) return { refuse: "has that label twice. Give a value", detail };
  }
  if (chosen.some((each) => each.matches(":disabled"))) return { wait: "has that option disabled" };
  return notUsable(element) ?? { kind: "select", labels: chosen.map((each) => squash(each.label)) };
}

function choose(element, wanted) {
  const field = fieldOf(element);
  const chosen = chosenIn(field, wanted);
  field.focus();
  for (const option of field.options) option.selected = chosen.includes(option);
  announce(field, "input", "change");
}

// The options that an ARIA listbox or combobox shows now. A popup is often elsewhere in the document.
function listedOptions(element, wanted) {
  const field = fieldOf(element);
  const optionsIn = (top) => [...descendants(top)].filter((each) => declaredRole(each) === "option" && isVisible(each));
  const ids = [field, ...field.querySelectorAll("input")].flatMap((each) =>
    ["aria-controls", "aria-owns"].flatMap((name) => attribute(each, name)?.split(/\s+/) ?? []),
  );
  const lists = [field, ...ids.map((id) => field.getRootNode().getElementById(id)).filter(Boolean)];
  let options = [...new Set(lists.flatMap(optionsIn))];
  const isPopup = (option) => lineage(option).some((each) => /fixed|absolute/.test(styleOf(each).position));
  const isOpen =
    field.matches("[aria-expanded=true]") ||
    (!field.matches("[aria-expanded], [role=listbox]") && lineage(focused()).includes(field));
  if (!options.length && isOpen) options = optionsIn(document).filter(isPopup);
  const isSelected = (option) => option.matches("[aria-selected=true], [aria-checked=true]");
  const found = wanted.map((text) =>
    namedAmong(options, text, nameOf, (each) => attribute(each, "data-value") ?? attribute(each, "value")),
  );
  const isMultiple = options.some((each) => each.closest("[aria-multiselectable=true]"));
  const row = (option) => option && { handle: handleOf(option), name: nameOf(option), isSelected: isSelected(option) };
  return {
    names: options.map(nameOf),
    found: found.map(row),
    others: isMultiple ? options.filter((each) => isSelected(each) && !found.includes(each)).map(row) : [],
    last: options.length ? handleOf(options.at(-1)) : null,
    isMultiple,
    isOpen: field.matches("[aria-expanded=true]"),
    isList: declaredRole(field) === "listbox",
    canFilter: Boolean(textFieldOf(field)) && !textFieldOf(field).readOnly,
  };
}

function selectText(element) {
  const field = textFieldOf(element);
  field.select?.();
  return takeFocus(field);
}

// Whether the widget shows this option as chosen: by the option's state, or else by its own text.
function showsChosen(element, option, name) {
  const chosen = elementOf(option);
  const field = fieldOf(element);
  if (chosen?.isConnected && chosen.matches("[aria-selected=true], [aria-checked=true]")) return true;
  if (declaredRole(field) === "listbox") return !field.querySelector("[aria-selected=true]");
  if (!field.isConnected) return true;
  const own = [valueOf(textFieldOf(field) ?? field), nameOf(field), textOf(field)].map(squash).filter(Boolean);
  const wrappers = lineage(field)
    .slice(1, 5)
    .filter((each) => each !== document.body && each.querySelectorAll("[role=combobox]").length < 2);
  const listsIt = (each) => chosen?.isConnected && isVisible(chosen) && each.contains(chosen);
  const holds = (text, part) => rankOf(text, part) <= RANKS.wholeWords;
  return (
    own.some((text) => holds(text, name) || holds(name, text)) ||
    wrappers.some((each) => !listsIt(each) && holds(textOf(each), name))
  );
}

// Says whether the element is or holds a file input, or else may open a chooser.
function prepareFiles(element, count) {
  const inside = [fieldOf(element), ...descendants(element)].filter((each) => each.matches("input[type=file]"));
  if (inside.length !== 1) return { kind: "button" };
  const [field] = inside;
  if (count > 1 && !field.multiple) return { refuse: "takes one file only" };
  return field.matches(":disabled") ? { wait: "is disabled" } : { kind: "input", handle: handleOf(field) };
}
