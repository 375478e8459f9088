/** Runs a tool that was registered before Pagewire loaded, which only its context's `executeTool` can reach. */

import { stringify } from "../wire/exact.ts";
import { parsed } from "./results.ts";
import type { ModelContext, PageTool, ToolDescription } from "./types.ts";

export const PROBE = "pagewire_probe";

const wantsText = new WeakMap<ModelContext, Promise<boolean>>();

/**
 * Whether `executeTool` takes JSON text, as Chrome before 155 and most polyfills do. Trying a real tool both ways
 * could run it twice, so a tool that does nothing is tried.
 */
async function probe(context: ModelContext & { unregisterTool?(name: string): void }): Promise<boolean> {
  const registration = new AbortController();
  let tool: ToolDescription | undefined;
  let understood = false;
  const execute: PageTool["execute"] = (input) => {
    understood = input.probe === true;
    return "";
  };
  try {
    await context.registerTool({ name: PROBE, description: "Does nothing.", execute }, { signal: registration.signal });
    tool = (await context.getTools()).find(({ name }) => name === PROBE);
    if (tool) await context.executeTool(tool, { probe: true });
  } catch {}
  registration.abort();
  try {
    context.unregisterTool?.(PROBE);
  } catch {}
  return !!tool && !understood;
}

export function foreignTool(context: ModelContext, tool: ToolDescription): PageTool {
  return {
    ...tool,
    async execute(input, { signal }) {
      if (!wantsText.has(context)) wantsText.set(context, probe(context));
      const given = (await wantsText.get(context)) ? stringify(input) : input;
      signal.throwIfAborted();
      return parsed(await context.executeTool(tool, given, { signal }));
    },
  };
}
