/** `document.modelContext` for browsers that have none. It refuses what Chromium's refuses, so pages stay portable. */

import { isObject } from "../wire/jsonrpc.ts";
import type { ModelContext, PageTool } from "./types.ts";

/** Makes `target` the context of the page in `view`. */
export function polyfill(view: Window, target = new EventTarget()): ModelContext {
  const tools = new Map<string, PageTool>();
  const refuse = (text: string): never => {
    throw new DOMException(text, "InvalidStateError");
  };
  const changed = () =>
    queueMicrotask(() => {
      const event = new Event("toolchange");
      context.dispatchEvent(event);
      context.ontoolchange?.(event);
    });
  const context: ModelContext & { ontoolchange?(event: Event): void } = Object.assign(target, {
    async registerTool(tool, { signal } = {}) {
      const { name } = tool;
      if (!/^[\w.-]{1,128}$/.test(name ?? "")) refuse(`Invalid tool name: ${name}`);
      if (tools.has(name)) refuse(`Duplicate tool name: ${name}`);
      if (!tool.description || !tool.execute) refuse(`The tool ${name} needs a description and an execute function`);
      // A schema that is not JSON must fail here, not in every later list.
      JSON.stringify(tool.inputSchema);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => {
        tools.delete(name);
        changed();
      });
      tools.set(name, tool);
      changed();
    },
    getTools: async () => [...tools.values()].map(({ execute, ...tool }) => ({ ...tool, window: view, origin })),
    async executeTool({ name }, input, { signal = new AbortController().signal } = {}) {
      // Agents and polyfills written for Chrome before 155 pass JSON text.
      const given: unknown = typeof input === "string" ? JSON.parse(input) : (input ?? {});
      if (!isObject(given)) throw TypeError("A tool's arguments must be an object");
      const value = await (tools.get(name) ?? refuse(`Unknown tool: ${name}`)).execute(given, { signal });
      return typeof value === "string" ? value : JSON.stringify(value);
    },
  } satisfies Omit<ModelContext, keyof EventTarget>);
  return context;
}
