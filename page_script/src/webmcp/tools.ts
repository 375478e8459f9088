/** The tools of `document.modelContext`, as MCP tools. */

import type { Tool } from "../backend.ts";
import { Failure, reasonOf, resultNotJson } from "../wire/failures.ts";
import { isObject, type Json, object, toolError } from "../wire/jsonrpc.ts";
import { SUBMITTED } from "./forms.ts";
import { CHANGED, modelContext } from "./index.ts";
import { violation } from "./schema.ts";
import type { ModelContext, PageTool, ToolDescription } from "./types.ts";

export interface Entry {
  definition: Tool;
  page: PageTool;
}

/** The registered tools by name, read again after each change. */
export class PageTools {
  #context?: ModelContext;
  #entries?: Map<string, Entry> | Promise<Map<string, Entry>>;

  constructor(changed: () => void, signal: AbortSignal) {
    modelContext();
    const forget = () => {
      this.#entries = undefined;
      changed();
    };
    document.addEventListener(CHANGED, forget, { signal });
  }

  /** By name. A promise only after a change. */
  entries(): Map<string, Entry> | Promise<Map<string, Entry>> {
    const [context, registered] = modelContext();
    // A polyfill that the page loads late replaces the context.
    if (this.#entries && context === this.#context) return this.#entries;
    this.#context = context;
    const reading: Promise<Map<string, Entry>> = read(context, registered).then((entries) => {
      if (this.#entries !== reading) return this.entries();
      this.#entries = entries;
      return entries;
    });
    this.#entries = reading;
    return reading;
  }
}

async function read(context: ModelContext, registered: Map<string, PageTool>): Promise<Map<string, Entry>> {
  let listed: (ToolDescription & { window?: Window })[];
  try {
    listed = await context.getTools();
  } catch {
    listed = [...registered.values()];
  }
  const entries = new Map<string, Entry>();
  for (const tool of listed) {
    // The browser also lists the tools of frames, which are pages of their own.
    if (tool.window && tool.window !== window) continue;
    const page = registered.get(tool.name) ?? {
      ...tool,
      // The browser answers null for a form that loads another page.
      execute: async (input, options) => parsed(await context.executeTool(tool, input, options)) ?? SUBMITTED,
    };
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
    entries.set(name, { definition, page });
  }
  return entries;
}

/** The object in `value`, if that is the JSON text of one. */
function parsed(value: unknown): unknown {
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
    return toolError(reasonOf(thrown));
  }
  if (value instanceof Response) {
    const body = await value.text().catch((thrown) => {
      throw new Failure("bad_result", `The result could not be read: ${reasonOf(thrown)}.`, { fate: "ran" });
    });
    if (!value.ok) return toolError(`HTTP ${value.status}: ${body}`);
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
