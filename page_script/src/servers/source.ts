/** Something that the page attached: a server object, a factory or a `serve` function. */

import type { ConnectOptions, Server, ServerSource } from "../api.ts";
import { reasonOf } from "../wire/failures.ts";
import { type Json, METHOD_NOT_FOUND, type Reply } from "../wire/jsonrpc.ts";
import { ServerConnection } from "./connection.ts";
import { Host, HostRequest, LIST_CHANGED } from "./host.ts";
import { runningHandlers } from "./sdk.ts";

/** Each list's method, with the field that holds its items and the field that names one. */
export const LISTS: Record<string, [items: string, key: string]> = {
  "tools/list": ["tools", "name"],
  "prompts/list": ["prompts", "name"],
  "resources/list": ["resources", "uri"],
  "resources/templates/list": ["resourceTemplates", "uriTemplate"],
};

/** A server takes one transport, so an object that is attached again keeps the one it has. */
const connections = new WeakMap<Server, ServerConnection>();

let serial = 0;

/** Connects hosts to one attached server, and caches its lists. */
export class Source {
  readonly id = ++serial;
  readonly #origin: ServerSource | ConnectOptions["serve"];
  readonly #native: boolean;
  readonly #changed: () => void;
  readonly #joined = new WeakMap<Host, { connection: Promise<ServerConnection>; unsubscribe(): void }>();
  /** Stands in for a host where there is none: to find which server has a name, and what a call would run. */
  #reader: Host;
  #index = new Map<string, Promise<Map<string, Json>>>();
  /** Settles when every read so far has ended. */
  #reading?: Promise<void>;
  #stale = false;

  constructor(origin: ServerSource | ConnectOptions["serve"], native: boolean, changed: () => void) {
    this.#origin = origin;
    this.#native = native;
    this.#changed = changed;
    this.#reader = this.#newReader();
  }

  #newReader(): Host {
    return new Host(({ method }) => {
      if (!LIST_CHANGED.test(method as string)) return;
      this.#index.clear();
      this.#changed();
    });
  }

  /** The host's connection, told what the host has asked for so far. */
  connect(host: Host): Promise<ServerConnection> {
    let joined = this.#joined.get(host);
    if (!joined) {
      joined = { connection: this.#join(host), unsubscribe: host.onClose.subscribe(() => this.release(host)) };
      this.#joined.set(host, joined);
    }
    return joined.connection;
  }

  async #join(host: Host): Promise<ServerConnection> {
    let connection = new ServerConnection();
    try {
      const origin = this.#origin;
      if (this.#native) {
        connection.modern = !!host.envelope;
        connection.connected = (origin as (transport: unknown) => unknown)(connection.transport);
      } else {
        const server = (typeof origin === "function" ? await (origin as () => Server)() : origin) as Server;
        const known = connections.get(server);
        if (known && !known.closed) {
          connection = known;
        } else {
          connections.set(server, connection);
          connection.handlers = runningHandlers(server);
          connection.connected = server.connect(connection.transport as never);
        }
        // A function that returns one object every time is no factory.
        connection.shared ||= server === origin || connection === known;
      }
      connection.hosts.add(host);
      await connection.connected;
    } catch (problem) {
      reportError(problem);
      connection.close(`The page's server did not start: ${reasonOf(problem)}.`);
    }
    if (!connection.modern) {
      await connection.introduce(host);
      if (host.level) await connection.setLevel(host);
      for (const uri of host.uris) await connection.watch(host, uri);
    } else if (host.filter) {
      await connection.request(new HostRequest(host), "subscriptions/listen", { notifications: host.filter });
    }
    if (host.closed) connection.leave(host);
    return connection;
  }

  release(host: Host): void {
    const joined = this.#joined.get(host);
    this.#joined.delete(host);
    joined?.unsubscribe();
    joined?.connection.then((connection) => connection.leave(host));
  }

  async request(call: HostRequest, method: string, params?: Json): Promise<Reply> {
    return (await this.connect(call.host)).request(call, method, params);
  }

  /** A whole list, by name, as `host` gets it. */
  async read(method: string, host: Host): Promise<Map<string, Json>> {
    const [items, key] = LISTS[method] as [string, string];
    const found = new Map<string, Json>();
    // The bound is for a server whose cursors never end.
    for (let page = 0, cursor: unknown; page < 1000 && (cursor || !page); page++) {
      const { result, error } = await this.request(new HostRequest(host), method, cursor ? { cursor } : {});
      // Hosts are shown the other servers' items, so only the page's developer can be told.
      if (error && error.code !== METHOD_NOT_FOUND && !host.closed)
        console.warn(`Pagewire: a server failed ${method}: ${error.message}`);
      for (const item of (result?.[items] ?? []) as Json[]) found.set(item[key] as string, item);
      cursor = result?.nextCursor;
    }
    return found;
  }

  /** A whole list, by name, as it was last read. */
  index(method: string): Promise<Map<string, Json>> {
    if (this.#stale) {
      this.#stale = false;
      // A factory may make a different server by now. The new reader joins first, in case it makes the same one.
      const old = this.#reader;
      this.#reader = this.#newReader();
      Promise.all([this.connect(this.#reader), this.#reading]).then(() => old.close());
    }
    let index = this.#index.get(method);
    if (!index) {
      index = this.read(method, this.#reader);
      this.#index.set(method, index);
      this.#reading = Promise.allSettled([this.#reading, index]).then(() => {});
    }
    return index;
  }

  /** Makes the next `index` ask again. */
  forget(): void {
    this.#index.clear();
    this.#stale = typeof this.#origin === "function";
  }

  close(): void {
    this.#reader.close();
  }
}
