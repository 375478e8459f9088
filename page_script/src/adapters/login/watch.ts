/**
 * Keeps each call to the person under whom the gate let it in. No write is sent and no result leaves unless a page of
 * that very call showed them, or the app was asked afresh.
 */

import { type Account, type EngineHost, type EngineSettings, type EngineTool, NOBODY, UNKNOWN } from "../../engine.ts";
import { nextTask } from "../../forms/waiting.ts";
import { Failure } from "../../wire/failures.ts";
import type { Fetched } from "../fetched.ts";
import { isAnonymous, signInNeeded } from "../lapse.ts";
import type { Caller, Site } from "../site.ts";
import { Accounts, type Person, type UserRule } from "./accounts.ts";
import { maySwitch, renames } from "./renaming.ts";
import { shownOn } from "./shown.ts";

/** For how many milliseconds a page that showed the person vouches for a write. */
const FRESH = 1000;
/** The longest wait for the app to say who is signed in, outside a call. */
const ASKING = 15_000;

interface Call {
  /** The key of the account that it acts as. */
  readonly key: string;
  readonly signal: AbortSignal;
  /** When the account was last seen. Undefined if an answer has come since that does not tell. */
  seen?: number;
  answered?: boolean;
  wrote?: boolean;
  /** The last page before its write, with the form as it was filled. */
  form?: Fetched;
  readsScreen?: boolean;
  /** It has found another account, or none. */
  stopped?: boolean;
}

export class LoginWatch {
  readonly #host: EngineHost;
  readonly #accounts: Accounts;
  readonly #calls = new WeakMap<AbortSignal, Call>();
  /** The signals of this class's own requests. */
  readonly #asking = new WeakSet<AbortSignal>();
  /** What the gate was told. */
  #account = UNKNOWN;
  /** Who the app last named. A lapsed login leaves it, so that the same person can just sign in again. */
  #person?: Person;
  #untold?: Account;
  /** The last address that was only read. */
  #lastRead?: string;
  /** The layout in which the app named the person. */
  #layout?: string;
  #firstName?: string;

