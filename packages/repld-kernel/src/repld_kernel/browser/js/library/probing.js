// What no script can see of an element, the kernel asks Chrome. These say what to ask about, and take the answers.

const askedForRoot = new WeakMap(); // to whether it was defined then, since a definition may bring a root
const MOST_WIDGETS = 300;
const MAY_HOST = words("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span");
const hosts = [];

// How many new elements may have a closed shadow root, and which custom ones may have a role.
function toProbe() {
  const widgets = [];
  for (const element of descendants(document)) {
    const isCustom = element.localName.includes("-");
    if (!isCustom && !MAY_HOST.has(element.localName)) continue;
    if (isCustom && element.matches("[tabindex]:not([role])") && element.checkVisibility()) widgets.push(element);
    const isDefined = !isCustom || element.matches(":defined");
    if (!rootOf(element) && askedForRoot.get(element) !== isDefined) hosts.push(element);
    askedForRoot.set(element, isDefined);
  }
  return { hostCount: hosts.length, widgets: widgets.slice(0, MOST_WIDGETS).map(handleOf) };
}

const takeHosts = () => hosts.splice(0);
const noteClosedRoots = (...roots) => roots.forEach((root) => closedRoots.set(root.host, root));
const noteListening = (...elements) => elements.forEach((element) => listening.add(element));
const noteSemantics = (element, semantics) => void internalSemantics.set(element, semantics);
