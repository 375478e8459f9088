/** Finds the request in which a page's own script sends a form, and reads its answer. It changes no request. */

import { type Answer, answerOf, pageIn } from "./answer.ts";

export interface PageRequest {
  url: URL;
  reads: boolean;
  body: unknown;
  /** Reads the answer, which is undefined if none came. Must be called at once, or not at all. */
  read(): Promise<Answer | undefined>;
  ended: Promise<unknown>;
}

type Watcher = (request: PageRequest) => void;

const watchers = new WeakMap<Window, Set<Watcher>>();

function xhrAnswer(xhr: XMLHttpRequest, asked: URL): Answer | undefined {
  const { status, response, responseURL: url } = xhr;
  const text = typeof response === "string" ? response : xhr.responseType === "json" ? JSON.stringify(response) : "";
  const redirected = url !== asked.href.replace(/#.*/, "");
  return status
    ? { status, redirected, url, text, page: pageIn(text, xhr.getResponseHeader("content-type")) }
    : undefined;
}

/** The wrappers stay, since the page may wrap them in turn. Outside a call they only pass requests on. */
function hook(view: typeof window): Set<Watcher> {
  const active = new Set<Watcher>();
  const tell = (
    method: string,
    address: unknown,
    body: unknown,
    ended: Promise<unknown>,
    read: (url: URL) => Promise<Answer | undefined>,
  ) => {
    try {
      const url = new URL(`${address}`, view.document.baseURI);
      for (const watcher of active)
        watcher({
          url,
          reads: /^(get|head)$/i.test(method),
          body,
          ended,
          read: () => read(url).catch(() => undefined),
        });
    } catch {
      // The request itself fails for an address that is none.
    }
  };
  const { fetch } = view;
  view.fetch = (input, init) => {
    const { url = input, method = "GET" } = Object(input) as Request;
    const response = fetch.call(view, input, init);
    if (active.size)
      tell(
        init?.method ?? method,
        url,
        init?.body ?? (url !== input && input),
        response.catch(() => {}),
        () => response.then((arrived) => (arrived.status ? answerOf(arrived.clone()) : undefined)),
      );
    return response;
  };
  const { prototype } = view.XMLHttpRequest;
  const { open, send } = prototype;
  const opened = new WeakMap<XMLHttpRequest, [string, unknown]>();
  prototype.open = function (this: XMLHttpRequest, ...parts: [string, string]) {
    opened.set(this, parts);
    Reflect.apply(open, this, parts);
  };
  prototype.send = function (body) {
    const [method, url] = (active.size && opened.get(this)) || [];
    if (method) {
      const ended = new Promise((resolve) => this.addEventListener("loadend", resolve));
      tell(method, url, body, ended, (asked) => ended.then(() => xhrAnswer(this, asked)));
    }
    send.call(this, body);
  };
  watchers.set(view, active);
  return active;
}

export function watchRequests(view: typeof window, watcher: Watcher, signal: AbortSignal): void {
  const active = watchers.get(view) ?? hook(view);
  active.add(watcher);
  signal.addEventListener("abort", () => active.delete(watcher));
}

/** The separate values in a request's address and body. Undefined if its body cannot be read. */
function valuesIn({ url, body }: PageRequest): Set<string> | undefined {
  const found: unknown[] = [
    ...url.searchParams.values(),
    ...new URLSearchParams(url.pathname.replaceAll("/", "&")).keys(),
  ];
  if (typeof body === "string") {
    try {
      JSON.parse(body, (_, part) => (typeof part === "object" ? part : found.push(part)));
    } catch {
      found.push(body, ...new URLSearchParams(body).values());
    }
  } else if ((body as FormData)?.getAll) for (const value of (body as FormData).values()) found.push(value);
  else if (body) return;
  return new Set(found.map(plain));
}

const plain = (value: unknown) => `${value}`.replaceAll("\r", "").trim();

/**
 * How surely `request` is the form's, and not a poll or a beacon: 0 if it is not. It must go to the form's action or
 * carry one of its values. A write counts for more than a read, and the page's own origin for more than another.
 */
export function likelihood(request: PageRequest, action: URL | undefined, values: string[], posts: boolean): number {
  const { url, reads } = request;
  if (reads && posts) return 0;
  const found = valuesIn(request);
  const isAction = url.origin === action?.origin && url.pathname === action.pathname;
  const carries = found && values.length ? values.some((value) => found.has(plain(value))) : !reads;
  return isAction || carries ? 1 + +!reads + 2 * +(url.origin === location.origin) + 4 * +isAction : 0;
}
