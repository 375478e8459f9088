/** Seeded properties: whatever an argument holds, it is refused or it arrives unchanged in its own place. */

import * as fc from "fast-check";
import { Site } from "../../page_script/src/adapters/site.ts";
import { requestOf } from "../../page_script/src/adapters/steps/requests.ts";
import { Scope } from "../../page_script/src/adapters/steps/scope.ts";
import { Failure } from "../../page_script/src/wire/failures.ts";

const PIECES = [
  ..."./\\%?#&=;:@ \t\r\n\0\"'{}[]()*,>+~a1é中😀",
  ...["..", "%2e", "%2E", "%2f", "%5C", "%25", "2e", "//example.invalid", "{b}", "$&", "~1", "\ud800", "__proto__"],
];
const hostile = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 }),
  fc.string({ unit: "binary" }),
  fc.string(),
);

function same(found, expected) {
  if (JSON.stringify(found) !== JSON.stringify(expected)) throw Error(JSON.stringify({ found, expected }));
}

const send = (step, scope) => requestOf({ send: "POST", path: "x", ...step }, scope);

const PROPERTIES = {
  path(scope, a, b) {
    const { url } = send({ path: "{a}/in/{a}{b}/end" }, scope);
    same([url.origin, url.search, url.hash], [location.origin, "", ""]);
    same(url.pathname.split("/").map(decodeURIComponent), ["", "app", a, "in", a + b, "end"]);
    // Nor does a server that decodes it again find another path.
    let path = url.pathname;
    for (let times = 0; times < 4; times++) path = unescape(path);
    const segments = path.split(/[/\\]/);
    same([segments.length, segments.filter((one) => /^\.\.?(;|$)/.test(one))], [6, []]);
  },
  query(scope, a, b) {
    const fields = { q: "is:{a}", r: "{b}" };
    const { url, body } = send({ query: fields, form: fields }, scope);
    const expected = Object.entries({ q: `is:${a}`, r: b });
    same([url.pathname, url.hash], ["/app/x", ""]);
    for (const pairs of [url.searchParams, new URLSearchParams(body)]) same([...pairs], expected);
  },
  header(scope, a) {
    const { headers } = send({ headers: { "X-A": "{a}" } }, scope);
    same([[...headers.keys()], headers.get("x-a")], [["accept", "x-a"], a]);
  },
  selector(scope, a, b) {
    const page = document.implementation.createHTMLDocument();
    for (const [text, id] of Object.entries({ right: a, longer: `${a}${b}x`, other: "other one" }))
      page.body.append(Object.assign(page.createElement("p"), { id, title: id, textContent: text }));
    for (const rows of ["#{a}", '[title="{a}"]', "[title='{a}']", "[title={a}]"])
      same(scope.reader.read({ rows }, { source: { page, url: location.href, text: "" } }), ["right"]);
  },
  pointer(scope, a, b) {
    const source = { url: location.href, text: JSON.stringify({ [a]: { k: "right" } }) };
    same(scope.reader.read({ json: "/{a}/k" }, { source }), "right");
    if (a !== b) same(scope.reader.read({ json: "/{b}", optional: true }, { source }), undefined);
  },
  json(scope, a, b) {
    const { body } = send({ json: { one: "{a}", list: ["<{b}>", "{{a}"], fixed: 1 } }, scope);
    same(JSON.parse(body), { one: a, list: [`<${b}>`, "{a}"], fixed: 1 });
  },
};

/** For each place, how many values were accepted. Throws with the smallest value that breaks a property. */
window.checkEscaping = () => {
  const site = new Site({});
  const counts = Object.entries(PROPERTIES).map(([place, holds]) => {
    let accepted = 0;
    const property = fc.property(hostile, hostile, (a, b) => {
      try {
        holds(new Scope(site, { base: ["/app"] }, undefined, {}, { a, b }), a, b);
        accepted++;
      } catch (thrown) {
        if (!(thrown instanceof Failure && /^[ab] /.test(thrown.reason))) throw thrown;
      }
    });
    fc.assert(property, { seed: 14, numRuns: 3000, includeErrorInReport: true });
    return [place, accepted];
  });
  return Object.fromEntries(counts);
};
