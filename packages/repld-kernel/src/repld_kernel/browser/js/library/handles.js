// Numbers by which the kernel names elements. A number stands for an element and for what that element means:
// lists reuse their elements, so a button that deleted Alice may later delete Bob.

// A random start, so that the numbers of an earlier document name nothing in this one.
let lastHandle = Math.floor(Math.random() * 2 ** 20) * 2 ** 30;
const MOST_HANDLES = 50_000;
const handles = new Map();
const latestHandle = new WeakMap();

function handleOf(element) {
  const known = latestHandle.get(element);
  if (handles.has(known) && meansTheSame(element, handles.get(known))) return known;
  handles.set(++lastHandle, { element: new WeakRef(element), name: nameOf(element), record: recordKey(element) });
  latestHandle.set(element, lastHandle);
  if (handles.size > MOST_HANDLES) handles.delete(handles.keys().next().value);
  return lastHandle;
}

const elementOf = (handle) => handles.get(handle)?.element.deref();

function meansTheSame(element, { name, record }) {
  if (nameOf(element) !== name) return false;
  return !record || record.key.every((piece) => piecesOf(lineage(element)[record.depth] ?? element).includes(piece));
}

// The leading texts of the row or card that a control is in, as far as the first that tells it from its neighbour.
function recordKey(element) {
  if (!isControl(element) && !behaviour(element)) return null;
  const own = piecesOf(element);
  for (const [depth, each] of lineage(element).slice(0, 9).entries()) {
    const isAlike = (other) => other?.localName === each.localName && other.classList[0] === each.classList[0];
    const neighbour = [each.previousElementSibling, each.nextElementSibling].find(isAlike);
    const isItem = /^(row|listitem|article|option|treeitem)$/.test(declaredRole(each));
    const repeatsControl = () =>
      neighbour?.querySelector(CSS.escape(element.localName)) &&
      own.every((piece) => piecesOf(neighbour).includes(piece));
    if (!depth || CELLS.has(declaredRole(each)) || !(isItem || repeatsControl())) continue;
    const pieces = piecesOf(each).filter((piece) => !own.includes(piece));
    if (!pieces.length) continue;
    const telling = pieces.findIndex(
      (piece) => /\p{L}/u.test(piece) && !(neighbour && piecesOf(neighbour).includes(piece)),
    );
    return { depth, key: pieces.slice(0, Math.max(telling, 0) + 1) };
  }
  return null;
}

// Its first texts, apart from those that a person edits or picks.
const piecesOf = perStep((element) => {
  const pieces = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (pieces.length < 12 && walker.nextNode()) {
    const text = squash(walker.currentNode.data);
    const isEdited = walker.currentNode.parentElement.closest(
      "select, textarea, style, [contenteditable], [role=combobox]",
    );
    if (text && !isEdited) pieces.push(text);
  }
  return pieces;
});

// What has become of a handle's element.
function standing(handle) {
  const element = elementOf(handle);
  if (!element?.isConnected) return { is: "gone" };
  if (inPill(element)) return { is: "pill" };
  if (!meansTheSame(element, handles.get(handle))) return { is: "changed", now: candidate(element) };
  return { is: isVisible(element) ? "visible" : "hidden" };
}

// With the text around it, which tells one candidate from the next.
function candidate(element) {
  const own = squash(element.textContent);
  const around = lineage(element).find((each) => squash(each.textContent) !== own);
  return { handle: handleOf(element), ...describe(element), around: squash(around?.innerText ?? "").slice(0, 200) };
}
