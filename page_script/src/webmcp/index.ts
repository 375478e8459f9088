/** Finds or supplies `document.modelContext`, and watches what the page registers on it. */

import { watchForms } from "./forms.ts";
import { polyfill } from "./polyfill.ts";
import type { ModelContext, PageTool } from "./types.ts";

/** The event on `document` that says its tools changed. */
export const CHANGED = "pagewire:tools";

// Kept on the context itself, so that a second copy of this script finds what the first one saw.
const REGISTERED = Symbol.for("pagewire.tools");

export type Watched = ModelContext & { [REGISTERED]?: Map<string, PageTool> };

const page = () => document as { modelContext?: Watched };

/** The page's context, and the tools that were registered on it since Pagewire loaded. */
export function modelContext(): [ModelContext, Map<string, PageTool>] {
  page().modelContext ??= polyfill();
  const context = page().modelContext as Watched;
  return [context, context[REGISTERED] ?? watch(context)];
}

export function supplyModelContext(): void {
  modelContext();
}

/** Keeps each tool as the page wrote it: `executeTool` loses an error's message, and `getTools` most annotations. */
function watch(context: Watched): Map<string, PageTool> {
  const tools = new Map<string, PageTool>();
  const register = context.registerTool.bind(context);
  const changed = () => document.dispatchEvent(new Event(CHANGED));
  context[REGISTERED] = tools;
  context.addEventListener?.("toolchange", changed);
  context.registerTool = (tool, options) => {
    const keep = () => {
      if (options?.signal?.aborted) return;
      options?.signal?.addEventListener("abort", () => {
        if (tools.get(tool.name) === tool) tools.delete(tool.name);
        changed();
      });
      tools.set(tool.name, tool);
      changed();
    };
    const outcome = register(tool, options);
    if (!outcome?.then) {
      keep();
      return outcome;
    }
    return outcome.then(keep, (reason) => {
      // The browser keeps its own agent out of a frame from another origin, which is how the shell may show a page.
      if (!/NotAllowed|Security/.test(reason?.name)) throw reason;
      keep();
    });
  };
  if (!("respondWith" in SubmitEvent.prototype)) watchForms(context);
  // Where the browser refuses a frame's tools, it ignores its forms too.
  else context.getTools?.().catch(() => watchForms(context));
  return tools;
}
