/** Everything that a page serves, behind one `Backend`. */

import type { ConnectOptions, ServerSource } from "../api.ts";
import type { Backend, Channel, Deliver, Target, Tool, WhenStartable } from "../backend.ts";
import type { EngineSettings } from "../engine.ts";
import { RegisteredTools } from "../webmcp/listing.ts";
import { type Json, META, type Message, MODERN_VERSION, notification, object } from "../wire/jsonrpc.ts";
import { Catalog, type Router } from "./catalog.ts";
import { type Asker, checkLogin, Engine } from "./engine.ts";
import { CANCELLED, Host, LIST_CHANGED } from "./host.ts";
import { receiveLegacy } from "./legacy.ts";
import { ModernHost, parked } from "./modern.ts";
import { Source } from "./source.ts";

const PREVIEW_TIMEOUT = 60_000;
const KINDS = ["tools", "prompts", "resources"];

/** The page's tools and attached servers, merged into one server for each host. */
export class Servers extends EventTarget implements Backend {
  /** The page's instance. It dispatches `change` when a list may have changed. */
  static current?: Servers;
  readonly #closed = new AbortController();
  readonly #registered = new RegisteredTools(() => this.#changed(["tools"]), this.#closed.signal);
  readonly engine = new Engine();
  readonly #catalog = new Catalog(this.#registered, this.engine);
  readonly #origin = location.origin;
  readonly #hosts = new Set<Host>();
  readonly #attached = new Map<unknown, { source: Source; count: number }>();
  /** The kinds of list that changed in this turn. */
  #changes?: Set<string>;

  constructor() {
    super();
    Servers.current = this;
    this.#changed([]);
  }

  attach(source: ServerSource): () => void {
    if (typeof source !== "function" && !source?.connect)
      throw TypeError("Pagewire needs an MCP server, or a function that makes one.");
    return this.#add(source, false);
  }

  serve(serve: ConnectOptions["serve"]): () => void {
    return this.#add(serve, true);
  }

  /** The source that `attach` or `serve` made of `origin`. */
  sourceOf(origin: unknown): Source | undefined {
    return this.#attached.get(origin)?.source;
  }

  /** If `router` rejects, the one before it stays. */
  route(router: Promise<Router>): void {
    const last = this.#catalog.router;
    this.#catalog.router = router.catch(() => last);
  }

  /** Serves the page tools and adapters that the page, or its shell, wants. Rejects if they cannot be served. */
  async useEngine(asker: Asker, settings: EngineSettings): Promise<void> {
    const entries = this.engine.configure(asker, settings);
    if (entries) this.#registered.add(entries);
    await entries;
  }

  #add(origin: ServerSource | ConnectOptions["serve"], native: boolean): () => void {
    const catalog = this.#catalog;
    const entry = this.#attached.get(origin) ?? {
      source: new Source(origin, native, () => this.#changed([])),
      count: 0,
    };
    const { source } = entry;
    if (!entry.count++) {
      this.#attached.set(origin, entry);
      catalog.sources = [...catalog.sources, source];
      source.index("tools/list");
      for (const host of this.#listeners()) source.connect(host).then((connection) => connection.begin());
      this.#changed(KINDS);
    }
    let attached = true;
    return () => {
      if (!attached) return;
      attached = false;
      if (--entry.count) return;
      this.#attached.delete(origin);
      catalog.sources = catalog.sources.filter((other) => other !== source);
      for (const host of this.#listeners()) source.release(host);
      source.close();
      this.#changed(KINDS);
    };
  }

  #listeners(): Host[] {
    return [...this.#hosts].filter((host) => host.filter || !host.envelope);
  }

  /** Announces a turn's changes once, however many tools it registered. */
  #changed(kinds: string[]): void {
    if (!this.#changes) {
      const changes = new Set<string>();
      this.#changes = changes;
      queueMicrotask(() => {
        this.#changes = undefined;
        for (const kind of changes) this.#broadcast(notification(`notifications/${kind}/list_changed`));
        this.dispatchEvent(new Event("change"));
        this.#auditSoon();
      });
    }
    for (const kind of kinds) this.#changes.add(kind);
  }

  #audit?: number;

  /** Waits, because a router may mount the next route before it unmounts the last. */
  #auditSoon(): void {
    clearTimeout(this.#audit);
    this.#audit = setTimeout(() => this.#catalog.audit(), 50);
  }

  #broadcast(message: Message): void {
    for (const host of this.#listeners()) host.tell(message);
  }

  notify({ method, params }: { method: string; params?: Json }): void {
    if (LIST_CHANGED.test(method)) {
      for (const source of this.#catalog.sources) source.forget();
      this.#changed([]);
    }
    this.#broadcast(notification(method, params));
  }

  async target(name: string, fresh: boolean, given?: Json): Promise<Target> {
    const { router } = this.#catalog;
    const routed = router && (await (await router)?.target(name, fresh, given));
    if (routed) return routed;
    this.#catalog.refresh(name);
    // A factory may make other tools each time, without a word.
    if (fresh) for (const source of this.#catalog.sources) source.forget();
    const tool = await this.#catalog.tool(name);
    const check = (input: Json) => tool.argumentsOf(input);
    const target: Target = { tool: tool.definition as Tool, origin: this.#origin, check };
    const preview = fresh && (await this.#registered.entries()).get(name)?.preview;
    if (preview) {
      target.preview = async (input) => {
        checkLogin();
        return preview(check(input), AbortSignal.timeout(PREVIEW_TIMEOUT));
      };
    }
    return target;
  }

  /** Every tool of the page and of its servers. */
  tools(): Promise<Tool[]> {
    return this.#catalog.tools();
  }

  open(deliver: Deliver, whenStartable?: WhenStartable): Channel {
    let host: Host | undefined;
    const close = () => {
      if (!host) return;
      this.#hosts.delete(host);
      // A parked handler has left this channel, and may be on its next one.
      if (host.deliver === own) host.close();
    };
    const own: Deliver = (message, related) => deliver(message, related);
    const send = (message: Message) => {
      const { id, method, params } = message;
      if (host?.envelope) {
        if (method === CANCELLED) close();
      } else if (host) {
        if (!host.closed) receiveLegacy(this.#catalog, host, message);
      } else if (method === "notifications/pagewire/abandoned") {
        parked.get(params?.requestState)?.close();
        this.#catalog.router?.then((router) => router?.abandon(params?.requestState));
      } else if (!((object(params?._meta)[`${META}protocolVersion`] as string) >= MODERN_VERSION)) {
        host = new Host(own, whenStartable);
        this.#hosts.add(host);
        receiveLegacy(this.#catalog, host, message);
      } else if (id !== undefined) {
        const waiting = parked.get(params?.requestState);
        const modern = waiting ?? new ModernHost(own, whenStartable);
        host = modern;
        this.#hosts.add(host);
        if (waiting) waiting.resume(message, own);
        else modern.start(this.#catalog, message);
      }
    };
    return { send, close };
  }

  close(): void {
    this.#closed.abort();
    this.engine.close();
    clearTimeout(this.#audit);
    for (const host of [...this.#hosts, ...parked.values(), ...this.#catalog.sources]) host.close();
    this.#hosts.clear();
    this.#attached.clear();
    this.#catalog.sources = [];
  }
}
