/** What one share may send to the page's servers, and what it may see of the answers. */

import type { Backend, Json, Message, Tool } from "../channel.ts";
import type { Desk } from "../desk.ts";
import { error, HEADER_MISMATCH, INVALID_PARAMS, isObject, notification, object } from "../jsonrpc.ts";
import type { Grant } from "../share.ts";
import { fingerprint, isReadOnly, verdict } from "../wire/access.ts";
import { randomId } from "../wire/tokens.ts";
import { type Call, encode, failed } from "./call.ts";
import { mismatchedHeader } from "./params.ts";

const HANDLE_LIFETIME = 600_000;
const MAX_HANDLES = 1000;
const MAX_WAITING = 20;

interface Parked {
  /** The server's own `requestState`. */
  state: unknown;
  approved: string | undefined;
  host: string | undefined;
  binding: string;
  expires: number;
}

const binding = ({ method, params }: Call): string =>
  fingerprint([method, params.name, params.uri, params.arguments ?? {}]);

export class Guard {
  share: Grant;
  backend: Backend;
  desk: Desk;
  /** Single-use stand-ins for `requestState`. The SDKs accept a replayed state and run the write again. */
  #handles = new Map<unknown, Parked>();

  constructor(share: Grant, backend: Backend, desk: Desk) {
    this.share = share;
    this.backend = backend;
    this.desk = desk;
  }

  /** True if `admit` would pass the request on as it is, without waiting for anything. */
  wavesThrough({ modern, method, params }: Call): boolean {
    const plain = !("requestState" in params) && !(modern && method === "tools/call");
    return plain && verdict(this.share.access, method) === "run";
  }

  /** The request to send to the server, or the response that refuses it. */
  async admit(call: Call): Promise<Message> {
    const { access, always } = this.share;
    const { method, params } = call;
    const refuse = (text: string) => failed(call, text);
    const lookUp = () => this.backend.tool(String(params.name), access !== "full");
    let request = call.request;
    let tool: Tool | undefined;
    let approved: string | undefined;

    if (method === "tools/call") {
      const found = await lookUp();
      if (typeof found !== "string") tool = found;
      else if (access === "ask") return refuse(found);
      // The backend's sentence may name tools that a read-only share does not list.
      else if (access === "read") return refuse("This share has no such tool. List the tools again.");
    }
    const headers = call.exchange.envelope.params ?? {};
    const header = call.modern && mismatchedHeader(tool?.inputSchema, params.arguments, headers);
    if (header) return error(call.id, HEADER_MISMATCH, `Mcp-Param-${header} does not match its argument`);

    if (params.requestState != null) {
      const parked = this.#handles.get(params.requestState);
      if (parked?.binding !== binding(call)) {
        const text = "This requestState is unknown, used, expired or for another call. Nothing ran. Start over.";
        return error(call.id, INVALID_PARAMS, text);
      }
      this.#handles.delete(params.requestState);
      request = { ...request, params: { ...params, requestState: parked.state } };
      approved = parked.approved;
    }

    const ruling = verdict(access, method, tool);
    if (ruling === "run" || call.settled) return request;
    if (ruling === "refuse") {
      return refuse("This share is read-only, so the call did not run. Ask the user for a share that can write.");
    }
    const markOf = (target: Tool | string) => fingerprint([location.origin, target]);
    const mark = markOf(tool ?? method);
    call.approved = mark;
    if (mark === approved || always.includes(mark)) return request;

    if (this.desk.questions.filter(({ share }) => share === this.share).length >= MAX_WAITING) {
      return refuse(`${MAX_WAITING} calls already wait for the user's approval, so this one did not run.`);
    }
    const { progressToken } = object(params._meta);
    if (progressToken !== undefined) {
      const message = "Waiting for the user's approval";
      call.emit?.(encode(notification("notifications/progress", { progressToken, progress: 0, message })));
    }
    // The question gets a copy, so that whoever draws it cannot change what runs.
    const shown = structuredClone(tool ? object(params.arguments) : params);
    const question = { kind: "call", tool: tool?.name ?? method, arguments: shown, canAlways: !!tool } as const;
    const reply = await this.desk.ask(this.share, question, (withdraw) => {
      call.withdraw = withdraw;
    });
    if (reply === "lapsed") {
      return refuse("The user did not answer in time, so the call did not run. Ask them to watch the app first.");
    }
    if (reply === "deny") return refuse("The user did not allow this call, so it did not run.");
    if (tool && markOf(await lookUp()) !== mark) {
      return refuse("The tool changed while the user was deciding, so the call did not run. List the tools again.");
    }
    if (tool && reply === "always") always.push(mark);
    return request;
  }

  /** The server's response as the host may see it. */
  release(call: Call, response: Message): Message {
    const { result } = response;
    if (!isObject(result)) return response;
    const changes: Json = {};
    if (result.resultType === "input_required" && (call.approved || "requestState" in result)) {
      if (this.#handles.size >= MAX_HANDLES) this.#abandon(this.#handles.keys().next().value);
      changes.requestState = randomId();
      this.#handles.set(changes.requestState, {
        state: result.requestState,
        approved: call.approved,
        host: call.exchange.envelope.host,
        binding: binding(call),
        expires: Date.now() + HANDLE_LIFETIME,
      });
    } else if (/^(tools|prompts|resources)(\/templates)?\/list$/.test(call.method)) {
      if (this.share.access === "read" && Array.isArray(result.tools)) changes.tools = result.tools.filter(isReadOnly);
      // A host may have no stream on which to hear of a change, and each share has lists of its own.
      if (call.modern) Object.assign(changes, { ttlMs: 0, cacheScope: "private" });
    } else return response;
    return { ...response, result: { ...result, ...changes } };
  }

  /** Tells the servers of the states that no host will come back with. */
  abandon(chosen = (_parked: Parked) => true): void {
    for (const [handle, parked] of this.#handles) if (chosen(parked)) this.#abandon(handle);
  }

  #abandon(handle: unknown): void {
    const requestState = this.#handles.get(handle)?.state;
    this.#handles.delete(handle);
    if (requestState === undefined) return;
    const channel = this.backend.open(() => {});
    channel.send(notification("notifications/pagewire/abandoned", { requestState }));
    channel.close();
  }
}
