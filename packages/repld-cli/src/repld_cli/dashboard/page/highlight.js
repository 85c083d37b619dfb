// Colours Python source.

import { el } from "./dom.js";

const KEYWORDS = `and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);

// A string may be unclosed, so no match ever fails and is tried again.
const TOKENS = {
  comment: /#.*/,
  string:
    /(?:\b[rbfutRBFUT]{1,2})?(?:(?<triple>"""|''')(?:\\[^]|[^])*?(?:\k<triple>|$)|"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?)/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.join("|")})\\b|(?<![^\\n ])@[\\w.]+`),
  constant: /\b(?:True|False|None|\d[\w.]*)\b/,
};
const KINDS = Object.keys(TOKENS);
const ANY_TOKEN = new RegExp(KINDS.map((kind) => `(?<${kind}>${TOKENS[kind].source})`).join("|"), "g");
const COLOURED_TOKENS = 500;

export function highlight(code) {
  const nodes = [];
  let position = 0;
  for (const match of code.matchAll(ANY_TOKEN)) {
    if (nodes.length >= 2 * COLOURED_TOKENS) break;
    const kind = KINDS.find((each) => match.groups[each]);
    nodes.push(code.slice(position, match.index), el(`span.${kind}`, match[0]));
    position = match.index + match[0].length;
  }
  return [...nodes, code.slice(position)];
}
