/** The transport that a page uses. Few pages need the one over plain HTTPS, so that is a chunk. */

import { loadChunk } from "./chunks.ts";
import { systemClock } from "./clock.ts";
import { fallbackTransport } from "./fallback.ts";
import type { Connection, HttpsChunk, Route, Transport } from "./transport.ts";
import { webSocketTransport } from "./websocket.ts";

export function relayTransport(relay: string): Transport {
  const sockets = webSocketTransport(relay);
  const { timedOut } = sockets;
  // Taken now, so that the watchers of a form's requests, which wrap it later, never see the link's.
  const request = globalThis.fetch;
  const route: Route = { name: "https-stream", timedOut, fetch: (...parts) => request(...parts) };
  const connect: Transport["connect"] = (listener) => {
    let connection: Connection | undefined;
    const closed = new AbortController();
    const { signal } = closed;
    const open = async () => {
      // The relay is asked first, because a browser never fetches a module again that once failed to load.
      const { link, originAllowed } = await (await request(`${relay}/health`, { cache: "no-store", signal })).json();
      if (!link || !originAllowed) throw Error();
      const dial = await loadChunk<HttpsChunk>("https").catch((problem) => {
        console.error("Pagewire: with no WebSocket, the script needs pagewire-https.js beside it.", problem);
        throw problem;
      });
      if (signal.aborted) return;
      connection = dial(route, new URL(link, `${relay}/`).href, listener);
      listener.opened();
    };
    open().catch(() => signal.aborted || listener.closed(timedOut));
    return {
      send: (frame) => connection?.send(frame),
      close() {
        closed.abort();
        connection?.close();
      },
    };
  };
  return fallbackTransport(sockets, Object.assign(route, { connect }), systemClock);
}
