// What no script can see of an element, the kernel asks Chrome. These say what to ask about, and take the answers.

const askedForRoot = new WeakMap(); // to whether it was defined then, since a definition may bring a root
const MOST_PROBES = 300;

const isDefined = (element) => !element.localName.includes("-") || element.matches(":defined");

function toProbe() {
  const [hosts, widgets] = [[], []];
  for (const element of descendants(document)) {
    const isCustom = element.localName.includes("-");
    if (isCustom && element.matches("[tabindex]:not([role])") && element.checkVisibility()) widgets.push(element);
    if (!(isCustom || !element.firstChild) || rootOf(element) || askedForRoot.get(element) === isDefined(element))
      continue;
    // An empty element that takes up room may be drawing a closed shadow root.
    const isEmptyBox = !element.firstChild && (element.localName === "div" || element.localName === "span");
    if (isCustom ? isDefined(element) || !element.firstElementChild : isEmptyBox && element.offsetHeight)
      hosts.push(element);
  }
  const numbered = (elements) => elements.slice(0, MOST_PROBES).map(handleOf);
  hosts.slice(0, MOST_PROBES).forEach((host) => askedForRoot.set(host, isDefined(host)));
  return { hosts: numbered(hosts), widgets: numbered(widgets) };
}

const noteClosedRoots = (...roots) => roots.forEach((root) => closedRoots.set(root.host, root));
const noteListening = (...elements) => elements.forEach((element) => listening.add(element));
const noteSemantics = (element, semantics) => void internalSemantics.set(element, semantics);
