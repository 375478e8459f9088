/** The transport over a WebSocket, whose address the relay's `/health` gives. */

import type { Transport } from "./transport.ts";

export function webSocketTransport(relay: string): Transport {
  // A browser does not say why a request or a socket failed.
  const unreachable = `Cannot reach the relay at ${relay}. Check the network and the page's connect-src.`;
  // An address that has worked is dialled again at once. A request could hang on a kept connection that has died too.
  let known: string | undefined;
  return {
    name: "websocket",
    timedOut: unreachable,
    connect(listener) {
      let socket: WebSocket | undefined;
      const closed = new AbortController();
      const open = async () => {
        let address = known;
        known = undefined;
        if (!address) {
          const health = await (await fetch(`${relay}/health`, { cache: "no-store", signal: closed.signal })).json();
          if (closed.signal.aborted) return;
          if (health.originAllowed === false) {
            return listener.closed(`The relay does not allow the origin ${location.origin}.`, true);
          }
          address = health.socket as string;
        }
        socket = new WebSocket(address);
        socket.onopen = () => {
          known = address;
          listener.opened();
        };
        socket.onmessage = ({ data }) => listener.received(String(data));
        socket.onclose = () => listener.closed(unreachable);
      };
      open().catch(() => closed.signal.aborted || listener.closed(unreachable));
      return {
        send(frame) {
          if (socket?.readyState === 1) socket.send(frame);
        },
        close() {
          closed.abort();
          if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
          socket?.close();
        },
      };
    },
  };
}
