// Where a pointer must go to hit an element, and nothing else.
// A step that cannot be done yet gives { wait: why }, and one that never can gives { refuse: why }.

const SHARES = [0.5, 0.3, 0.7, 0.12, 0.88, 0.03, 0.97];

// A frame that is out of view may draw no frames.
const nextFrame = () => new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));
const fieldOf = (element) => (element.localName === "label" && element.control) || element;
const showCentred = (element, block = "center") =>
  element.scrollIntoView({ block, inline: block, behavior: "instant" });

function notReady(element, mustBeEnabled) {
  if (!element.isConnected) return { wait: "has left the page" };
  if (inPill(element)) return { refuse: "is part of the repld pill, which only your human may use" };
  if (!isVisible(element)) return { wait: "is not visible" };
  return mustBeEnabled && isDisabled(fieldOf(element)) ? { wait: "is disabled" } : null;
}

// The pill steps aside for our input, so it covers nothing.
function topmost(x, y) {
  let hit = null;
  for (let root = document; root; root = rootOf(hit)) {
    const inner = root.elementsFromPoint(x, y).find((each) => !inPill(each));
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

const isOrLabels = (each, element) => each === element || (each.localName === "label" && each.control === element);

function isPartOf(hit, element) {
  if (!hit) return false;
  if (lineage(hit).some((each) => isOrLabels(each, element))) return true;
  // Text in a slot is hit as the host.
  const slots = element.localName === "slot" ? [element] : [...element.querySelectorAll("slot")];
  return slots.some((slot) => slot.assignedNodes({ flatten: true }).some((node) => node.parentNode === hit));
}

const hasParts = (element) => Boolean(element.firstElementChild || rootOf(element));

// The control inside `element` that would take a click on `hit` for itself.
function innerControl(hit, element) {
  const line = lineage(hit);
  const end = line.findIndex((each) => isOrLabels(each, element));
  const acts = (each) => isControlRole(declaredRole(each)) || declaredRole(each) === "iframe" || each.control;
  // What listens inside a real button is decoration, such as a ripple.
  const isButton = declaredRole(element) === "button" || element.matches("label, input");
  const mayAct = (each) => isControl(each) && (!isButton || isIconIn(each, element));
  return line.slice(0, Math.max(end, 0)).findLast((each) => each !== fieldOf(element) && (acts(each) || mayAct(each)));
}

// Whether it is a small control of its own, such as the cross on a tab.
const isIconIn = (inner, outer) =>
  listening.has(inner) && !inner.textContent.trim() && Boolean(outer.textContent.trim()) && !covers(inner, outer);

function covers(inner, outer) {
  const area = (element) => element.getBoundingClientRect().width * element.getBoundingClientRect().height;
  return area(inner) >= area(outer) / 2;
}

// Whether an inner control is just the working part of its wrapper, as the link in a tab is.
function speaksFor(inner, element) {
  const name = nameOf(element) || textOf(element, element);
  const isAlone =
    [...descendants(element)].filter((each) => isControlRole(declaredRole(each)) && isVisible(each)).length <= 1;
  const isFieldOfWidget = FIELDS.has(declaredRole(element)) && FIELDS.has(declaredRole(inner));
  if (isFieldOfWidget || (name && name === nameOf(fieldOf(inner)))) return true;
  return (
    isAlone &&
    !givenName(element) &&
    textOf(inner) === textOf(element) &&
    (!isControl(element) || covers(inner, element))
  );
}

function* pointsOf(element) {
  const drawn = [element, ...labelsOf(element)].filter(isDrawn);
  for (const box of drawn.flatMap(ownBoxes).slice(0, 20)) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (left >= right || top >= bottom) continue;
    for (const down of SHARES)
      for (const across of SHARES) yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
  }
}

const obstacle = (hit) => (hit ? { wait: "is covered by", detail: tagOf(hit) } : { wait: "is outside the window" });

// With `toPress`, the point is on no control of its own inside the element.
function reach(element, toPress) {
  let cover, rival, fallback;
  for (const point of pointsOf(element)) {
    const hit = topmost(point.x, point.y);
    if (!isPartOf(hit, element)) {
      cover ??= hit;
      continue;
    }
    const inner = toPress && innerControl(hit, element);
    if (!inner) return { point };
    if (!speaksFor(inner, element)) rival ??= inner;
    else if (!isControl(element) || covers(inner, element) || declaredRole(element)) return { point };
    else fallback ??= point;
  }
  if (fallback) return { point: fallback };
  return rival
    ? { refuse: "has no spot of its own to press. Name what is inside it, such as", other: candidate(rival) }
    : obstacle(cover);
}

function reachAt(element, [x, y]) {
  const box = element.getBoundingClientRect();
  if (x < 0 || y < 0 || x > box.width || y > box.height) {
    return { refuse: `is ${Math.round(box.width)} by ${Math.round(box.height)} pixels, so that point is outside it` };
  }
  const point = { x: box.left + x, y: box.top + y };
  const hit = topmost(point.x, point.y);
  return isPartOf(hit, element)
    ? { point, other: innerControl(hit, element) && candidate(innerControl(hit, element)) }
    : obstacle(hit);
}

const drawnFor = (element) => [element, ...labelsOf(element)].find(isDrawn) ?? element;

// What grows under the pointer keeps this.
function centreOf(element) {
  const { x, y, width, height } = drawnFor(element).getBoundingClientRect();
  return `${(x + width / 2).toFixed(1)} ${(y + height / 2).toFixed(1)}`;
}

// A point of this frame's viewport. `at` is an offset from the element's top left corner.
async function aim(element, { toPress, toClick, recentre, at }) {
  const problem = notReady(element, toPress);
  if (problem) return problem;
  const look = () => (at ? reachAt(element, at) : reach(element, toPress));
  const drawn = drawnFor(element);
  if (recentre || !look().point) showCentred(drawn);
  else if (window !== top) showCentred(drawn, "nearest");
  if (at && look().wait === "is outside the window") {
    const box = element.getBoundingClientRect();
    scrollBy({ left: box.left + at[0] - innerWidth / 2, top: box.top + at[1] - innerHeight / 2, behavior: "instant" });
  }
  const before = JSON.stringify(drawn.getBoundingClientRect());
  // It has to be still for two frames. Before a click, the pointer takes the second to get there.
  await nextFrame();
  if (!toClick) await nextFrame();
  if (JSON.stringify(drawn.getBoundingClientRect()) !== before) return { wait: "is moving" };
  return notReady(element, toPress) ?? { ...look(), centre: centreOf(element) };
}

// A little past its middle, as seen from where the drag starts, since that is when a sortable list makes room.
function dropPoint(element, at, from) {
  const { point } = at ? reachAt(element, at) : reach(element, false);
  if (!point || at) return { point };
  const beyond = {
    x: point.x + 3 * Math.sign(Math.round(point.x - from.x)),
    y: point.y + 3 * Math.sign(Math.round(point.y - from.y)),
  };
  return { point: isPartOf(topmost(beyond.x, beyond.y), element) ? beyond : point };
}

// Whether a press there would still go where it was aimed.
function isAt(element, { x, y }, exactly) {
  const hit = topmost(x, y);
  const inner = !exactly && hit && innerControl(hit, element);
  return isPartOf(hit, element) && (!inner || speaksFor(inner, element));
}

function elementAt(x, y) {
  const hit = topmost(x, y);
  return hit && handleOf(lineage(hit).find(isControl) ?? hit);
}

// For a frame's element: where a point of that frame is in this one.
function lift(element, { x, y }) {
  const box = element.getBoundingClientRect();
  const style = styleOf(element);
  const scale = box.width / element.offsetWidth;
  x = box.left + (element.clientLeft + parseFloat(style.paddingLeft) + x) * scale;
  y = box.top + (element.clientTop + parseFloat(style.paddingTop) + y) * scale;
  const hit = topmost(x, y);
  return hit === element ? { x, y } : { x, y, obstacle: obstacle(hit) };
}

async function corners(element) {
  showCentred(element, "nearest");
  await nextFrame();
  const { x, y, right, bottom } = element.getBoundingClientRect();
  return [
    { x, y },
    { x: right, y: bottom },
  ];
}

// For a field, which keys reach without a pointer: whether something that a person would have to close lies over it.
function notUncovered(field) {
  const face =
    [field, ...labelsOf(field)].find((each) => isDrawn(each) && !isProxy(each)) ??
    lineage(field).find((each) => !isProxy(each));
  if (!face) return null;
  if (!reach(face, false).point) showCentred(face);
  const box = face.getBoundingClientRect();
  const isOwnDecoration = (hit) => {
    const over = hit.getBoundingClientRect();
    return lineage(face).includes(hit)
      ? !topModal() && styleOf(face).pointerEvents === "none"
      : over.width <= box.width + 4 && over.height <= box.height + 4;
  };
  let cover = null;
  for (const { x, y } of pointsOf(face)) {
    const hit = topmost(x, y);
    if (hit && (isPartOf(hit, face) || isOwnDecoration(hit))) return null;
    cover ??= hit;
  }
  return obstacle(cover);
}
