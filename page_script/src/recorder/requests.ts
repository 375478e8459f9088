/** What the page's scripts send, and the answers that they get. */

import { type OnAnswer, type WatchedRequest, watchPageRequests } from "../adapters/watch.ts";
import { isSignInAction } from "../signin.ts";
import { classOf } from "../wire/exact.ts";
import { fileOf } from "./fields.ts";
import { type Log, MAX_TEXT, type Recorded } from "./log.ts";
import type { Passwords } from "./passwords.ts";
import type { Scope } from "./scope.ts";
import { entriesOf } from "./submits.ts";

const TEXTUAL = /^$|^text\/(?!event-stream|css)|[/+](x-)?(nd)?(json|xml|graphql|javascript|www-form-urlencoded)\b/i;
const MAX_SOCKET_TEXT = 20_000;

type Pairs = Record<string, string>;
type Body = { body?: unknown; opaque?: boolean };

/** Takes a request's answer, or nothing if it failed. */
type Finish = (response?: object) => void;

export interface RequestHooks {
  /** Runs before a request is recorded. */
  starting(writes: boolean): void;
  /** Runs as an answer arrives, before the page sees it. */
  answered(): void;
}

function textBody(text: string): Body {
  return text.length > MAX_TEXT ? { opaque: true } : { body: text };
}

function bodyOf(given: unknown): Body | Promise<Body> {
  if (given == null) return {};
  const blob = given as Blob;
  // An object of a frame has that frame's classes.
  switch (classOf(given)) {
    case "String":
    case "URLSearchParams":
      return textBody(`${given}`);
    case "FormData":
      return { body: entriesOf(given as FormData) };
    case "File":
      return { body: fileOf(blob) };
    case "Blob":
      return blob.type && TEXTUAL.test(blob.type) && blob.size <= MAX_TEXT
        ? blob.text().then(textBody)
        : { opaque: true };
    default:
      return { opaque: true };
  }
}

/** Reads no more than is kept, so an endless answer costs nothing. */
async function textOf(message: Request | Response, signal: AbortSignal): Promise<string> {
  const reader = (message.body ?? (await message.blob()).stream()).getReader();
  const charset = /charset="?([\w-]+)/i.exec(message.headers.get("content-type") ?? "")?.[1];
  const decoder = new TextDecoder(
    /^(gb|big5|shift|euc|iso-8859|windows|utf-16)/i.test(charset ?? "") ? charset : "utf-8",
  );
  let text = "";
  try {
    while (text.length <= MAX_TEXT && !signal.aborted) {
      const { done, value } = await reader.read();
      if (done) break;
      text += decoder.decode(value, { stream: true });
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  return text;
}

function bodyOfRequest(request: Request, signal: AbortSignal): Body | Promise<Body> {
  if (request.body === null) return {};
  const type = request.headers.get("content-type") ?? "?";
  if (/^multipart\//i.test(type)) return request.clone().formData().then(bodyOf);
  return TEXTUAL.test(type) ? textOf(request.clone(), signal).then(textBody) : { opaque: true };
}

const answer = (status: number, url: string, headers: Pairs, text: string) => ({
  status,
  url,
  headers,
  text,
  cut: text.length > MAX_TEXT,
});

async function answerOfFetch(response: Response, signal: AbortSignal): Promise<object> {
  const headers = Object.fromEntries(response.headers);
  const text = TEXTUAL.test(headers["content-type"] ?? "")
    ? await textOf(response.clone(), signal).catch(() => "")
    : "";
  return answer(response.status, response.url, headers, text);
}

function answerOfXhr(xhr: XMLHttpRequest): object {
  const { status, response, responseType } = xhr;
  const lines = xhr.getAllResponseHeaders().matchAll(/^([^:\r\n]+): ?(.*)$/gm);
  const headers = Object.fromEntries([...lines].map(([, name = "", value = ""]) => [name.toLowerCase(), value]));
  const json = responseType === "json" ? JSON.stringify(response) : "";
  const text = typeof response === "string" ? response : (response?.documentElement?.outerHTML ?? json);
  return answer(status, xhr.responseURL, headers, text);
}

export class Requests {
  readonly #scope: Scope;
  readonly #log: Log;
  readonly #passwords: Passwords;
  readonly #hooks: RequestHooks;
  readonly #prefix: string;
  /** Whether each request that has no answer yet may write. */
  readonly #open = new Map<Recorded, boolean>();
  #count = 0;

  constructor(scope: Scope, log: Log, passwords: Passwords, prefix: string, hooks: RequestHooks) {
    this.#scope = scope;
    this.#log = log;
    this.#passwords = passwords;
    this.#prefix = prefix;
    this.#hooks = hooks;
    scope.inEachWindow((view) => {
      watchPageRequests(
        scope.guarded((request) => this.#onRequest(request)),
        scope.signal,
        view,
      );
      scope.observe(view.Navigator.prototype, "sendBeacon", (_, url: string, data: unknown) => {
        this.#begin("beacon", "POST", new URL(url, view.document.baseURI), {}, bodyOf(data))?.();
      });
      scope.observe(view.WebSocket.prototype, "send", ({ url }, data: unknown) => {
        const isText = typeof data === "string" && !passwords.mayDisguise(data);
        log.add({ kind: "socket", at: log.now(), url, text: isText ? data.slice(0, MAX_SOCKET_TEXT) : "" });
      });
    });
  }

  get awaited(): "write" | "read" | undefined {
    return [...this.#open.values()].includes(true) ? "write" : this.#open.size ? "read" : undefined;
  }

  #onRequest({ via, method, url, headers, body }: WatchedRequest): OnAnswer | undefined {
    const { signal } = this.#scope;
    const read = classOf(body) === "Request" ? bodyOfRequest(body as Request, signal) : bodyOf(body);
    const finish = this.#begin(via, method, url, Object.fromEntries(headers), read);
    if (!finish) return;
    return this.#scope.guarded((given) => {
      this.#hooks.answered();
      if (!given?.status) finish();
      else if (via === "xhr") finish(answerOfXhr(given as XMLHttpRequest));
      else answerOfFetch(given as Response, signal).then(finish, () => finish());
    });
  }

  /** Records a request at once, in case the page leaves, and again with each part that comes later. */
  #begin(via: string, method: string, { href: url }: URL, headers: Pairs, body: Body | Promise<Body>) {
    const [log, passwords] = [this.#log, this.#passwords];
    const writes = !/^(GET|HEAD|OPTIONS)$/.test(method);
    if (!/^http/.test(url)) return;
    passwords.learnFilled();
    const basic = /^basic (.+)/i.exec(headers.authorization ?? "")?.[1];
    if (basic) passwords.learn(basic);
    if (passwords.isSigningIn || (writes && isSignInAction(url))) return void log.signIn();
    this.#hooks.starting(writes);
    const event: Recorded = {
      kind: "request",
      at: log.now(),
      id: `${this.#prefix} ${this.#count++}`,
      via,
      method,
      url,
      headers,
    };
    const signIns = log.signIns;
    const send = this.#scope.guarded((more: Body & { response?: object }) => {
      const isDisguised = more.body && passwords.mayDisguise(`${more.body}`);
      Object.assign(event, isDisguised ? { opaque: true } : more);
      if (signIns === log.signIns) log.add(event);
    });
    if ("then" in body) {
      send({ opaque: true });
      body.then((read) => send({ opaque: false, ...read })).catch(() => {});
    } else send(body);
    this.#open.set(event, writes);
    return ((response) => {
      if (this.#open.delete(event) && response) send({ response });
    }) as Finish;
  }
}
