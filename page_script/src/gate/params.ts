/** The `Mcp-Param-*` headers of a tool call must mirror the arguments that its schema marks with `x-mcp-header`. */

import { Failure } from "../wire/failures.ts";
import { HEADER_MISMATCH, object } from "../wire/jsonrpc.ts";

/** Throws a `Failure` at the first header that disagrees with its argument. */
export function checkHeaders(schema: unknown, value: unknown, headers?: Record<string, string>): void {
  const { properties, "x-mcp-header": name } = object(schema);
  if (typeof name === "string" && !mirrors(headers?.[name.toLowerCase()], value)) {
    throw new Failure("invalid", `Mcp-Param-${name} does not match its argument.`, { rpcCode: HEADER_MISMATCH });
  }
  for (const [key, inner] of Object.entries(object(properties))) checkHeaders(inner, object(value)[key], headers);
}

function mirrors(header: string | undefined, value: unknown): boolean {
  if (value === undefined || typeof value === "object") return header === undefined;
  const encoded = /^=\?base64\?(.*)\?=$/.exec(header ?? "")?.[1];
  const text = String(value);
  if (encoded === undefined) return (typeof value === "number" ? header?.replace(/\.0+$/, "") : header) === text;
  return encoded === btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}
