/** The app as the engine reaches it. Every request passes here, with the user's cookies. */

import type { EngineCall, EngineSettings } from "../engine.ts";
import { messagesOf } from "../forms/messages.ts";
import { ACCEPT } from "../forms/request.ts";
import { clip, linesOf, mainOf } from "../forms/text.ts";
import { isSignInAction } from "../signin.ts";
import { Failure, type Fate } from "../wire/failures.ts";
import { signsOut } from "./actions.ts";
import { type Fetched, fetchedOf, urlOf } from "./fetched.ts";
import { hasLapsed, signInNeeded } from "./lapse.ts";
import { Secrets } from "./secrets.ts";
import { unwatched } from "./watch.ts";

/** Below the minute after which hosts give up. */
const TIMEOUT = 45_000;
const MAX_ERROR = 800;

export interface SiteRequest extends Pick<RequestInit, "method" | "headers" | "body" | "referrer"> {
  url: string | URL;
}

/** A read needs no permit. */
export interface Caller extends Partial<EngineCall> {
  signal: AbortSignal;
  /** Throws a `Failure` if this call must neither ask an address nor see its answer. */
  checkAddress?(url: URL): void;
}

export interface SendOptions {
  /** By default, whatever is not a GET or a HEAD. */
  writes?: boolean;
  /** A further sign of a lapsed login. */
  isLapsed?(answer: Fetched): boolean;
  /** Whether an answer that looks like a lapsed login is none. */
  isExpected?(answer: Fetched): boolean;
  /** Skips `onAnswer` and the check for a lapsed login. */
  unchecked?: boolean;
  /** Throws if a read must not be redirected to this address. */
  checkRedirect?(url: URL): void;
}

/** An answer's error status, with the app's own words. */
export function statusFailure({ status, page, text }: Fetched, lines?: string[]): Failure {
  const alerts = page ? messagesOf(page).alerts : [];
  const words = page ? (alerts.length ? alerts : (lines ?? linesOf(mainOf(page)))).join("\n") : text;
  return new Failure("app_error", `The app answered HTTP ${status}.\n${clip(words, MAX_ERROR)}\n`);
}

export class Site {
  readonly home: string;
  readonly secrets = new Secrets();
  /** Each sees every answer first, and throws a `Failure` to withhold it. */
  readonly onAnswer: ((answer: Fetched, signal: AbortSignal, wrote: boolean) => void | Promise<void>)[] = [];
  /** Each throws a `Failure` to stop a write. */
  readonly beforeWrite: ((signal: AbortSignal) => void | Promise<void>)[] = [];
  /** Each hears that a call reads the page on screen. */
  readonly onScreen: ((signal: AbortSignal) => void)[] = [];
  readonly #origins: Set<string | undefined>;
  #turn: Promise<unknown> = Promise.resolve();

  constructor({ origins = [], home }: EngineSettings) {
    this.#origins = new Set([location.origin, ...origins.map((origin) => urlOf(origin)?.origin)]);
    this.home = home ?? `${location.origin}/`;
  }

  has(url: URL): boolean {
    return /^https?:$/.test(url.protocol) && this.#origins.has(url.origin) && !url.username && !url.password;
  }

  /** Throws a `Failure` unless the address is the app's. */
  resolve(address: string | URL, base: string = this.home): URL {
    const url = urlOf(`${address}`, base);
    if (url && this.has(url)) return url;
    const advice = `The app is at ${[...this.#origins].join(" and ")}.`;
    throw new Failure("invalid", url ? "That address is outside the app." : "That is not an address.", { advice });
  }

