// The library's face. Its files are joined into one function, in an isolated world of each document.

const DOCUMENT_STEPS = {
  coverSecrets,
  elementAt,
  elementOf,
  endPicture,
  endWitness,
  find,
  handleOf,
  mainScroller,
  noteClosedRoots,
  noteListening,
  read,
  standing,
  takeHosts,
  toProbe,
  witnessDrop,
  // The modifier of the platform's shortcuts.
  commandKey: () => (navigator.platform.startsWith("Mac") ? "Meta" : "Control"),
  document: () => document,
  forgetHosts: () => void takeHosts(),
};
// These take a handle first.
const ELEMENT_STEPS = {
  aim,
  approachValue,
  candidate,
  centreOf,
  choose,
  corners,
  describe,
  hasParts,
  heldBy,
  lift,
  listedOptions,
  noteScroll,
  prepareChoice,
  prepareFiles,
  prepareKeys,
  prepareTyping,
  releaseSlider,
  scrollInside,
  scrollRoomAround,
  setValue,
  showCentred,
  showsChosen,
  noteSemantics,
  selectText,
  witnessPress,
  dropPoint,
  checkedState: (element) => checkedState(fieldOf(element)),
};

return function (step, ...args) {
  if (step in DOCUMENT_STEPS) return DOCUMENT_STEPS[step](...args);
  const element = elementOf(args[0]);
  return element ? ELEMENT_STEPS[step](element, ...args.slice(1)) : { wait: "has left the page" };
};
