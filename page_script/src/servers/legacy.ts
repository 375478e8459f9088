/** A session with a host of 2024-11-05 to 2025-11-25. */

import { INVALID_PARAMS, type Json, METHOD_NOT_FOUND, type Message, type Reply } from "../wire/jsonrpc.ts";
import type { Catalog } from "./catalog.ts";
import { LATEST_LEGACY, type ServerConnection } from "./connection.ts";
import { CANCELLED, type Host, HostRequest, LEVELS, refusal, replyTo } from "./host.ts";

const VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18"];

export async function receiveLegacy(catalog: Catalog, host: Host, message: Message): Promise<void> {
  const { id, method, params = {}, result, error } = message;
  if (!method) {
    host.answer(id, error ? { error } : { result });
  } else if (method === CANCELLED) {
    for (const call of host.calls) if (call.id === params.requestId) host.cancel(call);
  } else if (id === undefined) {
    for (const source of catalog.sources) {
      const connection = await source.connect(host);
      connection.begin();
      if (method !== "notifications/initialized") connection.send({ method, params });
    }
  } else {
    const call = new HostRequest(host, message);
    host.calls.add(call);
    const reply = await handle(catalog, call, method, params).catch((thrown) => replyTo(message, thrown));
    if (host.calls.delete(call)) host.deliver?.({ jsonrpc: "2.0", id, ...reply });
  }
}

async function handle(catalog: Catalog, call: HostRequest, method: string, params: Json): Promise<Reply> {
  const { host } = call;
  /** Fails only if every server refuses. Pagewire honours these itself, for `notify` and for servers yet to come. */
  const everywhere = async (send: (connection: ServerConnection) => Promise<Reply>): Promise<Reply> => {
    const replies = await Promise.all(catalog.sources.map((source) => source.connect(host).then(send)));
    const refused = replies.every(({ error }) => error && error.code !== METHOD_NOT_FOUND);
    return (refused && replies[0]) || { result: {} };
  };
  switch (method) {
    case "ping":
      return { result: {} };
    case "initialize": {
      const protocolVersion = VERSIONS.find((version) => version === params.protocolVersion) ?? LATEST_LEGACY;
      host.hello = { ...params, protocolVersion };
      return { result: { ...(await catalog.describe(host)), protocolVersion } };
    }
    case "logging/setLevel":
      if (!LEVELS.includes(params.level as string)) return refusal(`level must be one of ${LEVELS}.`, INVALID_PARAMS);
      host.level = params.level as string;
      return everywhere((connection) => connection.setLevel(host));
    case "resources/subscribe":
    case "resources/unsubscribe": {
      const { uri } = params;
      if (typeof uri !== "string") return refusal("uri must be a string.", INVALID_PARAMS);
      host.uris[method === "resources/subscribe" ? "add" : "delete"](uri);
      const reply = await everywhere((connection) => connection.watch(host, uri));
      if (reply.error) host.uris.delete(uri);
      return reply;
    }
    default:
      return catalog.handle(call, method, params);
  }
}
