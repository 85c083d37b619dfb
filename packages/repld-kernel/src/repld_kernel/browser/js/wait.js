// Resolves with the document's title once the page has drawn again: at its next frame, or after its next change.
// No event tells of a change in style or inside a shadow root, so neither wait is longer than `atMostMs`.
function (forChange, atMostMs) {
  return new Promise((resolve) => {
    const observer = new MutationObserver(afterFrame);
    const timer = setTimeout(finish, atMostMs);
    if (forChange) observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    else afterFrame();

    function afterFrame() {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(finish));
    }

    function finish() {
      observer.disconnect();
      clearTimeout(timer);
      resolve(document.title);
    }
  });
}
