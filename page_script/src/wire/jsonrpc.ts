/** JSON-RPC as the page script sees it, and the messages that Pagewire writes itself. */

export type Id = string | number;
export type Json = Record<string, unknown>;

export interface Message {
  jsonrpc: "2.0";
  id?: Id;
  method?: string;
  params?: Json;
  result?: Json;
  error?: { code: number; message: string; data?: unknown };
}

/** A response without its envelope. */
export type Reply = Pick<Message, "result" | "error">;

export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;

export const MODERN_VERSION = "2026-07-28";
export const META = "io.modelcontextprotocol/";

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** `value` if it is a JSON object, else an empty one. */
export const object = (value: unknown): Json => (isObject(value) ? value : {});

export const result = (id: Id | undefined, value: Json): Message => ({ jsonrpc: "2.0", id, result: value });

export const error = (id: Id | undefined, code: number, message: string): Message => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
});

export const notification = (method: string, params?: Json): Message => ({ jsonrpc: "2.0", method, params });

export const toolError = (text: string): Json => ({ content: [{ type: "text", text }], isError: true });
