/** The `Mcp-Param-*` headers of a tool call must mirror the arguments that its schema marks with `x-mcp-header`. */

import { object } from "../jsonrpc.ts";

/** The name of the first header that disagrees with its argument. */
export function mismatchedHeader(schema: unknown, value: unknown, headers: Record<string, string>): string | undefined {
  const { properties, "x-mcp-header": name } = object(schema);
  if (typeof name === "string" && !mirrors(headers[name.toLowerCase()], value)) return name;
  for (const [key, inner] of Object.entries(object(properties))) {
    const found = mismatchedHeader(inner, object(value)[key], headers);
    if (found) return found;
  }
  return undefined;
}

function mirrors(header: string | undefined, value: unknown): boolean {
  if (value === undefined || typeof value === "object") return header === undefined;
  const encoded = /^=\?base64\?(.*)\?=$/.exec(header ?? "")?.[1];
  const text = String(value);
  if (encoded === undefined) return (typeof value === "number" ? header?.replace(/\.0+$/, "") : header) === text;
  return encoded === btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}
