// What an action needs to know of the element `this`, or do to it. It runs in an isolated world.
// A step that cannot be done yet gives { wait: why }, and one that never can gives { refuse: why }.
async function (step, ...args) {
  const self = this.nodeType === Node.TEXT_NODE ? (this.parentElement ?? this.parentNode?.host) : this;
  const field = self?.localName === "label" ? (self.control ?? self) : self;
  const SET_BY_PICKER = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const NOT_FOR_TEXT = ["button", "checkbox", "file", "image", "radio", "reset", "submit"];

  const steps = {
    standing: () => (inPill(self) ? "pill" : isVisible() ? "visible" : "hidden"),

    // The text around it, which tells one candidate from the next.
    context() {
      const own = squash(self.textContent);
      const around = lineage(self).find((each) => squash(each.textContent) !== own) ?? self;
      return { tag: describe(self), own: own.slice(0, 200), around: squash(around.innerText ?? "").slice(0, 200) };
    },

    // A point of this frame's viewport at which a pointer hits it.
    async aim(mustBeEnabled, recentre) {
      const problem = notReady(mustBeEnabled);
      if (problem) return problem;
      const block = recentre || !reach().point ? "center" : "nearest";
      if (block === "center" || window !== top) self.scrollIntoView({ block, inline: block, behavior: "instant" });
      const before = JSON.stringify(self.getBoundingClientRect());
      await nextFrame();
      await nextFrame();
      if (JSON.stringify(self.getBoundingClientRect()) !== before) return { wait: "is moving" };
      return notReady(mustBeEnabled) ?? reach();
    },

    isAt: ({ x, y }) => self.isConnected && isOurs(topmost(x, y)),

    // For a frame's element: where a point of that frame is in this one.
    lift({ x, y }) {
      const box = self.getBoundingClientRect();
      const style = getComputedStyle(self);
      const scale = box.width / self.offsetWidth;
      x = box.left + (self.clientLeft + parseFloat(style.paddingLeft) + x) * scale;
      y = box.top + (self.clientTop + parseFloat(style.paddingTop) + y) * scale;
      const hit = topmost(x, y);
      return hit === self ? { x, y } : { x, y, obstacle: obstacle(hit) };
    },

    focus: () => notReady(true) ?? takeFocus(field),

    // Focuses the field and selects its text.
    prepareTyping(text) {
      const isInput = field.localName === "textarea" || (field.localName === "input" && !NOT_FOR_TEXT.includes(field.type));
      if (!isInput && !field.isContentEditable) return { refuse: "is not a text field" };
      const editor = isInput ? field : lineage(field).find((each) => !each.parentElement?.isContentEditable);
      const problem = notReady(true) ?? (field.readOnly ? { wait: "is read-only" } : takeFocus(editor));
      if (problem) return problem;
      if (SET_BY_PICKER.includes(field.type)) {
        const trial = Object.assign(field.cloneNode(), { value: text });
        if (trial.value !== text.toLowerCase() && trial.value !== text) {
          return { refuse: `is a ${field.type} field, and does not take this value` };
        }
        return { needsPicker: true };
      }
      if (isInput) field.select();
      else getSelection().selectAllChildren(field);
      return { hasText: Boolean(isInput ? field.value : field.textContent) };
    },

    setValue(text) {
      field.value = text;
      announceChange();
    },

    typedText: () => (field.isConnected ? (field.value ?? null) : null),

    choose(wanted) {
      if (field.localName !== "select") return { refuse: "is not a <select>. Click it, and then click its option" };
      if (wanted.length !== 1 && !field.multiple) return { refuse: "takes exactly one option" };
      const options = [...field.options];
      const chosen = wanted.map(
        (text) => options.find((each) => squash(each.label) === text) ?? options.find((each) => each.value === text),
      );
      if (chosen.includes(undefined)) {
        return { wait: "has no such option among", detail: options.map((each) => each.label).join(" | ") };
      }
      if (chosen.some((each) => each.matches(":disabled"))) return { wait: "has that option disabled" };
      const problem = notReady(true) ?? takeFocus(field);
      if (problem) return problem;
      for (const option of options) option.selected = chosen.includes(option);
      return {};
    },

    announceChange,

    fileInput(count) {
      if (field.localName !== "input" || field.type !== "file") return { refuse: "is not an <input type=file>" };
      if (count > 1 && !field.multiple) return { refuse: "takes one file only" };
      return field.matches(":disabled") ? { wait: "is disabled" } : {};
    },

    field: () => field,

    async box() {
      self.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      await nextFrame();
      const { x, y, right, bottom } = self.getBoundingClientRect();
      return [{ x, y }, { x: right, y: bottom }];
    },
  };
  if (!self?.isConnected && !["typedText", "isAt"].includes(step)) return { wait: "has left the page" };
  return steps[step](...args);

  function squash(text) {
    return text.replace(/\s+/g, " ").trim();
  }

  // A frame that is out of view may draw no frames.
  function nextFrame() {
    return new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));
  }

  function lineage(element) {
    const found = [];
    for (let each = element; each; each = each.assignedSlot ?? each.parentElement ?? each.parentNode?.host) found.push(each);
    return found;
  }

  function inPill(element) {
    return lineage(element).some((each) => each.localName === "repld-pill");
  }

  function describe(element) {
    const className = element.classList[0] ? `.${element.classList[0]}` : "";
    return element.localName + (element.id ? `#${element.id}` : className);
  }

  function boxes() {
    const range = document.createRange();
    range.selectNodeContents(self);
    const drawn = [self, range, ...(self.labels ?? [])].flatMap((each) => [...each.getClientRects()]);
    return drawn.filter((box) => box.width > 0 && box.height > 0);
  }

  function isVisible() {
    return getComputedStyle(self).visibility === "visible" && boxes().length > 0;
  }

  function notReady(mustBeEnabled) {
    if (inPill(self)) return { refuse: "is part of the repld pill, which only your human may use" };
    if (!isVisible()) return { wait: "is not visible" };
    const disabled = "[aria-disabled=true], :disabled:not(fieldset)";
    if (mustBeEnabled && lineage(field).some((each) => each.matches(disabled))) return { wait: "is disabled" };
    return null;
  }

  // The pill steps aside for our input, so it covers nothing.
  function topmost(x, y) {
    let hit = null;
    for (const root of new Set([document, ...lineage(self).map((each) => each.getRootNode()).reverse()])) {
      if (root !== document && !lineage(hit).includes(root.host)) break;
      hit = root.elementsFromPoint(x, y).find((each) => !inPill(each)) ?? hit;
    }
    return hit;
  }

  function isOurs(hit) {
    const slotted = (slot) => slot.assignedNodes({ flatten: true }).some((node) => node.contains(hit) || node.parentNode === hit);
    if (hit === null) return false;
    if (lineage(hit).some((each) => each === self || (each.localName === "label" && each.control === self))) return true;
    // Text in a slot is hit as the host, and a closed root hides where its slots lead.
    return [...(self.localName === "slot" ? [self] : self.querySelectorAll("slot"))].some(slotted);
  }

  function obstacle(hit) {
    return hit ? { wait: "is covered by", detail: describe(hit) } : { wait: "is outside the window" };
  }

  function reach() {
    let cover = null;
    for (const box of boxes().slice(0, 20)) {
      const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
      const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
      if (left >= right || top >= bottom) continue;
      const point = { x: (left + right) / 2, y: (top + bottom) / 2 };
      const hit = topmost(point.x, point.y);
      if (isOurs(hit)) return { point };
      cover ??= hit;
    }
    return obstacle(cover);
  }

  function takeFocus(element) {
    element.focus();
    const active = element.getRootNode().activeElement;
    return element === active || element === document.body ? null : { wait: "does not take the focus" };
  }

  function announceChange() {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }
}
