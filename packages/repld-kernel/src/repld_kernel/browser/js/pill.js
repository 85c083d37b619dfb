// Makes the pill match `view`, or takes it down for null. It runs in an isolated world, which alone has the binding.
// `topLayer` is the page's modals, popovers and fullscreen element, from the bottom up.
function (view, ...topLayer) {
  const key = Symbol.for("repld pill");
  const PRESSES = ["pointerdown", "pointerup", "mousedown", "mouseup", "click", "dblclick", "touchstart", "touchend"];
  if (view === null || (view.origin.startsWith("http") && view.origin !== location.origin)) {
    globalThis[key]?.remove();
    return;
  }
  (globalThis[key] ??= create()).update(view, topLayer.filter((each) => each.ownerDocument === document));

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function create() {
    const host = document.createElement("repld-pill");
    const root = host.attachShadow({ mode: "closed" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(view.css);
    root.adoptedStyleSheets = [sheet];

    const panel = Object.assign(element("section", "panel"), { popover: "manual", ariaLabel: "repld" });
    const reason = element("span", "reason");
    const gates = Object.assign(element("div", "gates"), { ariaLive: "polite" });
    const header = element("header", "");
    header.append(element("span", "dot"), element("strong", "", "repld"), reason);
    panel.append(gates, header);
    root.append(panel);

    let current = view;
    let layers = [];
    let lease;
    let pressed;
    const cards = new Map();
    const answers = new WeakMap();
    const settling = new WeakMap();
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    const observer = new MutationObserver(() => (!host.isConnected || host.inert) && mount());
    observer.observe(document, { childList: true });
    observer.observe(host, { attributeFilter: ["inert"] });
    addEventListener("beforeunload", (event) => current.guard && event.preventDefault(), options);
    addEventListener("pagehide", (event) => event.isTrusted && remove(), options);
    for (const type of ["resize", "visibilitychange"]) addEventListener(type, () => cards.forEach(settle), options);
    for (const type of PRESSES) addEventListener(type, onPress, options);
    return { update, remove };

    function update(next, nextLayers) {
      const before = new Map([...cards.values()].map((card) => [card, position(card)]));
      current = next;
      layers = nextLayers;
      panel.inert = next.inert;
      reason.textContent = next.reason;
      // A question's buttons are kept, or a redraw would swallow a click that is half made.
      for (const [id, card] of cards) {
        if (next.gates.some((gate) => gate.id === id)) continue;
        card.remove();
        cards.delete(id);
      }
      for (const gate of next.gates.filter((each) => !cards.has(each.id))) {
        cards.set(gate.id, question(gate));
        gates.prepend(cards.get(gate.id));
      }
      panel.classList.toggle("asking", cards.size > 0);
      clearTimeout(lease);
      lease = setTimeout(remove, next.leaseMs);
      mount();
      for (const card of cards.values()) if (before.get(card) !== position(card)) settle(card);
    }

    function position(card) {
      const { x, y } = card.lastChild.getBoundingClientRect();
      return `${x} ${y}`;
    }

    // A modal or a fullscreen element makes everything outside it inert, and a click outside a popover closes it.
    // So a question goes inside the topmost of these that shows its children.
    function mount() {
      if (!document.documentElement) return;
      const open = layers.filter((each) => each !== panel && each.matches(":modal, :popover-open"));
      const lightDialogs = cards.size ? document.querySelectorAll("dialog[open][closedby=any]:not(:modal)") : [];
      const homes = [document.documentElement, ...lightDialogs, ...open.filter((each) => each.popover !== "manual")];
      host.inert &&= false;
      for (const home of homes.reverse()) {
        if (host.parentNode !== home) home.append(host);
        if (layers.at(-1) !== panel || !panel.matches(":popover-open")) raise();
        if (panel.checkVisibility()) break;
        if (home.matches(":fullscreen")) document.exitFullscreen(); // a video, a canvas or a frame
      }
      observer.observe(host.parentNode, { childList: true });
    }

    function raise() {
      panel.togglePopover(false);
      panel.togglePopover(true);
      cards.forEach(settle);
    }

    // A click that was on its way to something else must not answer a question that has just come under the pointer.
    function settle(card) {
      const buttons = card.querySelectorAll("button");
      if (card.contains(pressed ?? null)) pressed = null;
      buttons.forEach((button) => (button.ariaDisabled = "true"));
      clearTimeout(settling.get(card));
      settling.set(card, setTimeout(() => buttons.forEach((button) => (button.ariaDisabled = null)), current.settleMs));
    }

    // The page does not hear of a press on the pill, so it can neither cancel it nor take it for a click outside.
    function onPress(event) {
      if (!event.isTrusted || !cards.size || (event.type === "click" && !event.detail)) return;
      const { clientX, clientY } = event.changedTouches?.[0] ?? event;
      const target = root.elementFromPoint(clientX, clientY);
      const isOurs = panel.contains(target);
      if (event.type === "pointerdown") pressed = isOurs && !target.ariaDisabled ? target : null;
      if (!isOurs) return;
      event.stopImmediatePropagation();
      if (event.type === "mousedown" || event.type === "click") event.preventDefault(); // the focus stays where it is
      if (event.type === "click" && event.detail === 1 && target === pressed) answer(target);
    }

    function answer(button) {
      if (answers.has(button) && !button.ariaDisabled && !current.inert) globalThis[current.binding](answers.get(button));
    }

    function question({ id, prompt, choices }) {
      const buttons = element("div", "choices");
      choices.forEach((choice, index) => {
        const button = buttons.appendChild(element("button", "", choice));
        answers.set(button, JSON.stringify([id, index]));
        button.addEventListener("click", (event) => {
          event.stopPropagation();
          if (event.isTrusted && !event.detail) answer(button); // by the keyboard
        });
      });
      const card = element("div", "gate");
      card.append(element("p", "", prompt), buttons);
      return card;
    }

    function remove() {
      clearTimeout(lease);
      listening.abort();
      observer.disconnect();
      host.remove();
      delete globalThis[key];
    }
  }
}
