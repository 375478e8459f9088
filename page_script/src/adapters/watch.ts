/** Watches the requests that the page's own script makes with `fetch` and XHR. It changes none of them. */

export interface WatchedAnswer {
  status: number;
  /** After redirects. */
  url: string;
  headers: Headers;
  /** Empty for a file or a stream. */
  text: string;
}

export interface WatchedRequest {
  /** In upper case. */
  method: string;
  url: URL;
  headers: Headers;
  /** As the page gave it, or a `Blob` of a `Request`'s. Call it before the watcher returns, or not at all. */
  body(): Promise<unknown>;
  /** Undefined if none came. Call it before the watcher returns, or not at all. */
  answer(): Promise<WatchedAnswer | undefined>;
}

type Watcher = (request: WatchedRequest) => void;

/** Marks the engine's own requests. Each chunk has a copy of this module, and they share the symbol. */
const OWN = Symbol.for("pagewire.request");
const TEXTUAL = /^$|^text\/(?!event-stream)|[/+](json|xml)\b/i;

const watchers = new Set<Watcher>();
let isHooked = false;

/** The same request, which no watcher will hear of. */
export const unwatched = (request: Request): Request => Object.assign(request, { [OWN]: true });

function tell(describe: () => WatchedRequest): void {
  for (const watcher of watchers) {
    try {
      watcher(describe());
    } catch {
      // The request itself fails for a bad address or header, and a watcher's fault must not break the page.
    }
  }
}

async function fetchAnswer(response: Response): Promise<WatchedAnswer | undefined> {
  const { status, url, headers } = response;
  const text = TEXTUAL.test(headers.get("content-type") ?? "") ? await response.clone().text() : "";
  return status ? { status, url, headers, text } : undefined;
}

function hookFetch(): void {
  const { fetch } = window;
  window.fetch = (input, init) => {
    if (!watchers.size || OWN in Object(input)) return fetch.call(window, input, init);
    const given = Object(input) as Partial<Request>;
    // Sending uses a request's body up, so the watchers hear first.
    const waiting: ((response: Promise<Response>) => void)[] = [];
    tell(() => ({
      method: (init?.method ?? given.method ?? "GET").toUpperCase(),
      url: new URL(given.url ?? `${input}`, document.baseURI),
      headers: new Headers(init?.headers ?? given.headers),
      body: async () => init?.body ?? (/^(GET|HEAD)$/.test(given.method ?? "GET") ? undefined : given.clone?.().blob()),
      answer: () =>
        new Promise((resolve) => {
          waiting.push((response) => response.then(fetchAnswer).then(resolve, () => resolve(undefined)));
        }),
    }));
    const response = fetch.call(window, input, init);
    for (const read of waiting) read(response);
    return response;
  };
}

function xhrAnswer(xhr: XMLHttpRequest): WatchedAnswer | undefined {
  const { status, response, responseURL: url } = xhr;
  const text = typeof response === "string" ? response : xhr.responseType === "json" ? JSON.stringify(response) : "";
  const lines = xhr.getAllResponseHeaders().split("\r\n").filter(Boolean);
  const headers = new Headers(lines.map((line) => line.split(/:(.*)/s, 2) as [string, string]));
  return status ? { status, url, headers, text } : undefined;
}

function hookXhr(): void {
  const { prototype } = window.XMLHttpRequest;
  const { open, setRequestHeader, send } = prototype;
  const opened = new WeakMap<XMLHttpRequest, { method: string; url: string; headers: [string, string][] }>();
  prototype.open = function (this: XMLHttpRequest, ...parts: [string, string]) {
    opened.set(this, { method: parts[0], url: parts[1], headers: [] });
    Reflect.apply(open, this, parts);
  };
  prototype.setRequestHeader = function (name, value) {
    setRequestHeader.call(this, name, value);
    opened.get(this)?.headers.push([name, value]);
  };
  prototype.send = function (body) {
    const request = opened.get(this);
    if (request)
      tell(() => ({
        method: request.method.toUpperCase(),
        url: new URL(request.url, document.baseURI),
        headers: new Headers(request.headers),
        body: async () => body ?? undefined,
        answer: () =>
          new Promise((resolve) => this.addEventListener("loadend", () => resolve(xhrAnswer(this)), { once: true })),
      }));
    send.call(this, body);
  };
}

/** `watcher` hears of each request just before it is sent. The hooks stay, since the page may wrap them in turn. */
export function watchPageRequests(watcher: Watcher, signal: AbortSignal): void {
  if (signal.aborted) return;
  if (!isHooked) {
    isHooked = true;
    hookFetch();
    hookXhr();
  }
  watchers.add(watcher);
  signal.addEventListener("abort", () => watchers.delete(watcher));
}