  constructor(site: Site, settings: EngineSettings, host: EngineHost, rule?: UserRule) {
    this.#host = host;
    this.#accounts = new Accounts(site, settings, host, rule);
    site.onAnswer.push((answer, signal, wrote) => this.#during(signal, (call) => this.#answered(call, answer, wrote)));
    site.onScreen.push((signal) => Object.assign(this.#calls.get(signal) ?? {}, { readsScreen: true }));
    site.beforeWrite.push((signal) => this.#during(signal, (call) => this.#beforeWrite(call)));
  }

  /** Tells the gate who is signed in, and from then on of each change. */
  async start(): Promise<void> {
    const { signal } = this.#host;
    this.#host.watch({
      refresh: () => this.#refresh(),
      confirm: (signal) =>
        this.#run(signal, (call) => this.#ask(call)).catch((thrown) => {
          throw thrown instanceof Failure ? this.#host.adopt(thrown) : thrown;
        }),
    });
    const isNews = ({ key }: StorageEvent) => key === this.#accounts.memory.key;
    const isStale = () => this.#account.name === null || !!this.#accounts.memory.read().marks;
    addEventListener("storage", (event) => isNews(event) && isStale() && this.#refresh(), { signal });
    const isSignedOut = () => this.#account.name === null || this.#account.lapsed;
    addEventListener("focus", () => isSignedOut() && this.#refresh(), { signal });
    const { signIns } = this.#accounts;
    addEventListener("submit", ({ target }) => signIns.submitted(target as Element), { signal, capture: true });
    await this.#refresh(this.#accounts.remembered());
  }

  guard(tool: EngineTool): EngineTool {
    const { execute, preview } = tool;
    const watched = <Value>(signal: AbortSignal, work: () => Value) =>
      this.#host.declared() ? work() : this.#run(signal, (call) => this.#release(call, work));
    return {
      ...tool,
      execute: (input, call) => watched(call.signal, () => execute(input, call)),
      preview: preview && ((input, signal) => watched(signal, () => preview(input, signal))),
    };
  }

  async #run<Value>(signal: AbortSignal, work: (call: Call) => Promise<Value>): Promise<Value> {
    const isKnown = this.#account.name !== null;
    const call: Call = { signal, key: (!isKnown && this.#host.expected()) || this.#account.key };
    this.#calls.set(signal, call);
    try {
      return await work(call);
    } finally {
      // The gate ends every call when it hears. This one has an answer first, which says why and whether it ran.
      if (this.#untold) void nextTask().then(() => this.#tell());
    }
  }

  /** The outcome of `work`, once it is known to be the account's. */
  async #release<Value>(call: Call, work: () => Value): Promise<Awaited<Value>> {
    const vouch = async () => {
      try {
        if (call.seen === undefined) await this.#ask(call);
      } catch (thrown) {
        throw thrown instanceof Failure && call.wrote ? thrown.withFate("unknown") : thrown;
      }
    };
    let value: Awaited<Value>;
    try {
      value = await work();
    } catch (thrown) {
      // An error quotes the app too.
      if ((call.answered || call.readsScreen) && !call.stopped && !call.signal.aborted) await vouch();
      throw thrown;
    }
    await vouch();
    if (call.readsScreen) this.#checkScreen();
    return value;
  }

  /** A page that was loaded under an earlier login still shows that person's data. */
  #checkScreen(): void {
    const shown = shownOn(document);
    const name = this.#person?.name;
    if (!name) return;
    const hasChanged = name !== this.#firstName;
    const isStale = shown?.name
      ? shown.name !== name && (hasChanged || shown.layout === this.#layout)
      : hasChanged && !document.body.textContent.includes(name);
    if (isStale) {
      throw new Failure("unavailable", "The page on screen was loaded while someone else was signed in.", {
        advice: "Give an address, or ask the user to reload the page.",
      });
    }
  }

  async #during(signal: AbortSignal, check: (call: Call) => Promise<void>): Promise<void> {
    if (this.#asking.has(signal) || this.#host.declared()) return;
    const call = this.#calls.get(signal);
    await (call ? check(call) : this.#run(signal, (own) => this.#ask(own)));
  }

  async #answered(call: Call, answer: Fetched, wrote: boolean): Promise<void> {
    const person = this.#person;
    const shown = person && this.#accounts.in(answer, person);
    call.answered = true;
    if (!call.wrote && answer.page) call.form = answer;
    const { signIns, witness } = this.#accounts;
    const isUnnamed = person?.name === "";
    if (wrote) await signIns.acceptChanges(isUnnamed && !maySwitch(call.form, answer));
    else this.#lastRead = answer.url;
    if (isUnnamed && !wrote) witness.see(answer);
    const agrees = (isUnnamed ? witness.agrees(answer) : undefined) ?? shown?.marks === person?.marks;
    if (shown && agrees && this.#account.name !== null) await this.#judge(call, person);
    else if (shown) await this.#ask(call);
    else if (call.key === NOBODY.key && !this.#accounts.rule && answer.page && isAnonymous(answer.page))
      call.seen = performance.now();
    // The account was seen just before the write, and this is that write's own answer.
    else if (!wrote) call.seen = undefined;
  }

  async #beforeWrite(call: Call): Promise<void> {
    if (call.seen === undefined || performance.now() - call.seen > FRESH || this.#untold) await this.#ask(call);
    call.wrote = true;
  }

  #caller(signal: AbortSignal): Caller {
    const own = new AbortController();
    if (signal.aborted) own.abort();
    signal.addEventListener("abort", () => own.abort(), { once: true });
    this.#asking.add(own.signal);
    return { signal: own.signal };
  }

  async #ask(call: Call): Promise<void> {
    const before = this.#account.name === null ? undefined : this.#person;
    await this.#judge(call, await this.#accounts.ask(this.#caller(call.signal), before));
  }

  /** Throws a `Failure` unless `person` is the call's. */
  async #judge(call: Call, person: Person | null): Promise<void> {
    const { form, wrote } = call;
    const before = this.#account.key === call.key && this.#account.name;
    const isRenamed =
      wrote &&
      form?.page &&
      before &&
      person &&
      person.name !== before &&
      renames(form.page, form.url, before, person.name);
    if (isRenamed) [this.#firstName, this.#layout] = [person.name, ""];
    const account = await this.#find(person, call.signal, isRenamed ? call.key : undefined);
    // With a rule, "nobody" may also be someone whom it fails to name.
    if (!person && this.#accounts.rule) {
      call.stopped = true;
      throw signInNeeded("not_run", "Nobody is signed in to the app, or its adapter can no longer tell who is.");
    }
    if (account.key === call.key) {
      call.seen = performance.now();
      return;
    }
    call.stopped = true;
    if (!person) throw signInNeeded("not_run", "Nobody is signed in to the app now.");
    const reason = person.name
      ? "The app's login has changed, so this share is suspended."
      : "The app's login may have changed, so this share is suspended.";
    if (this.#account.name === null && !this.#host.expected())
      throw new Failure("busy", "Pagewire has just learned who is signed in to the app.", { advice: "Try again." });
    throw new Failure("paused", reason, { advice: "Ask the user to confirm in Pagewire as whom it goes on." });
  }

  async #find(person: Person | null, signal: AbortSignal, keeps?: string): Promise<Account> {
    const account = await this.#accounts.accountOf(person, this.#caller(signal), this.#lastRead, keeps);
    if (person) this.#person = person;
    this.#firstName ||= person?.name;
    this.#layout ??= this.#layoutOf(person);
    const told = this.#account;
    const next = person || told.name === null ? account : { ...told, lapsed: true };
    const isNews = next.key !== told.key || next.name !== told.name || next.lapsed !== told.lapsed;
    // A change of person that waits to be told outweighs a lapse.
    if (isNews) this.#untold = person ? next : (this.#untold ?? next);
    return account;
  }

  /** The screen's layout, if that spells a name as `person` was read. */
  #layoutOf(person: Person | null): string | undefined {
    const shown = shownOn(document);
    return shown?.name === person?.name ? shown?.layout : person?.layout;
  }

  #tell(): void {
    const account = this.#untold;
    this.#untold = undefined;
    if (!account) return;
    this.#account = account;
    this.#host.setUser(account);
  }

  async #refresh(known?: Person): Promise<void> {
    if (this.#host.declared()) return;
    const signal = AbortSignal.timeout(ASKING);
    try {
      await this.#find(known ?? (await this.#accounts.ask(this.#caller(signal))), signal);
    } catch (thrown) {
      // Each call asks again, and fails with the cause.
      if (!(thrown instanceof Failure)) throw thrown;
    }
    this.#tell();
  }
}
