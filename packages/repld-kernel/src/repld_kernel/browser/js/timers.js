// Runs in the page's own world. Notes the short timers that the page sets while our input arrives, since those carry
// its debounced saves and delayed redirects. Gives a function that stops noting, and resolves when they have run.
function (longestMs) {
  const original = window.setTimeout;
  let due = 0;
  const noting = new Proxy(original, {
    apply(target, self, args) {
      if (isNoting && args[1] > 0 && args[1] <= longestMs) due = Math.max(due, performance.now() + Number(args[1]));
      return Reflect.apply(target, self, args);
    },
  });
  let isNoting = Reflect.set(window, "setTimeout", noting);
  const stop = () => {
    isNoting = false;
    if (window.setTimeout === noting) window.setTimeout = original;
  };
  original(stop, 5000);
  return () => {
    stop();
    return due > performance.now() ? new Promise((resolve) => original(resolve, due - performance.now() + 5)) : null;
  };
}
