/** A frame is one line of JSON, the header, and then an opaque payload. */

import { type Json, object } from "./jsonrpc.ts";
import { MAX_CHUNK } from "./limits.ts";

const encoder = new TextEncoder();
const scratch = new Uint8Array(MAX_CHUNK);

export const pack = (header: Json, payload = ""): string => `${JSON.stringify(header)}\n${payload}`;

/** Throws if there is no header line. */
export function unpack(frame: string): [header: Json, payload: string] {
  const end = frame.indexOf("\n");
  return [object(JSON.parse(frame.substring(0, end))), frame.slice(end + 1)];
}

export interface Chunks {
  chunks: string[];
  bytes: number;
}

/** Cuts text into the fewest chunks that fit a frame in UTF-8. An empty message is one empty chunk. */
export function split(message: string): Chunks {
  const chunks: string[] = [];
  let bytes = 0;
  let start = 0;
  do {
    const { read, written } = encoder.encodeInto(message.slice(start, start + MAX_CHUNK), scratch);
    chunks.push(message.slice(start, start + read));
    start += read;
    bytes += written;
  } while (start < message.length);
  return { chunks, bytes };
}
