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
  /** The places in `adapters` of those that keep to where page tools may go, since the company has not read them. */
  confined?: number[];
  /** The one folder that page tools stay in, such as "/wiki/". Empty for none. */
  within?: string;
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

/** Who is signed in, as the engine reads it. */
export interface Account {
  /** Empty if the app does not say who. Null if nobody is, or the app has not answered. */
  name: string | null;
  /** Differs for each person. It is a digest, and no credential. */
  key: string;
  /** Nobody is signed in now. The account stands, since its person may come back. */
  lapsed?: boolean;
}

export const NOBODY: Account = { name: null, key: "nobody" };
export const UNKNOWN: Account = { name: null, key: "" };

/** What the engine does for the script's other parts. */
export interface AccountChecks {
  /** Asks the app who is signed in, and tells of a change. */
  refresh(): Promise<void>;
  /** Rejects with a `Failure` unless it is still the same person. */
  confirm(signal: AbortSignal): Promise<void>;
}

/** What the script does for the engine. */
export interface EngineHost {
  /** Aborts when the settings change or the session closes. */
  signal: AbortSignal;
  /** The page says who is signed in, so the engine need not find out. */
  declared(): boolean;
  /** Says who is signed in. A change suspends the shares. */
  setUser(account: Account): void;
  /** The key of the person whom the tab's own shares wait for, while nobody is signed in. */
  expected(): string | undefined;
  /** By name, a digest of each cookie that scripts cannot read, if a shell can see them. */
  cookies(): Promise<Record<string, string>>;
  watch(checks: AccountChecks): void;
  /** The same failure in the script's class, since a chunk has a class of its own. */
  adopt(failure: Failure): Failure;
}

export type StartEngine = (settings: EngineSettings, host: EngineHost) => Promise<EngineTool[]>;
