// Sees whether our input arrives where it was aimed, and stops it from landing anywhere else.

// Should the kernel go away, a witness must not go on stopping the human's input.
const WITNESS_MS = 3000;
let witness = null;

function beginWitness(types, report, onEvent) {
  endWitness();
  const ending = new AbortController();
  let lapse = setTimeout(() => ending.abort(), WITNESS_MS);
  const listener = (event) => {
    if (!event.isTrusted) return;
    clearTimeout(lapse);
    lapse = setTimeout(() => ending.abort(), WITNESS_MS);
    if (onEvent(event) !== false) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of types) addEventListener(type, listener, { capture: true, signal: ending.signal });
  witness = { ending, report };
}

function endWitness() {
  const report = witness?.report();
  witness?.ending.abort();
  witness = null;
  return report;
}

// A listener on the window sees into no closed shadow root, so there the host has to do.
function isOnPath(event, element) {
  const path = event.composedPath();
  const outermost = lineage(element)
    .findLast((each) => each.getRootNode().mode === "closed")
    ?.getRootNode().host;
  return [outermost ?? element, ...labelsOf(element)].some((each) => path.includes(each));
}

// False if the element has moved since `aim`, or is no longer under the point.
function witnessPress(element, { point, centre }, exactly) {
  if (centreOf(element) !== centre || !isAt(element, point, exactly)) return false;
  const seen = { pressed: false, clicked: false, stoppedAt: null, releasedOn: null };
  const field = fieldOf(element);
  // A menu or a tab may well act on the press, and then no click follows.
  const needsClick =
    /^(button|link|checkbox|radio|switch)$/.test(declaredRole(field)) &&
    !field.matches("[aria-haspopup], [aria-expanded]");
  const report = () => ({
    ...seen,
    needsClick: needsClick && element.isConnected && !isDisabled(field) && isVisible(element),
  });
  beginWitness(
    ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"],
    report,
    (event) => {
      const hit = () => tagOf(topmost(event.clientX, event.clientY) ?? event.target);
      if (!seen.pressed && !seen.stoppedAt) {
        if (isAt(element, { x: event.clientX, y: event.clientY }, exactly)) seen.pressed = true;
        else seen.stoppedAt = hit();
      }
      if (event.type === "pointerup") seen.releasedOn = hit();
      if (event.type === "click" && isOnPath(event, element)) seen.clicked = true;
      return !seen.stoppedAt;
    },
  );
  return true;
}

// Chrome sends a drop only to an element that has said that it takes one.
function witnessDrop() {
  let wasDropped = false;
  beginWitness(
    ["drop"],
    () => wasDropped,
    () => (wasDropped = true),
  );
}

function focused() {
  let active = document.activeElement;
  while (active && rootOf(active)?.activeElement) active = rootOf(active).activeElement;
  return active;
}

function witnessTyping(field) {
  const seen = { strayedTo: null, handedOver: false };
  let current = field;
  // A code that is split over boxes moves the focus on purpose, and a page may redraw a field as it is typed in.
  const isHeir = (next) => {
    const isNextBox =
      current.value?.length === (current.maxLength > 0 ? current.maxLength : 1) && next.type === current.type;
    return isNextBox
      ? next.form === current.form && Math.abs(next.offsetWidth - current.offsetWidth) < 60 && next.offsetWidth < 120
      : !current.isConnected && next.localName === current.localName;
  };
  beginWitness(
    ["keydown", "keypress", "beforeinput"],
    () => seen,
    () => {
      const active = focused();
      if (seen.strayedTo || active === current || (current.isContentEditable && current.contains(active)))
        return !seen.strayedTo;
      if (isHeir(active)) [current, seen.handedOver] = [active, true];
      else seen.strayedTo = describe(active);
      return !seen.strayedTo;
    },
  );
}
