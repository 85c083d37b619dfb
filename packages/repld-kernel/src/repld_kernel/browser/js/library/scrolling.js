// Which elements scroll, how far, and scrolling them.

// How far it can still scroll each way, in pixels, or null if it does not scroll.
function scrollRoom(element) {
  const isPage = element === document.scrollingElement;
  const style = styleOf(element);
  if (!isPage && !/auto|scroll/.test(style.overflow)) return null;
  if (element === document.body && !isPage && styleOf(document.documentElement).overflow === "visible") return null;
  const scrolls = (overflow) => (isPage ? !/hidden|clip/.test(overflow) : /auto|scroll/.test(overflow));
  const tall = scrolls(style.overflowY) ? element.scrollHeight - element.clientHeight : 0;
  const wide = scrolls(style.overflowX) ? element.scrollWidth - element.clientWidth : 0;
  if (tall < 5 && wide < 5) return null;
  // A right-to-left row or a reversed column counts from its far end, in negative numbers.
  const isReversed = element.scrollTop < 0 || style.flexDirection === "column-reverse";
  const above = Math.round(element.scrollTop + (isReversed ? tall : 0));
  const left = Math.round(element.scrollLeft + (style.direction === "rtl" ? wide : 0));
  return { ...(tall >= 5 && { above, below: tall - above }), ...(wide >= 5 && { left, right: wide - left }) };
}

const scrollerAround = (element) => lineage(element).find(scrollRoom) ?? document.scrollingElement;

// The page, or in an app whose page is fixed its largest pane.
function mainScroller() {
  const modal = topModal();
  if (!modal && scrollRoom(document.scrollingElement)) return handleOf(document.scrollingElement);
  const panes = (modal ? [modal, ...descendants(modal)] : [...descendants(document)]).filter(
    (each) => scrollRoom(each) && isDrawn(each),
  );
  const area = (each) => each.clientWidth * each.clientHeight;
  return handleOf(panes.sort((a, b) => area(b) - area(a))[0] ?? document.scrollingElement);
}

// False if the element is no scroller. Without `by` or `to`, it goes down by most of its height.
function scrollInside(element, by, to) {
  if (!scrollRoom(element) && element !== document.scrollingElement) return false;
  const far = { top: -element.scrollHeight, bottom: element.scrollHeight }[to];
  const [left, top] = by ?? [0, far ?? element.clientHeight * 0.9];
  element.scrollBy({ left, top, behavior: "instant" });
  return true;
}

const scrollRoomAround = (element) => scrollRoom(scrollerAround(element));
