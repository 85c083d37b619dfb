// The JSON for `this`, which is first called if it is a function. False if that is too long.
async function (args, awaits, maxLength) {
  "use strict";
  const result = typeof this === "function" ? this(...args) : this;
  if (!awaits && typeof result?.then === "function") return "null";
  const value = await result;
  const text = JSON.stringify(value, (key, each) => {
    if (typeof each === "bigint") return JSON.rawJSON(String(each));
    if (typeof each !== "object" || each === null) return each;
    if (each instanceof Element) return each.cloneNode(false).outerHTML;
    if (each instanceof Node) return each.nodeValue ?? each.nodeName;
    if (each instanceof Error || each instanceof RegExp) return String(each);
    if (each instanceof Map) return Object.fromEntries(each);
    if (each instanceof ArrayBuffer) return [...new Uint8Array(each)];
    return !Array.isArray(each) && Symbol.iterator in each ? [...each] : each;
  });
  return text?.length > maxLength ? false : text;
}
