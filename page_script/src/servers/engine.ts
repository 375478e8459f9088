/** Runs the engine while the page's options or its shell ask for it. */

import { loadChunk } from "../chunks.ts";
import {
  type Account,
  type AccountChecks,
  type EngineSettings,
  type EngineTool,
  type StartEngine,
  UNKNOWN,
} from "../engine.ts";
import { isSigningIn } from "../login.ts";
import type { Area } from "../storage.ts";
import { armTrace, signInTrace } from "../trace.ts";
import { permitted } from "../webmcp/permits.ts";
import type { Entry } from "../webmcp/tools.ts";
import { entryOf } from "../webmcp/tools.ts";
import { stringify } from "../wire/exact.ts";
import { Failure } from "../wire/failures.ts";
import { digest } from "../wire/tokens.ts";

export type Asker = "page" | "shell";

/** Throws a `Failure` while the cookies may be someone else's than the declared user's. */
export function checkLogin(): void {
  if (isSigningIn()) {
    throw new Failure("busy", "Someone is signing in to this app, or out.", { advice: "Try again in five seconds." });
  }
}

/** Runs the engine, and knows who is signed in to a page that does not say so itself. */
export class Engine {
  /** The page says who is signed in, so what the engine reads counts for nothing. */
  declared = false;
  /** The keys of the account that a shell was last told of, and that it last echoed. */
  told?: string;
  heard?: string;
  /** These are set by the bridge or the tab's session. `onAccount` looks for a change of `login`. */
  onAccount?: () => void;
  expected?: () => string | undefined;
  cookies?: () => Promise<Record<string, string>>;
  checks?: AccountChecks;
  #account?: Account;
  #trace?: string;
  #traced = UNKNOWN;
  readonly #asked: Record<Asker, EngineSettings> = { page: {}, shell: {} };
  #running?: AbortController;

  /** Whom the engine has named, or empty. Unlike `login`, it leaves no trace in the page's storage. */
  get name(): string {
    return (!this.declared && this.#account?.name) || "";
  }

  /** The account that the engine has named, or else one whose key changes with each sign of a sign-in. */
  login(areas?: Area[]): Account {
    const account = this.declared ? undefined : this.#account;
    if (account && account.name !== "") return account;
    armTrace();
    const trace = (account?.key ?? "") + signInTrace(areas);
    if (trace !== this.#trace) this.#traced = { name: "", key: digest(trace) };
    this.#trace = trace;
    return this.#traced;
  }

  /** Throws a `Failure` if a shell let a call in under another account than the present one. */
  checkAccount(admitted = this.heard): void {
    if (admitted === undefined) return;
    this.onAccount?.();
    if (this.told !== undefined && this.told !== admitted)
      throw new Failure("busy", "The app's login may just have changed.", { advice: "Try again." });
  }

  /** For what the page serves itself, which acts with the same cookies. */
  confirm(signal: AbortSignal): Promise<void> | undefined {
    this.checkAccount();
    return this.declared ? undefined : this.checks?.confirm(signal);
  }

  #entryOf = (tool: EngineTool): Entry => ({
    ...entryOf({
      ...tool,
      execute: async (input, { signal, seal }) => {
        const admitted = this.heard;
        this.checkAccount();
        const permit = async () => {
          await permitted(signal);
          if (signal.aborted) throw new Failure("cancelled", "The call was cancelled.");
          checkLogin();
          this.checkAccount(admitted);
        };
        try {
          return await tool.execute(input, { signal, seal, permit });
        } finally {
          // A sign that came meanwhile stops the result at the gate.
          this.onAccount?.();
        }
      },
    }),
    preview: tool.preview,
    waits: true,
  });

  #setAccount(account?: Account): void {
    this.#account = account;
    this.onAccount?.();
  }

  /** The engine's tools from now on. Undefined if nothing has changed. */
  configure(asker: Asker, settings: EngineSettings): Promise<Entry[]> | undefined {
    if (stringify(settings) === stringify(this.#asked[asker])) return;
    this.#asked[asker] = settings;
    this.close();
    const { page, shell } = this.#asked;
    const both = <Item>(read: (some: EngineSettings) => Item[] | undefined) =>
      [shell, page].flatMap((some) => read(some) ?? []);
    return this.#start({
      ...shell,
      pageTools: page.pageTools || shell.pageTools,
      adapters: both((some) => some.adapters),
      exclude: both((some) => some.exclude),
    });
  }

  async #start(settings: EngineSettings): Promise<Entry[]> {
    const isWanted = settings.pageTools || settings.adapters?.length;
    this.checks = undefined;
    this.#setAccount(isWanted ? UNKNOWN : undefined);
    if (!isWanted) return [];
    this.#running = new AbortController();
    const { signal } = this.#running;
    try {
      const start = await loadChunk<StartEngine>("engine");
      if (signal.aborted) return [];
      const tools = await start(settings, {
        signal,
        declared: () => this.declared,
        setUser: (account) => signal.aborted || this.#setAccount(account),
        expected: () => this.expected?.(),
        cookies: async () => this.cookies?.() ?? {},
        watch: (checks) => {
          if (!signal.aborted) this.checks = checks;
        },
        adopt: (failure) => new Failure(failure.code, failure.reason, failure),
      });
      return tools.map(this.#entryOf);
    } catch (thrown) {
      if (!signal.aborted) this.#setAccount();
      throw thrown;
    }
  }

  close(): void {
    this.#running?.abort();
  }
}
