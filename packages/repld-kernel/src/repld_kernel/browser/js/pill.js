// Makes the pill match `view`, or takes it down for null. It runs in an isolated world, which alone has the binding.
function (view) {
  const key = Symbol.for("repld pill");
  if (view === null || (view.origin.startsWith("http") && view.origin !== location.origin)) {
    globalThis[key]?.remove();
    return;
  }
  (globalThis[key] ??= create()).update(view);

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
    let lease;
    const shown = new Map();
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    const observer = new MutationObserver(mount);
    observer.observe(document, { childList: true });
    addEventListener("beforeunload", (event) => current.guard && event.preventDefault(), options);
    addEventListener("pagehide", (event) => event.isTrusted && remove(), options);
    addEventListener("toggle", mount, options);
    return { update, remove };

    // A modal dialog makes everything outside it inert, so the pill goes inside.
    function mount() {
      const parent = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
      if (!parent) return;
      if (host.parentNode !== parent) {
        parent.append(host);
        observer.observe(document.documentElement, { childList: true });
      }
      panel.togglePopover(true);
    }

    function update(next) {
      current = next;
      panel.inert = next.inert;
      reason.textContent = next.reason;
      // A question's buttons are kept, or a redraw would swallow a click that is half made.
      for (const [id, card] of shown) {
        if (next.gates.some((gate) => gate.id === id)) continue;
        card.remove();
        shown.delete(id);
      }
      for (const gate of next.gates.filter((each) => !shown.has(each.id))) {
        shown.set(gate.id, question(gate));
        gates.prepend(shown.get(gate.id));
      }
      panel.classList.toggle("asking", shown.size > 0);
      clearTimeout(lease);
      lease = setTimeout(remove, next.leaseMs);
      mount();
    }

    function question({ id, prompt, choices }) {
      const buttons = element("div", "choices");
      choices.forEach((choice, index) => {
        buttons.appendChild(element("button", "", choice)).addEventListener("click", (event) => {
          event.stopPropagation();
          // The second half of a double click would land on the next question.
          if (!event.isTrusted || event.detail > 1 || current.inert) return;
          globalThis[current.binding](JSON.stringify([id, index]));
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
