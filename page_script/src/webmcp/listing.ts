/** Finds the tools of `document.modelContext`. */

import { SUBMITTED } from "./forms.ts";
import { CHANGED, modelContext } from "./index.ts";
import { type Entry, entryOf, parsed } from "./tools.ts";
import type { ModelContext, PageTool, ToolDescription } from "./types.ts";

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
    entries.set(page.name, entryOf(page));
  }
  return entries;
}
