/** The portal's end of the bridge to one loaded page. `mobile_shell/model/document.py` lists the messages. */

import type { Tool } from "../backend.ts";
import type { Account, EngineSettings } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import { type Id, isObject, type Message } from "../wire/jsonrpc.ts";
import { randomId } from "../wire/tokens.ts";
import type { PortalHost } from "./api.ts";
import type { App } from "./apps.ts";

/** For how many milliseconds a call may wait in a busy page and still start. */
const MAX_QUEUED = 20_000;
/** How long a page gets for a sign of life, or a list. */
export const ANSWER_TIMEOUT = 5000;

type Receiver = (message: Message, related?: Id) => void;

export interface PageOwner {
  settings: EngineSettings;
  changed(): void;
  /** The login that the page had declared is over. */
  loginEnded(): void;
  left(reason: string): void;
}

/** One load of a page: its tools, its login and its open channels. None of them outlives it. */
export class FramePage {
  readonly id = randomId();
  url: string;
  title = "";
  loaded = false;
  asksPassword = false;
  /** Undefined until the page has listed them. */
  tools?: Map<string, Tool>;
  /** Undefined unless the page declares who is signed in. */
  user?: string | null;
  /** Who is signed in to a page that declares no user. */
  account?: Account;
  /** It still shows a login that has ended. */
  outdated = false;
  /** It did not answer when last asked for a sign of life. */
  silent = false;
  /** Why its page tools or its adapter did not start. */
  problem = "";
  /** False for the script of 0.1.0, in whose replies a fate is a tool's own claim. */
  marksFates = false;
  readonly #app: App;
  readonly #port: MessagePort;
  readonly #host: PortalHost;
  readonly #owner: PageOwner;
  readonly #channels = new Map<number, Receiver>();
  readonly #asked = new Map<number, { resolve(answer: unknown): void; reject(failure: Failure): void }>();
  #serial = 0;
  #gone?: Failure;

  constructor(app: App, port: MessagePort, host: PortalHost, owner: PageOwner) {
    this.url = app.url;
    this.#app = app;
    this.#port = port;
    this.#host = host;
    this.#owner = owner;
    port.onmessage = ({ data }) => this.#receive(host.parse(data) as never);
    port.postMessage("");
  }

  /** The name of whoever the page declared, or its engine read. */
  get signedIn(): string | undefined {
    return (this.user === undefined ? this.account?.name : this.user) || undefined;
  }

  /** Some pages show a password field to a user who is signed in, so what a page declares comes first. */
  get isSignedOut(): boolean {
    return this.user === undefined ? this.asksPassword : !this.user;
  }

  #post(...message: unknown[]): void {
    this.#port.postMessage(this.#host.stringify(message));
  }

  /** Returns the channel's number. Its first message opens it in the page. */
  open(receiver: Receiver): number {
    this.#channels.set(++this.#serial, receiver);
    return this.#serial;
  }

  send(channel: number, message: Message): void {
    this.#post("message", channel, message, Date.now());
  }

  close(channel: number): void {
    if (this.#channels.delete(channel)) this.#post("close", channel);
  }

  /** Rejects with a `Failure` if the page goes away before it answers. */
  ask(kind: "ask" | "who", ...fields: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#gone) return reject(this.#gone);
      this.#asked.set(++this.#serial, { resolve, reject });
      this.#post(kind, this.#serial, ...fields);
    });
  }

  /** The page's answer, or undefined if it goes away or stays silent. Silence counts until its next message. */
  async probe(kind: "ask" | "who"): Promise<unknown> {
    let timer = 0;
    const silence = new Promise((resolve) => {
      timer = setTimeout(() => {
        this.silent = true;
        this.#owner.changed();
        resolve(undefined);
      }, ANSWER_TIMEOUT);
    });
    const answer = await Promise.race([this.ask(kind, null).catch(() => undefined), silence]);
    clearTimeout(timer);
    return answer;
  }

  end(reason: string): void {
    this.#gone = new Failure("lost", reason);
    this.#port.close();
    this.#channels.clear();
    for (const { reject } of this.#asked.values()) reject(this.#gone);
    this.#asked.clear();
  }

  #receive([kind, ...fields]: [string, never, never, never, never]): void {
    const [first, second, third] = fields;
    if (this.#gone) return;
    if (this.silent) {
      this.silent = false;
      this.#owner.changed();
    }
    if (kind === "message") {
      if (isObject(second)) this.#channels.get(first)?.(second, third ?? undefined);
    } else if (kind === "answer") {
      this.#asked.get(first)?.resolve(second);
      this.#asked.delete(first);
    } else if (kind === "sync") {
      this.#post("sync", first, Date.now() - MAX_QUEUED);
    } else if (kind === "cookies") {
      // A portal sees no more of them than the page does.
      this.#post("cookies", first, {});
    } else if (kind === "join") {
      // In this order, the first list of tools waits for the engine's.
      this.#post("engine", this.#owner.settings);
      this.#post("hello");
    } else if (kind === "leave") {
      this.#owner.left(`${first}`.slice(0, 500));
    } else {
      this.#note(kind, fields);
      this.#owner.changed();
      // The page refuses calls until this echo, so none that was let in for the last account runs as the next.
      if (kind === "account") this.#post("account", second);
      if (kind === "user" && second) this.#post("hello");
    }
  }

  #note(kind: string, [first, second, third, fourth]: unknown[]): void {
    if (kind === "tools") {
      this.tools = new Map((first as Tool[]).map((tool) => [`${tool.name}`, tool]));
      this.marksFates = second === true;
    } else if (kind === "page") {
      if (`${first}`.startsWith(`${this.#app.origin}/`)) this.url = `${first}`;
      this.title = `${second}`.slice(0, 200);
      this.loaded = !!third;
      this.asksPassword = !!fourth;
    } else if (kind === "user") {
      this.user = first === null ? null : `${first}`;
      if (first) this.outdated = false;
      if (second) this.#owner.loginEnded();
    } else if (kind === "account") {
      this.account = { name: first === null ? null : `${first}`, key: `${second}`, lapsed: !!third };
    } else if (kind === "outdated") {
      this.outdated = true;
    } else if (kind === "problem") {
      this.problem = `${first}`.slice(0, 500);
      console.warn(`Pagewire: the page tools and adapter of "${this.#app.id}" did not start: ${this.problem}`);
    }
  }
}
