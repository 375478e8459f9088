/**
 * Chooses between a WebSocket and plain HTTPS, with no I/O. `fallback.py` is the same machine.
 * A socket counts as working once a frame has arrived on it, since a proxy may swallow its upgrade or what follows.
 */

import type { Clock } from "./clock.ts";
import { FALLBACK, HEARTBEAT, REPEAT } from "./timeouts.ts";
import type { Connection, Transport } from "./transport.ts";
import { pack } from "./wire/frames.ts";

/** Uses `sockets` where they work, and `plain` for as long as they do not. */
export function fallbackTransport(sockets: Transport, plain: Transport, clock: Clock): Transport {
  let used = sockets;
  return {
    timedOut: sockets.timedOut,
    get name() {
      return used.name;
    },
    connect(listener) {
      let socket: Connection | undefined;
      let https: Connection | undefined;
      let current: Connection | undefined;
      let httpsTried = false;
      let proven = false;
      let socketProblem = "";
      let pause = REPEAT;

      const drop = (connection?: Connection) => {
        if (connection === current) current = undefined;
        if (connection === socket) socket = undefined;
        if (connection === https) https = undefined;
        connection?.close();
      };
      const attempt = (transport: Transport): Connection => {
        const isSocket = transport === sockets;
        const use = () => {
          current = connection;
          used = transport;
          listener.opened();
        };
        const connection = transport.connect({
          opened() {
            if (isSocket && current) return connection.send(pack({ t: "ping" }));
            if (!isSocket && current !== connection) retryLater();
            use();
          },
          received(frame) {
            if (isSocket && !proven) {
              proven = true;
              cancel();
              drop(https);
              if (!current) use();
            }
            listener.received(frame);
          },
          closed(problem, final) {
            const wasCurrent = connection === current;
            if (isSocket) socketProblem = problem;
            drop(connection);
            if (final || proven || (wasCurrent && !isSocket)) listener.closed(problem, final);
            else if (!httpsTried) tryHttps();
            else if (!socket && !https) listener.closed(socketProblem);
          },
        });
        return connection;
      };
      const tryHttps = () => {
        cancel();
        httpsTried = true;
        https = attempt(plain);
      };
      const retryLater = () => {
        pause = Math.min(pause * 2, HEARTBEAT);
        cancel = clock.callLater(pause, () => {
          retryLater();
          drop(socket);
          socket = attempt(sockets);
        });
      };

      socket = attempt(sockets);
      let cancel = clock.callLater(used === sockets ? FALLBACK : FALLBACK / 4, tryHttps);
      return {
        send: (frame) => current?.send(frame),
        close() {
          cancel();
          drop(socket);
          drop(https);
        },
      };
    },
  };
}
