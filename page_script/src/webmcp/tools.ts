/** The tools of `document.modelContext`, as MCP tools. */

import type { Tool } from "../backend.ts";
import type { EngineTool } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { errorOf, parsed, resultOf } from "./results.ts";
import type { PageTool } from "./types.ts";

export interface Entry {
  /** As the page wrote it. */
  definition: Tool;
  page: PageTool;
  preview?: EngineTool["preview"];
  /** It reads before it writes, and asks again in between whether it may. */
  waits?: boolean;
}

export function entryOf(page: PageTool): Entry {
  const { name, title, description, inputSchema, outputSchema, annotations, icons, _meta } = page as PageTool & Json;
  const definition = {
    name,
    title: title || undefined,
    description,
    inputSchema: parsed(inputSchema || undefined) as Json,
    outputSchema: parsed(outputSchema),
    annotations: annotations?.consequentialHint ? { destructiveHint: true, ...annotations } : annotations,
    icons,
    _meta,
  };
  return { definition, page };
}

/** Runs a tool, and turns whatever it returns or throws into a tool result. Pagewire's own faults are a `Failure`. */
export async function run({ page }: Entry, input: Json, signal: AbortSignal, seal?: string): Promise<Json> {
  let value: unknown;
  if (signal.aborted) throw new Failure("cancelled", "The call was cancelled.");
  try {
    value = await page.execute(input, seal ? { signal, seal } : { signal });
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    if (!signal.aborted) console.error(`Pagewire: the tool "${page.name}" threw`, thrown);
    return errorOf(thrown);
  }
  return resultOf(value);
}
