// The JSON for `this`, which is first called if it is a function. False if that is too long.
// The arguments come as JSON too, since Chrome would round a large integer. An `element` goes before them.
async function (argumentsJson, awaits, maxLength, element) {
  "use strict";
  const isRounded = (number, source) => /^-?\d+$/.test(source) && !Number.isSafeInteger(number);
  // Some pages have a JSON.parse of their own, which gives no source.
  const revive = (key, each, { source } = {}) => (isRounded(each, source) ? BigInt(source) : each);
  const args = JSON.parse(argumentsJson, revive);
  if (element) args.unshift(element);
  const result = typeof this === "function" ? this.apply(element, args) : this;
  if (!awaits && typeof result?.then === "function") return "null";
  const value = await result;
  // JSON has no NaN or Infinity, but Python's reader does. They pass as marked strings, and then lose their quotes.
  const mark = crypto.getRandomValues(new Uint32Array(2)).join(""); // a page may have seeded Math.random
  const text = JSON.stringify(value, (key, each) => {
    if (typeof each === "bigint") return JSON.rawJSON(String(each));
    if (typeof each === "number" && !Number.isFinite(each)) return mark + each;
    if (typeof each !== "object" || each === null) return each;
    if (each instanceof Element) return each.cloneNode(false).outerHTML;
    if (each instanceof Node) return each.nodeValue ?? each.nodeName;
    if (each instanceof Error || each instanceof RegExp) return String(each);
    if (each instanceof Map && ![...each.keys()].some((name) => Object(name) === name)) return Object.fromEntries(each);
    if (each instanceof ArrayBuffer) return [...new Uint8Array(each)];
    return !Array.isArray(each) && Symbol.iterator in each ? [...each] : each;
  });
  return text?.length > maxLength ? false : text?.replace(new RegExp(`"${mark}(NaN|-?Infinity)"`, "g"), "$1");
}
