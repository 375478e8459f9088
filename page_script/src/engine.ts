/** What the script and its engine expect of each other. The engine is the chunk that `adapters/` builds. */

import type { Preview } from "./backend.ts";
import type { ToolDescription } from "./webmcp/types.ts";
import type { Failure } from "./wire/failures.ts";
import type { Json } from "./wire/jsonrpc.ts";

export interface EngineSettings {
  pageTools?: boolean;
  /** Each is an adapter, or its address. Of two tools with one name, the earlier keeps it. */
  adapters?: (Json | string)[];
  /** Other origins that are part of the app. */
  origins?: string[];
  /** Paths that page tools keep out of. */
  exclude?: string[];
  /** The app's start page, where a shell knows it. */
  home?: string;
}

export interface EngineCall {
  signal: AbortSignal;
  /** That of the preview which the user approved. A call whose own preview would now differ must not write. */
  seal?: string;
  /** Awaited just before a write. Rejects with a `Failure` if the call may no longer go on. */
  permit(): Promise<void>;
}

export interface EngineTool extends ToolDescription {
  _meta?: Json;
  /** What the call would do, for its approval. It only reads, and rejects with a `Failure` if the call would fail. */
  preview?(input: Json, signal: AbortSignal): Promise<Preview | undefined>;
  execute(input: Json, call: EngineCall): unknown;
}

/** What the script does for the engine. */
export interface EngineHost {
  /** Aborts when the settings change or the session closes. */
  signal: AbortSignal;
  /** Says who is signed in, unless the page says so itself. */
  setUser(user: string | null): void;
  /** The same failure in the script's class, since a chunk has a class of its own. */
  adopt(failure: Failure): Failure;
}

export type StartEngine = (settings: EngineSettings, host: EngineHost) => Promise<EngineTool[]>;
