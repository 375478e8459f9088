/** A tool's definition, checked once: what hosts are shown of it, and which arguments it takes. */

import type { Tool } from "../backend.ts";
import { parse, stringify } from "../wire/exact.ts";
import { Failure, reasonOf } from "../wire/failures.ts";
import { isObject, type Json, object } from "../wire/jsonrpc.ts";
import { soundFields } from "./fields.ts";
import { flattened, listed } from "./listed.ts";
import { safeNames } from "./names.ts";
import { readSchema, type Schema } from "./reading.ts";
import { Validation } from "./validation.ts";

const cache = new WeakMap<Json, CheckedTool>();

/** Every tool passes through here, whether a script, a form or an SDK server made it. */
export function checked(written: Json): CheckedTool {
  const tool = cache.get(written) ?? new CheckedTool(written);
  cache.set(written, tool);
  return tool;
}

const isForObjects = ({ type, anyOf, oneOf, items }: Schema): boolean =>
  type ? type === "object" : !items && (anyOf ?? oneOf ?? []).every(isForObjects);

const invalid = (problem: string) => new Failure("invalid", `Invalid arguments: ${problem}.`);

export class CheckedTool {
  /** As hosts see it. Undefined if the tool is not served, and then the last of `problems` says why. */
  readonly definition?: Tool;
  /** What to tell the page's developer. */
  readonly problems: string[] = [];
  #input: Schema;
  #output: Schema;
  /** The page's name for each argument that hosts know by another. */
  readonly #names = new Map<string, string>();
  #repeatsGroups = false;

  constructor(written: Json) {
    const warn = (problem: string) => this.problems.push(`in the tool "${written.name}", ${problem}.`);
    try {
      const { inputSchema, outputSchema, ...tool } = object(parse(stringify(written)));
      if (typeof tool.name !== "string") throw TypeError("its name is not a string");
      this.#input = readSchema(inputSchema ?? {}, "inputSchema", warn);
      this.#repeatsGroups = /\)[*+{]/.test(stringify(inputSchema));
      const definition: Tool = { ...soundFields(tool), name: tool.name, inputSchema: this.#listInput() };
      try {
        if (outputSchema != null) definition.outputSchema = this.#listOutput(outputSchema);
      } catch (thrown) {
        warn(`${reasonOf(thrown)}, so the tool is served without its outputSchema`);
      }
      this.definition = definition;
    } catch (thrown) {
      this.problems.push(`the tool "${written.name}" is not served, because ${reasonOf(thrown)}.`);
    }
  }

  #listInput(): Json {
    // OpenAI takes neither of the first two at the top.
    const { not, enum: _, type = "object", $schema, ...schema } = flattened(listed(this.#input, false), false);
    if (![type].flat().includes("object"))
      throw TypeError(`inputSchema.type is "${type}", and arguments are an object`);
    const names = Object.keys(schema.properties ?? {});
    const safe = safeNames(names);
    const renamed = (name: string) => safe[names.indexOf(name)] ?? name;
    if (safe.some((name, at) => name !== names[at])) {
      const rules = names.map((name, at) => {
        if (safe[at] !== name) this.#names.set(safe[at] as string, name);
        return [safe[at], { ...(safe[at] !== name && { title: name }), ...schema.properties[name] }];
      });
      schema.properties = Object.fromEntries(rules);
      schema.required &&= schema.required.map(renamed);
    }
    // Tuples are written as 2020-12 has them, and clients know no draft before 7.
    const holds = /2020-12/.test($schema) || (/draft-07/.test($schema) && !stringify(schema).includes('"prefixItems"'));
    return { type: "object", ...schema, ...(holds && { $schema }) };
  }

  /** Before 2026-07-28 a structured result is an object, so any other goes under `result`, as in the official SDKs. */
  #listOutput(written: unknown): Json {
    const ignore = () => {};
    const inner = listed(readSchema(written, "outputSchema", ignore), true);
    const schema = isForObjects(inner)
      ? { type: "object", ...flattened(inner, true) }
      : { type: "object", properties: { result: inner }, required: ["result"] };
    this.#output = readSchema(parse(stringify(schema)), "outputSchema", ignore);
    return schema;
  }

  /**
   * The arguments under the page's own names. Throws a `Failure` if they break the schema. A server that checks and
   * converts them itself is `trusted`, and is spared only a text on which its own matcher might hang.
   */
  argumentsOf(given: unknown, trusted = false): Json {
    if (!isObject(given)) throw invalid("the input must be an object");
    let input = given;
    if (this.#names.size) {
      input = Object.fromEntries(Object.entries(given).map(([name, value]) => [this.#names.get(name) ?? name, value]));
      if (Object.keys(input).length < Object.keys(given).length) throw invalid("a field is given under two names");
    }
    if (trusted && !this.#repeatsGroups) return input;
    const validation = new Validation("the input", trusted);
    let problem: string | undefined;
    try {
      problem = validation.problem(this.#input, input);
    } catch (thrown) {
      throw new Failure("limit", `The arguments cannot be checked against the tool's schema: ${reasonOf(thrown)}.`);
    }
    if (problem && (!trusted || validation.wouldHang)) throw invalid(problem);
    return input;
  }

  /** Why a client would reject this structured result. Undefined if none would. */
  problemWith(structured: Json): string | undefined {
    const validation = new Validation("the result");
    // The listed schema has no patterns and no references, so the work grows only with the result.
    validation.steps = Infinity;
    return validation.problem(this.#output, structured);
  }
}
