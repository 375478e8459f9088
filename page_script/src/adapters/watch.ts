/** Watches the requests that the page's own script makes with `fetch` and XHR. It changes none of them. */

import { observe } from "../observe.ts";

export interface WatchedRequest {
  via: "fetch" | "xhr";
  /** In upper case. */
  method: string;
  url: URL;
  headers: Headers;
  /** As the page gave it, or else the `Request` that holds it. Sending uses that up, so clone it at once. */
  body: unknown;
}

/** Runs before the page sees the answer. It gets none if the request failed. */
export type OnAnswer = (answer?: Response | XMLHttpRequest) => unknown;

/** It may return an `OnAnswer`. */
type Watcher = (request: WatchedRequest) => unknown;
type View = Window & typeof globalThis;

/** Marks the engine's own requests. Each chunk has a copy of this module, and they share the symbol. */
const OWN = Symbol.for("pagewire.request");

/** The same request, which no watcher will hear of. */
export const unwatched = (request: Request): Request => Object.assign(request, { [OWN]: true });

/** A request fails by itself for a bad address or header, and a watcher's fault must not break the page. */
function quietly(work: () => unknown): unknown {
  try {
    return work();
  } catch {}
}

/** One window's watchers. Its methods are wrapped while it has any. */
class Hooks {
  readonly #view: View;
  readonly #watchers = new Set<Watcher>();
  /** By the method's name, how to unwrap it. */
  readonly #undo = new Map<string, () => boolean>();
  readonly #opened = new WeakMap<XMLHttpRequest, { method: string; url: string; headers: [string, string][] }>();
  readonly #awaited = new WeakMap<XMLHttpRequest, OnAnswer>();

  constructor(view: View) {
    this.#view = view;
  }

  add(watcher: Watcher, signal: AbortSignal): void {
    const { prototype } = this.#view.XMLHttpRequest;
    const wrap = <Owner extends object>(owner: Owner, name: string, see: (self: Owner, ...parts: never[]) => unknown) =>
      this.#undo.has(name) ||
      this.#undo.set(
        name,
        observe(owner, name, (...parts) => quietly(() => see(...parts))),
      );
    wrap(this.#view, "fetch", (_, input, init) => this.#onFetch(input, init));
    wrap(prototype, "open", (xhr, method, url) => {
      this.#end(xhr);
      this.#opened.set(xhr, { method, url, headers: [] });
    });
    wrap(prototype, "setRequestHeader", (xhr, name, value) => this.#opened.get(xhr)?.headers.push([name, value]));
    wrap(prototype, "send", (xhr, body) => this.#onSend(xhr, body));
    this.#watchers.add(watcher);
    signal.addEventListener("abort", () => {
      this.#watchers.delete(watcher);
      if (!this.#watchers.size) for (const [name, undo] of this.#undo) if (undo()) this.#undo.delete(name);
    });
  }

  /** Undefined if no watcher wants the answer. */
  #tell(via: "fetch" | "xhr", method: string, url: unknown, headers: HeadersInit | undefined, body: unknown) {
    const request: WatchedRequest = {
      via,
      method: method.toUpperCase(),
      url: new URL(`${url}`, this.#view.document.baseURI),
      // An iterator can be read only once, and the request needs it.
      headers: new Headers(typeof Object(headers).next === "function" ? undefined : headers),
      body: /^(GET|HEAD)$/i.test(method) ? undefined : body,
    };
    const told = [...this.#watchers].map((watcher) => quietly(() => watcher(request)));
    const waiting = told.filter((one) => typeof one === "function") as OnAnswer[];
    return waiting.length ? (((answer) => waiting.map((one) => quietly(() => one(answer)))) as OnAnswer) : undefined;
  }

  #onFetch(input: unknown, init?: RequestInit): unknown {
    if (!this.#watchers.size || OWN in Object(input)) return;
    const { method = "GET", url, headers } = Object(input) as Partial<Request>;
    const body = init?.body ?? (url && input);
    const onAnswer = this.#tell("fetch", init?.method ?? method, url ?? input, init?.headers ?? headers, body);
    if (!onAnswer) return;
    // The page gets a promise of its own, so a rejection that it does not handle is still reported.
    return (result: Promise<Response>) =>
      result.then(
        (response) => {
          onAnswer(response);
          return response;
        },
        (problem) => {
          onAnswer();
          throw problem;
        },
      );
  }

  #onSend(xhr: XMLHttpRequest, body: unknown): void {
    const request = this.#opened.get(xhr);
    const onAnswer = request && this.#tell("xhr", request.method, request.url, request.headers, body);
    if (!onAnswer) return;
    this.#awaited.set(xhr, onAnswer);
    // One that captures runs before the page's own, which may use the object again.
    xhr.addEventListener("readystatechange", this.#onState, true);
  }

  readonly #onState = ({ target }: Event) => {
    const xhr = target as XMLHttpRequest;
    if (xhr.readyState === 4) this.#end(xhr, xhr.status ? xhr : undefined);
  };

  #end(xhr: XMLHttpRequest, answer?: XMLHttpRequest): void {
    this.#awaited.get(xhr)?.(answer);
    this.#awaited.delete(xhr);
  }
}

/** By each window's own class, since a frame's window stays the same object for its next document. */
const hooks = new WeakMap<object, Hooks>();

/** `watcher` hears of each request just before it is sent. */
export function watchPageRequests(watcher: Watcher, signal: AbortSignal, view: View = window): void {
  if (!hooks.has(view.Node)) hooks.set(view.Node, new Hooks(view));
  if (!signal.aborted) hooks.get(view.Node)?.add(watcher, signal);
}
