/** The parts of W3C WebMCP that Pagewire uses. */

import type { Json } from "../wire/jsonrpc.ts";

export interface ToolDescription {
  name: string;
  title?: string;
  description: string;
  inputSchema?: Json;
  outputSchema?: Json;
  annotations?: Json;
}

/** What a page passes to `registerTool`. */
export interface PageTool extends ToolDescription {
  execute(input: Json, options: { signal: AbortSignal; seal?: string }): unknown;
}

export interface ModelContext extends EventTarget {
  /** Aborting the signal unregisters the tool. */
  registerTool(tool: PageTool, options?: { signal?: AbortSignal }): Promise<void>;
  getTools(): Promise<(ToolDescription & { window?: Window })[]>;
  executeTool(tool: ToolDescription, input: Json | string, options?: { signal?: AbortSignal }): Promise<string>;
}
