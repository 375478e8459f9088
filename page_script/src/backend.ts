/** What a session serves: anything that opens plain JSON-RPC streams and can say what a tool call would reach. */

import type { Failure } from "./wire/failures.ts";
import type { Id, Json, Message } from "./wire/jsonrpc.ts";

export interface Tool extends Json {
  name: string;
  inputSchema?: Json;
  annotations?: Json;
}

/** The server's end of one MCP conversation: a legacy session, or a single 2026-07-28 request. */
export interface Channel {
  send(message: Message): void;
  /** Cancels whatever runs on the channel. Nothing is delivered afterwards. */
  close(): void;
}

/** Hands the host a message. `related` is the host's request that a question or notification belongs to. */
export type Deliver = (message: Message, related?: Id) => void;

/** For a call that has waited in a backend's queue. Calls `start` once it may run or is refused, or cancels it. */
export type WhenStartable = (request: Message, start: (refusal?: Failure) => void) => void;

/** The key in a request's `_meta` under which the gate passes on the seal of the preview that the user approved. */
export const SEAL_KEY = "pagewire/seal";
/** The key in a tool's `_meta` that rules out "always", as its arguments decide what it does. */
export const ONCE_KEY = "pagewire/once";
/** The key in a listed tool's `_meta` for the name that it has in its app, with or without `app__`. */
export const NAME_KEY = "pagewire/inner";
/** The key in the `_meta` of a portal's `call_tool`, when that is looked up. What it would run can be looked up too. */
export const PORTAL_KEY = "pagewire/portal";

/** The form that a call would send, in the page's own words. It is for the user, and never for the host. */
export interface Preview {
  /** The page's title. */
  page: string;
  url: string;
  form: string;
  button: string;
  changes: { label: string; before: string; after: string }[];
  /** Differs whenever anything else here would, or where the form goes. */
  seal: string;
}

/** What an approval says of a call that runs in one of a portal's frames. */
export interface FrameCall {
  /** The app's name. */
  app?: string;
  /** Who is signed in to that app, if it says. */
  user?: string;
  /** What its form would send beside the arguments. */
  unlisted?: Json;
}

/** What a `tools/call` would run. The gate judges this, and shows it to the user. */
export interface Target {
  tool: Tool;
  /** Other names under which a policy's rule holds for this call. */
  aliases?: unknown[];
  /** Where the tool lives. "Always" binds it. */
  origin: string;
  /** For the audit log: the origin of the portal's app that the call is for, and who is signed in there. */
  frame?: [origin: string, user?: string];
  /** What else an approval binds, such as the login of a portal's app. */
  terms?: string;
  /** What the tool gets, where the call only wraps it. */
  arguments?: Json;
  /** Rejects with a `Failure` if the call would fail. */
  inFrame?(): Promise<FrameCall>;
  /** Throws a `Failure` if the call would reach something else by now. The gate asks just before the call starts. */
  verify?(): void;
  /** Throws a `Failure` if the tool would refuse these arguments, so that nobody is asked in vain. */
  check?(input: Json): void;
  /** Rejects with a `Failure` if the call would fail. */
  preview?(input: Json): Promise<Preview | undefined>;
}

/** What stands behind the gate. A failure that it makes itself carries its fate; any other error counts as `ran`. */
export interface Backend {
  open(deliver: Deliver, whenStartable?: WhenStartable): Channel;
  /** What calling `name` would run. Rejects with a `Failure` if nothing would. `fresh` rules out a stale answer. */
  target(name: string, fresh: boolean, input?: Json): Promise<Target>;
}