  /** Rejects with a `Failure`. An error status is an answer like any other. */
  async send(request: SiteRequest, call: Caller, options: SendOptions = {}): Promise<Fetched> {
    const url = this.resolve(request.url);
    call.checkAddress?.(url);
    const { method = "GET", headers = ACCEPT, body, referrer } = request;
    const { writes = !/^(GET|HEAD)$/i.test(method) } = options;
    const stopped = new AbortController();
    // In this mode the browser refuses a redirect to another origin before it asks there.
    const mode = url.origin === location.origin ? "same-origin" : "cors";
    const init: RequestInit = { method, headers, body, referrer, mode, credentials: "include", cache: "no-store" };
    const prepared = prepare(url, { ...init, signal: stopped.signal });
    if (writes) {
      for (const check of this.beforeWrite) await check(call.signal);
      await call.permit?.();
    }
    if (call.signal.aborted) throw cancelled();
    const stop = () => stopped.abort();
    const timer = setTimeout(stop, TIMEOUT);
    call.signal.addEventListener("abort", stop);
    const fate: Fate = writes ? "unknown" : "not_run";
    let answer: Fetched;
    try {
      const response = await (options.checkRedirect && !writes
        ? fetchWarily(prepared, options.checkRedirect)
        : fetch(prepared));
      const reached = this.resolve(response.url);
      call.checkAddress?.(reached);
      answer = await fetchedOf(response, writes);
      if (answer.page) this.secrets.learn(answer.page);
      if (options.unchecked) return answer;
      for (const check of this.onAnswer) await check(answer, call.signal, writes);
    } catch (thrown) {
      if (thrown instanceof Failure) throw thrown.withFate(fate);
      if (call.signal.aborted) throw cancelled().withFate(fate);
      if (stopped.signal.aborted)
        throw new Failure("limit", `The app did not answer within ${TIMEOUT / 1000} seconds.`, { fate });
      throw thrown instanceof TypeError ? await unreachable(prepared, fate) : thrown;
    } finally {
      clearTimeout(timer);
      call.signal.removeEventListener("abort", stop);
    }
    // A write may itself end the login, so only its own 401 shows that it was not carried out.
    if (options.isLapsed?.(answer) || (hasLapsed(answer) && !options.isExpected?.(answer)))
      throw signInNeeded(answer.status === 401 && !answer.redirected ? "not_run" : fate);
    return answer;
  }

  /** Runs edits one at a time. Two that fetched the same form together would each undo the other's change. */
  inTurn<Value>(edit: () => Promise<Value>): Promise<Value> {
    const result = this.#turn.then(edit);
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Gets a page or a file. Rejects with a `Failure`, also for an error status. */
  async open(url: string | URL, call: Caller, options?: SendOptions): Promise<Fetched> {
    const answer = await this.send({ url }, call, options);
    if (answer.status >= 400) throw statusFailure(answer).withFate(options?.writes ? "unknown" : "not_run");
    return answer;
  }
}

const cancelled = () => new Failure("cancelled", "The call was cancelled.");

function prepare(url: URL, init: RequestInit): Request {
  try {
    return unwatched(new Request(url, init));
  } catch {
    // The browser's message quotes the header, which may be a credential.
    throw new Failure("invalid", "The request has a method, a header or a body that a browser cannot send.");
  }
}

/** A browser hides where a redirect leads until it has gone there. So it goes without the user's cookies first. */
async function fetchWarily(request: Request, check: (url: URL) => void): Promise<Response> {
  const direct = await fetch(request, { redirect: "manual" });
  if (direct.type !== "opaqueredirect") return direct;
  const trial = await fetch(request, { method: "HEAD", credentials: "omit" }).catch(() => undefined);
  // Without cookies, most addresses lead to the sign-in, which says nothing of where the user is led.
  const led = trial?.redirected ? new URL(trial.url) : undefined;
  if (led && !(isSignInAction(led) && !signsOut(led))) check(led);
  const response = await fetch(request);
  check(new URL(response.url));
  return response;
}

/** A browser reports a redirect to another origin, as to a company's sign-in, just as it does a network that is down. */
async function unreachable(request: Request, fate: Fate): Promise<Failure> {
  const elsewhere = "The app leads to another site, probably for a sign-in.";
  if (fate !== "not_run" || request.method !== "GET")
    return new Failure("lost", "The app did not answer, or led to another site, such as its sign-in.", {
      fate,
      advice: "The user may need to sign in to the app again.",
    });
  const again = await fetch(request, { redirect: "manual" }).catch(() => undefined);
  again?.body?.cancel();
  return again?.type === "opaqueredirect"
    ? signInNeeded(fate, elsewhere)
    : new Failure("unavailable", "The app cannot be reached: the network is down, or the page's policy forbids it.");
}
