/** The page's one connection: to the shell that shows it, or else to a relay. */

import type { ConnectOptions, Session } from "./api.ts";
import { showBadge } from "./badge/index.ts";
import { joinShell } from "./bridge/index.ts";
import { namesOf } from "./gate/rules.ts";
import { noteAttempt } from "./login.ts";
import { Servers } from "./servers/index.ts";
import { Signal } from "./signals.ts";
import { watchForAttempts } from "./signin.ts";
import { TabSession } from "./tab.ts";
import { isReadOnly } from "./wire/access.ts";
import { object } from "./wire/jsonrpc.ts";
import { alwaysAsks, denies, NO_POLICY } from "./wire/policy.ts";

/** What the script tag says. Options given to `connect` win. */
export const defaults: ConnectOptions = {};

const text = (value: unknown) => (typeof value === "string" ? value : undefined);

let current: Connector | undefined;

/**
 * Serves this page's tools to the hosts that its user shares it with. Calling it again returns the same session, with
 * a given `server` or `serve` in the place of the earlier one, so a hot reload is harmless.
 */
export async function connect(options: ConnectOptions = {}): Promise<Session> {
  current ??= new Connector();
  return current.join(options);
}

/** Owns the page's servers, and joins them to a shell or a relay. */
class Connector {
  #servers = new Servers();
  #listeners = new Signal();
  #closed = new AbortController();
  #options: ConnectOptions = { ...defaults };
  #bridge: Awaited<ReturnType<typeof joinShell>>;
  #relay: TabSession | undefined;
  #joining: Promise<unknown> | undefined;
  #detach: (() => void) | undefined;
  #hideBadge: (() => void) | undefined;
  #session = this.#describe();

  constructor() {
    this.#servers.engine.declared = defaults.user !== undefined;
    this.#servers.addEventListener("change", () => this.#relay?.changed());
    watchForAttempts(this.#closed.signal, noteAttempt);
  }

  async join(options: ConnectOptions): Promise<Session> {
    const { server, serve, user, lazy } = options;
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    Object.assign(this.#options, Object.fromEntries(given));
    if (server || serve) {
      this.#detach?.();
      this.#detach = server ? this.#servers.attach(server) : this.#servers.serve(serve);
    }
    if (user !== undefined) this.#session.setUser(user);
    const { pageTools, adapter, exclude } = this.#options;
    const engine = this.#servers.useEngine(
      "page",
      pageTools || adapter ? { pageTools, adapters: adapter ? [adapter] : [], exclude } : {},
    );
    const dial = () => this.#dial(!!lazy);
    this.#joining = this.#joining?.then(dial, dial) ?? dial();
    await Promise.all([this.#joining, engine]);
    return this.#session;
  }

  #setUser(user: string | null): void {
    // Pages pass numbers too, and an empty attribute means nobody.
    this.#options.user = String(user ?? "") || null;
    (this.#bridge ?? this.#relay)?.setUser(this.#options.user);
  }

  async #dial(lazy: boolean): Promise<void> {
    if (this.#bridge || current !== this) return;
    // A shell that injects its bridge may do so after the page has connected by itself.
    this.#bridge = await joinShell(this.#options.shell ?? [], this.#servers);
    const { relay, key, user, badge } = this.#options;
    if (this.#bridge || badge === false || this.#relay?.isOver) {
      this.#hideBadge?.();
      this.#hideBadge = undefined;
    }
    if (this.#bridge || this.#relay?.isOver) {
      void this.#relay?.close();
      this.#relay = undefined;
    }
    if (this.#bridge) {
      if (user !== undefined) this.#bridge.setUser(user);
      return;
    }
    if (this.#relay) return lazy ? undefined : this.#relay.start();
    if (!relay) throw new TypeError('Pagewire.connect needs the relay\'s address: connect({ relay: "https://…" }).');
    const address = new URL(relay.trim().replace(/^ws/, "http"), location.href).href.replace(/\/+$/, "");
    this.#relay = new TabSession(address, key?.trim() || undefined, this.#servers, user);
    this.#relay.listeners.subscribe(this.#listeners.emit);
    const starting = (!lazy || this.#relay.needsRelay) && this.#relay.start();
    if (badge !== false) this.#hideBadge = showBadge(this.#session);
    await starting;
  }

  #ownRelay(): TabSession {
    if (!this.#relay) throw new Error("This page is in the Pagewire shell. Share it from there.");
    return this.#relay;
  }

  #describe(): Session {
    const connector = this;
    return {
      get sessionId() {
        return connector.#relay?.id ?? "";
      },
      get state() {
        return current === connector ? (connector.#relay?.state ?? "connected") : "closed";
      },
      get problem() {
        return connector.#relay?.link.problem;
      },
      get transport() {
        return connector.#relay?.link.transport;
      },
      get shares() {
        return connector.#relay?.shares.filter((share) => !share.pending) ?? [];
      },
      get account() {
        return connector.#relay?.account.name || undefined;
      },
      get person() {
        return connector.#relay?.person;
      },
      get policy() {
        return connector.#relay?.policy ?? NO_POLICY;
      },
      get refusal() {
        return connector.#relay?.refusal;
      },
      get held() {
        return !!connector.#relay?.held;
      },
      get signingIn() {
        return connector.#relay?.signingIn;
      },
      get ended() {
        return connector.#relay?.ended ?? [];
      },
      set ended(ended) {
        if (connector.#relay) connector.#relay.ended = [...ended];
      },
      get questions() {
        return connector.#relay?.context.questions.waiting ?? [];
      },
      get activity() {
        return connector.#relay?.context.activity.entries ?? [];
      },
      get working() {
        return connector.#relay?.context.activity.working ?? 0;
      },
      get paused() {
        return !!connector.#relay?.context.paused;
      },
      set paused(paused) {
        connector.#relay?.pause(paused);
      },
      subscribe: (listener) => this.#listeners.subscribe(listener),
      tools: async () =>
        (await this.#servers.tools())
          .filter((tool) => !denies(this.#session.policy, ...namesOf(tool)))
          .map((tool) => ({
            name: tool.name,
            title: text(tool.title ?? object(tool.annotations).title),
            description: text(tool.description),
            readOnly: isReadOnly(tool),
            ...(alwaysAsks(this.#session.policy, ...namesOf(tool)) && { alwaysAsks: true }),
          })),
      checkSignIn: async () => this.#relay?.checkSignIn(),
      signIn: async () => this.#ownRelay().beginSignIn(),
      signOut: async () => this.#ownRelay().endSignIn(),
      share: async (options) => this.#ownRelay().share(options),
      stop: () => this.#relay?.stop(),
      setUser: (user) => {
        this.#servers.engine.declared = true;
        this.#setUser(user);
      },
      notify: (notification) => this.#servers.notify(notification),
      attach: (server) => this.#servers.attach(server),
      close: async () => {
        if (current !== this) return;
        current = undefined;
        this.#closed.abort();
        this.#hideBadge?.();
        const closing = (this.#bridge ?? this.#relay)?.close();
        this.#servers.close();
        await closing;
      },
    };
  }
}
