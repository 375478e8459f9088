/**
 * Rewrites a bundle so that it reaches globals and built-in methods through `src/builtins.ts`. The source stays
 * ordinary code, and none of it can forget to.
 *
 *     addEventListener(…)  →  page.addEventListener(…)     the real window, not a sandbox's
 *     new Map()            →  new $Map()                   read once, at start-up
 *     Array.from(…)        →  $Array_from(…)               the same
 *     list.map(f)          →  $$map(list).map(f)           checked at each call
 */

import { parse } from "@babel/parser";
import { transform } from "esbuild";

// biome-ignore lint/suspicious/noExplicitAny: any node of the syntax tree
type Node = any;

const NAMESPACES = ["Object", "Array", "JSON", "Number", "String", "Reflect"];
const KEYWORDS = ["undefined", "NaN", "Infinity", "arguments"];
/** Names that old pages take for their own classes. Others that do I/O or call back would not work from another frame. */
const CLASSES = /^((Weak)?(Map|Set)|URL|URLSearchParams|Event)$/;
/** Every library builds on these, so none changes them, and some are called for each character of a result. */
const UNTOUCHED =
  /^(constructor|toString|valueOf|push|pop|(un)?shift|sp?lice|join|concat|sort|char\w+|codePointAt|to\w+Case|substring)$/;

const METHODS = {
  Array: Object.getOwnPropertyNames(Array.prototype),
  String: Object.getOwnPropertyNames(String.prototype),
  Function: ["bind"],
  Date: ["toJSON"],
  Document: ["querySelector", "querySelectorAll"],
  HTMLElement: "remove append prepend before after replaceWith replaceChildren closest matches contains".split(" "),
};

/** Every node but the names of properties. */
function* walk(node: Node): Generator<Node> {
  if (node.type) yield node;
  for (const [role, child] of Object.entries(node)) {
    const isName = !node.computed && (role === "property" || role === "key");
    if (child && typeof child === "object" && !isName) yield* walk(child);
  }
}

export async function shield(code: string): Promise<string> {
  const define: Record<string, string> = {};
  const constants = new Map<string, string>();
  const insertions: [at: number, text: string][] = [];
  const constant = (name: string, read: string, ...names: string[]) => {
    constants.set(name, `const ${name} = /* @__PURE__ */ $builtins.${read}(${names.map((n) => `"${n}"`)});`);
    return name;
  };

  for (const node of walk(parse(code, { sourceType: "module", attachComment: false }).program)) {
    const { type, name, object, property, callee } = node;
    // esbuild defines only the names that the bundle does not declare.
    if (type === "Identifier" && !KEYWORDS.includes(name)) define[name] ??= `$builtins.page.${name}`;
    if (type === "Identifier" && CLASSES.test(name)) define[name] = constant(`$${name}`, "constructorOf", name);

    if (type === "MemberExpression" && !node.computed && NAMESPACES.includes(object.name)) {
      const isFunction = typeof Reflect.get(globalThis, object.name)[property.name] === "function";
      if (isFunction && property.name !== "prototype")
        define[`${object.name}.${property.name}`] = constant(
          `$${object.name}_${property.name}`,
          "staticOf",
          object.name,
          property.name,
        );
    }

    const method = /Call/.test(type) && !callee.computed && callee.property?.name;
    const kinds = Object.entries(METHODS).flatMap(([kind, names]) => (names.includes(method) ? kind : []));
    if (!kinds.length || UNTOUCHED.test(method)) continue;
    if (callee.object.type === "Super" || NAMESPACES.includes(callee.object.name)) continue;
    const dot = code.lastIndexOf(callee.optional ? "?." : ".", callee.property.start);
    // Parentheses end an optional chain, so it is taken up again after them.
    const resumes = callee.type === "OptionalMemberExpression" && !callee.optional;
    insertions.push([callee.start, `${constant(`$$${method}`, "receiverFor", method, ...kinds)}(`]);
    insertions.push([dot, resumes ? ")?" : ")"]);
  }

  let rewritten = "";
  let copied = 0;
  // The sort is stable, and an outer call was met before the calls inside it.
  for (const [at, text] of insertions.sort(([a], [b]) => a - b)) {
    rewritten += code.slice(copied, at) + text;
    copied = at;
  }
  Object.assign(define, {
    window: "$builtins.page",
    globalThis: "$builtins.page",
    Promise: "$builtins.NativePromise",
    "Date.now": "$builtins.now",
    "JSON.stringify": "$builtins.stringify",
  });
  const defined = await transform(rewritten + code.slice(copied), { define });
  const prelude = ['import * as $builtins from "./builtins.ts";', ...constants.values(), "$builtins.removeFrame();"];
  return [...prelude, defined.code].join("\n");
}
