/** The `Mcp-Param-*` headers of a tool call must mirror the arguments that its schema marks with `x-mcp-header`. */

import { Failure } from "../wire/failures.ts";
import { HEADER_MISMATCH, object } from "../wire/jsonrpc.ts";

const MARK = "x-mcp-header";

interface Param {
  name: unknown;
  type: unknown;
  value: unknown;
}

/** Throws a `Failure` at the first header that disagrees with its argument. */
export function checkHeaders(schema: unknown, input: unknown, headers?: Record<string, string>): void {
  const params = marked(schema, input);
  // Hosts send no headers for a tool that has an unsound mark.
  if (!params.length || !areSound(params, schema)) return;
  for (const param of params) {
    if (mirrors(headers?.[String(param.name).toLowerCase()], param)) continue;
    throw new Failure("invalid", `Mcp-Param-${param.name} does not match its argument.`, { rpcCode: HEADER_MISMATCH });
  }
}

function marked(schema: unknown, input: unknown): Param[] {
  return Object.entries(object(object(schema).properties)).flatMap(([key, inner]) => {
    const { type, [MARK]: name } = object(inner);
    const value = object(input)[key];
    return [...(name === undefined ? [] : [{ name, type, value }]), ...marked(inner, value)];
  });
}

/** Each mark is on a plain property of a simple type, and is a header name of its own. */
function areSound(params: Param[], schema: unknown): boolean {
  const sound = params.filter(
    ({ name, type }) =>
      typeof name === "string" &&
      /^[\w!#$%&'*+.^`|~-]+$/.test(name) &&
      /^"(string|integer|boolean)"$/.test(JSON.stringify(type)),
  );
  const names = new Set(sound.map(({ name }) => String(name).toLowerCase()));
  return names.size === JSON.stringify(schema).split(`"${MARK}":`).length - 1;
}

function mirrors(header: string | undefined, { type, value }: Param): boolean {
  if (value === undefined || typeof value === "object") return header === undefined;
  const encoded = /^=\?base64\?(.*)\?=$/.exec(header ?? "")?.[1];
  const text = String(value);
  if (encoded !== undefined) {
    return encoded === btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
  }
  return header === text || (type === "integer" && /^-?\d+(\.0+)?$/.test(header ?? "") && Number(header) === value);
}
