// Writes out `this` for the console, a few levels deep. It runs no getter.
function (maxChars) {
  let room = maxChars;
  const spend = (text) => ((room -= text.length + 2), text);
  return describe(this, []);

  function describe(value, parents) {
    if (typeof value === "string") return spend(JSON.stringify(value.slice(0, maxChars)));
    if (typeof value === "function") return spend("function");
    if (typeof value !== "object" || value === null) return spend(String(value));
    if (value instanceof Error) return spend(`${value.name}: ${value.message}`);
    if (value instanceof Date) return spend(String(value.toJSON()));
    const isArray = Array.isArray(value);
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (!isArray && kind !== "Object") return spend(kind);
    if (parents.length > 4 || parents.includes(value)) return spend(isArray ? "[…]" : "{…}");
    const parts = [];
    for (const name in value) {
      const own = Object.getOwnPropertyDescriptor(value, name);
      if (!own) continue;
      if (room <= 0 || parts.length === 30) {
        parts.push("…");
        break;
      }
      parts.push((isArray ? "" : spend(`${name}: `)) + (own.get ? "…" : describe(own.value, [...parents, value])));
    }
    return isArray ? `[${parts.join(", ")}]` : `{${parts.join(", ")}}`;
  }
}
