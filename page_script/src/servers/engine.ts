/** Runs the engine while the page's options or its shell ask for it. */

import { loadChunk } from "../chunks.ts";
import type { EngineSettings, EngineTool, StartEngine } from "../engine.ts";
import { isSigningIn } from "../login.ts";
import { permitted } from "../webmcp/permits.ts";
import type { Entry } from "../webmcp/tools.ts";
import { entryOf } from "../webmcp/tools.ts";
import { stringify } from "../wire/exact.ts";
import { Failure } from "../wire/failures.ts";

export type Asker = "page" | "shell";

/** Throws a `Failure` while the cookies may be someone else's than the declared user's. */
export function checkLogin(): void {
  if (isSigningIn()) {
    throw new Failure("busy", "Someone is signing in to this app, or out.", { advice: "Try again in five seconds." });
  }
}

async function permit(signal: AbortSignal): Promise<void> {
  await permitted(signal);
  if (signal.aborted) throw new Failure("cancelled", "The call was cancelled.");
  checkLogin();
}

const engineEntry = (tool: EngineTool): Entry => ({
  ...entryOf({
    ...tool,
    execute: (input, { signal, seal }) => tool.execute(input, { signal, seal, permit: () => permit(signal) }),
  }),
  preview: tool.preview,
  waits: true,
});

export class Engine {
  readonly #asked: Record<Asker, EngineSettings> = { page: {}, shell: {} };
  readonly #setUser: (user: string | null) => void;
  #running?: AbortController;

  constructor(setUser: (user: string | null) => void) {
    this.#setUser = setUser;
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
    if (!settings.pageTools && !settings.adapters?.length) return [];
    this.#running = new AbortController();
    const { signal } = this.#running;
    const start = await loadChunk<StartEngine>("engine");
    if (signal.aborted) return [];
    const tools = await start(settings, {
      signal,
      setUser: (user) => signal.aborted || this.#setUser(user),
      adopt: (failure) => new Failure(failure.code, failure.reason, failure),
    });
    return tools.map(engineEntry);
  }

  close(): void {
    this.#running?.abort();
  }
}
