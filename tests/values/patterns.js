/** Compares Pagewire's matcher with the browser's, on generated patterns and texts. */

import { Pattern } from "../../page_script/src/schemas/patterns.ts";

let seed = 12;

function pick(choices) {
  seed = (seed * 48271) % 2147483647;
  return choices[seed % choices.length];
}

const several = (counts, make) => Array.from({ length: pick(counts) }, make).join("");

const ATOMS = ["a", "b", ".", "[ab]", "[^a]", "\\d", "\\s", "🎉", "\\u{1F389}", "\\p{L}", "\\."];
const REPEATS = ["", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "*?", "+?"];

function term(depth) {
  const kind = pick(depth ? ["atom", "atom", "group", "look", "anchor"] : ["atom"]);
  if (kind === "anchor") return pick(["^", "$", "\\b"]);
  if (kind === "look") return `${pick(["(?=", "(?!", "(?<=", "(?<!"])}${choice(depth - 1)})`;
  return (kind === "atom" ? pick(ATOMS) : `${pick(["(", "(?:"])}${choice(depth - 1)})`) + pick(REPEATS);
}

function choice(depth) {
  return several([1, 2, 3], () => term(depth)) + (pick([0, 0, 1]) ? `|${several([0, 1, 2], () => term(depth))}` : "");
}

window.comparePatterns = (count) => {
  const disagreements = [];
  let matched = 0;
  for (let n = 0; n < count; n++) {
    const source = pick([() => choice(2), () => `^(?:${choice(2)})$`, () => `^(${choice(0)})${term(0)}\\1$`])();
    const pattern = new Pattern(source);
    for (let m = 0; m < 10; m++) {
      const text = several([0, 1, 2, 3, 4, 6], () => pick(["a", "a", "b", "1", " ", ".", "🎉"]));
      // Browsers also try between the halves of a character, which the standard does not.
      const expected = RegExp(`^[^]*?(?:${source})`, "u").test(text);
      matched += expected;
      if (pattern.test(text, { steps: 1e6 }) !== expected) disagreements.push([source, text]);
    }
  }
  return [matched, disagreements.slice(0, 10)];
};
