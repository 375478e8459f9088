/** The tools of `document.modelContext`, as MCP tools. */

import type { Tool } from "../backend.ts";
import { Failure, reasonOf, resultNotJson } from "../wire/failures.ts";
import { isObject, type Json, object, toolError } from "../wire/jsonrpc.ts";
import { refusalOf, textOf } from "./responses.ts";
import { violation } from "./schema.ts";
import type { PageTool } from "./types.ts";

export interface Entry {
  definition: Tool;
  page: PageTool;
}

export function entryOf(page: PageTool): Entry {
  const { name, title, description, inputSchema, outputSchema, annotations, icons, _meta } = page as PageTool & Json;
  const definition = {
    name,
    title: title || undefined,
    description,
    inputSchema: { type: "object", ...object(parsed(inputSchema)) },
    outputSchema,
    annotations: annotations?.consequentialHint ? { destructiveHint: true, ...annotations } : annotations,
    icons,
    _meta,
  };
  return { definition, page };
}

/** The object in `value`, if that is the JSON text of one. */
export function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" && value[0] === "{" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const isBlock = (block: unknown) => {
  const { type, text, data, resource, uri } = object(block);
  return (
    /^(text|image|audio|resource(_link)?)$/.test(type as string) && (text ?? data ?? resource ?? uri) !== undefined
  );
};

/** Runs a tool, and turns whatever it returns or throws into a tool result. Pagewire's own faults are a `Failure`. */
export async function run({ definition, page }: Entry, input: unknown, signal: AbortSignal): Promise<Json> {
  let value: unknown;
  checkArguments(definition, input);
  if (signal.aborted) throw new Failure("cancelled", "The call was cancelled.");
  try {
    value = await page.execute(input as Json, { signal });
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    return toolError(reasonOf(thrown));
  }
  if (value instanceof Response) {
    const body = await textOf(value).catch((thrown) => {
      throw new Failure("bad_result", `The result could not be read: ${reasonOf(thrown)}.`, { fate: "ran" });
    });
    const refusal = refusalOf(value, body);
    if (refusal) return toolError(refusal);
    value = parsed(body);
  }
  try {
    if (isObject(value) && isResult(value)) return value;
    const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "Done.");
    const content = [{ type: "text", text }];
    return definition.outputSchema && isObject(value) ? { content, structuredContent: value } : { content };
  } catch (thrown) {
    throw resultNotJson(thrown);
  }
}

function checkArguments({ inputSchema }: Tool, input: unknown): void {
  let problem: string | undefined;
  try {
    problem = violation(inputSchema, input);
  } catch (thrown) {
    throw new Failure("internal", `The tool's schema cannot be checked: ${reasonOf(thrown)}.`);
  }
  if (problem) throw new Failure("invalid", `Invalid arguments: ${problem}.`);
}

/** Back ends return pages of rows as `{content: […], total}` too, so the key alone proves nothing. */
const isResult = ({ content, isError, structuredContent, _meta, ...rest }: Json) =>
  Array.isArray(content) && content.every(isBlock) && (content.length > 0 || !Object.keys(rest).length);
