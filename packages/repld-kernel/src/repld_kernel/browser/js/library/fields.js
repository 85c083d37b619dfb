// The steps of typing into a field. They answer as those of aiming.js do.

const SET_BY_PICKER = words("date time datetime-local month week color");
const NOT_FOR_TEXT = words("button checkbox file image radio reset submit");

function takeFocus(element) {
  element.focus();
  return lineage(focused()).includes(element) || element === document.body ? null : { wait: "does not take the focus" };
}

function announce(field, ...types) {
  for (const type of types) field.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

const notUsable = (element) => notReady(element, true) ?? notUncovered(fieldOf(element));
const prepareKeys = (element) => notUsable(element) ?? takeFocus(fieldOf(element));
const isTextInput = (field) =>
  field.localName === "textarea" || (field.localName === "input" && !NOT_FOR_TEXT.has(field.type));

// A widget such as a combobox often wraps the input that takes its text.
function textFieldOf(element) {
  const field = fieldOf(element);
  if (isTextInput(field) || field.isContentEditable || field.editContext || declaredRole(field) === "slider")
    return field;
  const inner =
    FIELDS.has(declaredRole(field)) || rootOf(field)
      ? [...descendants(field)].filter((each) => isTextInput(each) && isVisible(each))
      : [];
  return inner.length === 1 ? inner[0] : null;
}

// Focuses the field, selects its text, and says how it takes a value.
function prepareTyping(element, text) {
  const field = textFieldOf(element);
  if (!field) return { refuse: "is not a text field" };
  const editor = field.isContentEditable
    ? lineage(field).find((each) => !each.parentElement?.isContentEditable)
    : field;
  const problem = notUsable(field) ?? (field.readOnly ? { wait: "is read-only" } : takeFocus(editor));
  if (problem) return problem;
  if (SET_BY_PICKER.has(field.type) || field.type === "range") {
    const { value } = Object.assign(field.cloneNode(), { value: text });
    const fits =
      field.type === "range"
        ? text.trim() && Number(value) === Number(text)
        : value === text || value === text.toLowerCase();
    if (!fits)
      return {
        refuse: `is a ${field.type} field, and does not take this value${field.type === "range" ? `. The nearest is ${value}` : ""}`,
      };
    return { kind: field.type === "range" ? "range" : "picker" };
  }
  if (declaredRole(field) === "slider") return { kind: "slider" };
  witnessTyping(editor);
  if (field.editContext || isProxy(field)) return { kind: "proxy", before: field.editContext?.text ?? heldBy(element) };
  if (isTextInput(field)) field.select();
  else getSelection().selectAllChildren(field);
  return {
    kind: isTextInput(field) ? "input" : "editor",
    before: heldBy(element),
    isPassword: field.type === "password" || isDotted(field),
  };
}

// What the field holds, or null if it has gone.
function heldBy(element) {
  const field = textFieldOf(element) ?? fieldOf(element);
  if (!field.isConnected) return null;
  if (field.localName === "select") return [...field.selectedOptions].map((each) => squash(each.label));
  return isTextInput(field) ? field.value : (attribute(field, "aria-valuenow") ?? field.innerText);
}

function setValue(element, text) {
  const field = textFieldOf(element);
  field.value = text;
  announce(field, "input", "change");
}

// Many pages take a slider's value only when a key or the pointer is let go. So this puts it one step short, and
// gives the key that makes the last step.
function approachValue(element, text) {
  const field = textFieldOf(element);
  field.value = text;
  const target = field.value;
  if (field.step !== "any") field.stepDown();
  const key = field.value !== target ? "ArrowUp" : field.step === "any" ? "Shift" : (field.stepUp(), "ArrowDown");
  announce(field, "input", ...(key === "Shift" ? ["change"] : []));
  return key;
}

function releaseSlider(element) {
  for (const type of ["pointerup", "mouseup"])
    textFieldOf(element).dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true }));
}
