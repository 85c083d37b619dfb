// Runs in the page's own world. Notes the short timers that the page sets while our input arrives, since those carry
// its debounced saves and delayed redirects. Gives a function that stops noting, waits for them,
// and says whether there were any.
function (longestMs) {
  const original = window.setTimeout;
  let due = 0;
  const noting = new Proxy(original, {
    apply(target, self, args) {
      const timer = Reflect.apply(target, self, args);
      if (isNoting && args[1] > 0 && args[1] <= longestMs) due = Math.max(due, performance.now() + Number(args[1]));
      return timer;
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
    // Timers run in order, so this one comes after theirs even if a busy page has left those overdue.
    return due > 0 && new Promise((resolve) => original(resolve, Math.max(due - performance.now(), 0) + 5, true));
  };
}
