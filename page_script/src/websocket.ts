/** The transport over a WebSocket, whose address the relay's `/health` gives. */

import type { Transport } from "./transport.ts";

export function webSocketTransport(relay: string): Transport {
  // A browser does not say why a request or a socket failed.
  const unreachable = `Cannot reach the relay at ${relay}. Check the network and the page's connect-src.`;
  return {
    timedOut: unreachable,
    connect(listener) {
      let socket: WebSocket | undefined;
      let closed = false;
      const open = async () => {
        const health = await (await fetch(`${relay}/health`, { cache: "no-store" })).json();
        if (closed) return;
        if (health.originAllowed === false) {
          return listener.closed(`The relay does not allow the origin ${location.origin}.`, true);
        }
        socket = new WebSocket(health.socket);
        socket.onopen = () => listener.opened();
        socket.onmessage = ({ data }) => listener.received(String(data));
        socket.onclose = () => listener.closed(unreachable);
      };
      open().catch(() => closed || listener.closed(unreachable));
      return {
        send(frame) {
          if (socket?.readyState === 1) socket.send(frame);
        },
        close() {
          closed = true;
          if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
          socket?.close();
        },
      };
    },
  };
}
