// An element's value and states.

const isDotted = (element) => styleOf(element).webkitTextSecurity !== "none";

function valueOf(element) {
  if (element.localName === "select") return [...element.selectedOptions].map((each) => each.label).join(", ");
  if (element.type === "file") return [...element.files].map((each) => each.name).join(", ");
  if (element.type === "password" || (element.matches("input, textarea") && isDotted(element)))
    return "•".repeat(element.value.length);
  const spoken = attribute(element, "aria-valuetext");
  if (spoken) return spoken;
  if (element.matches("input, textarea"))
    return /^(button|checkbox|radio|switch)$/.test(declaredRole(element)) ? "" : element.value;
  return element.matches("progress[value], meter")
    ? String(element.value)
    : (attribute(element, "aria-valuenow") ?? "");
}

const isDisabled = (element) =>
  lineage(element).some((each) => each.matches("[aria-disabled=true], :disabled:not(fieldset)"));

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
