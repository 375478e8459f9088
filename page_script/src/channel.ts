/** JSON-RPC as the page script sees it, and the seam between those who carry it and those who serve it. */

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

export interface Backend {
  open(deliver: Deliver): Channel;
  /** The tool that a call to `name` would run, or a sentence saying why there is none. `fresh` skips caches. */
  tool(name: string, fresh?: boolean): Tool | string | Promise<Tool | string>;
}
