/** A request to an app is one line of JSON, the envelope, and then the host's HTTP body. */

import { unpack } from "./frames.ts";
import { isObject, type Json } from "./jsonrpc.ts";
import { check, count, flag, optional, type Rule, text } from "./records.ts";

const KINDS = ["modern", "legacy", "stream", "close", "stop", "pair", "grant"] as const;

/** What the relay tells an app about a request. docs/protocol.md explains each field. */
export interface Envelope {
  kind: (typeof KINDS)[number];
  /** Milliseconds until the app ends the exchange itself. */
  ttl: number;
  token?: string;
  channel?: string;
  init?: Json;
  sse?: boolean;
  onStream?: boolean;
  params?: Record<string, string>;
  host?: string;
  idle?: number;
  again?: boolean;
  share?: string;
  check?: string;
  source?: string;
  policy?: number;
}

const [words, yes, members] = [optional(text), optional(flag), optional(isObject)];

const RULES: Record<keyof Envelope, Rule> = {
  kind: (value) => KINDS.includes(value as never),
  ttl: count,
  token: words,
  channel: words,
  init: members,
  sse: yes,
  onStream: yes,
  params: members,
  host: words,
  idle: optional(count),
  again: yes,
  share: words,
  check: words,
  source: words,
  policy: optional(count),
};

/** A host's calls all have the same envelope, which costs more to read than to compare. */
let last: [line: string, envelope: Envelope] | undefined;

/** Throws if the envelope is malformed. */
export function unpackRequest(request: string): [Envelope, body: string] {
  const line = request.slice(0, request.indexOf("\n") + 1);
  if (line !== last?.[0]) last = [line, check(RULES, unpack(line)[0]) as unknown as Envelope];
  return [{ ...last[1] }, request.slice(line.length)];
}
