/** One open app: its frame, the page that has joined from it, and whether that page is served. */

import { PORTAL_FRAME } from "../webmcp/roots.ts";
import type { PortalHost } from "./api.ts";
import { type App, settingsOf } from "./apps.ts";
import { type Diagnosis, diagnose, sentenceOf } from "./diagnosis.ts";
import type { Logins } from "./logins.ts";
import { FramePage } from "./page.ts";
import { ownerOf } from "./scope.ts";
import { FrameSource } from "./source.ts";

/** No page may navigate the portal, or another app. */
const SANDBOX =
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-popups " +
  "allow-popups-to-escape-sandbox allow-storage-access-by-user-activation";
/** Milliseconds for a page to load, and for more tools after the last one. */
const LOAD_TIMEOUT = 20_000;
const QUIET = 100;
const LOADING: Diagnosis = { cause: "loading" };

export interface TabContext {
  host: PortalHost;
  apps: App[];
  logins: Logins;
  /** Milliseconds that a loaded page gets to join, register tools and declare its user. */
  grace: number;
  changed(): void;
}

export class Tab {
  readonly app: App;
  /** Holds the frame, and stays when that is replaced. Moving it would load the page again. */
  readonly node = document.createElement("div");
  frame!: HTMLIFrameElement;
  /** The last address known. A page that has not joined does not tell its own. */
  url = "";
  page?: FramePage;
  /** Set while agents may use the page. */
  source?: FrameSource;
  diagnosis = LOADING;
  closed = false;
  /** The user has clicked or typed in this frame. */
  wasEntered = false;
  readonly #context: TabContext;
  /** The page has had its time, so what it has said so far counts. */
  #isSettled = false;
  /** A page of the app has joined from this frame. */
  #hadJoined = false;
  /** Why no page has joined, if the frame or the browser has said. */
  #hint?: Diagnosis;
  #timer?: number;
  #deadline = 0;
  #waiting: (() => void)[] = [];

  constructor(app: App, url: string, context: TabContext) {
    this.app = app;
    this.#context = context;
    this.load(url);
  }

  /** A new frame adds nothing to the browser's history, and no earlier page can speak through it. */
  load(url: string): void {
    this.url = url;
    this.wasEntered = this.#hadJoined = false;
    this.frame = Object.assign(document.createElement("iframe"), { title: this.app.name, src: url });
    this.frame.setAttribute("sandbox", SANDBOX);
    this.frame.setAttribute(PORTAL_FRAME, this.app.id);
    this.frame.onload = () => this.#loaded();
    this.#deadline = Date.now() + LOAD_TIMEOUT;
    this.#leave("The page was loaded again.");
    this.node.replaceChildren(this.frame);
  }

  get hasKeyboard(): boolean {
    return (this.frame.getRootNode() as ShadowRoot).activeElement === this.frame;
  }

  /** Its page is not one of its app's. */
  get hasStrayed(): boolean {
    return this.diagnosis.cause === "left_app" || this.diagnosis.cause === "unlisted_page";
  }

  /** Resolves once the tab is loading no more. */
  async settled(): Promise<void> {
    while (this.diagnosis === LOADING && !this.closed) await new Promise<void>((wake) => this.#waiting.push(wake));
  }

  /** Takes a message that the frame's own window posted. */
  hear({ data, origin, ports: [port] }: MessageEvent): void {
    if (data !== "pagewire here" && !(data === "pagewire" && port)) return;
    this.#leave("The page was reloaded or left.");
    if (origin !== this.app.origin) this.#hint = { cause: "elsewhere" };
    else if (!port) this.#hint = { cause: "not_listed" };
    else {
      const page: FramePage = new FramePage(this.app, port, this.#context.host, {
        settings: settingsOf(this.#context.apps, this.app),
        changed: () => page === this.page && this.#progress(page),
        loginEnded: () => this.#context.logins.end(this.app),
        left: (reason) => this.#leave(reason),
      });
      this.page = page;
      this.#hadJoined = true;
    }
    if (this.#hint) this.#wait(this.#context.grace);
  }

  /** The portal's own policy has refused the frame. */
  block(): void {
    this.#hint = { cause: "blocked", detail: this.app.origin };
    this.#wait(0);
  }

  /** The user's word that agents may act as whoever is signed in now. */
  confirm(): void {
    if (this.page && this.diagnosis.cause === "login_changed") this.#context.logins.confirm(this.app, this.page);
    this.review();
  }

  close(): void {
    this.closed = true;
    this.#leave("The tab was closed.");
    clearTimeout(this.#timer);
    this.node.remove();
  }

  #leave(reason: string): void {
    this.#stopServing(reason);
    this.page?.end(reason);
    this.page = this.#hint = undefined;
    this.#isSettled = false;
    // A load that follows another unsettled, as in a loop of redirects, gets no more time.
    if (this.diagnosis !== LOADING) this.#deadline = Date.now() + LOAD_TIMEOUT;
    this.#wait(LOAD_TIMEOUT, true);
    this.#show(LOADING);
  }

  #loaded(): void {
    // A browser may drop a leaving page's last word, so this load may be another page's.
    if (this.page) void this.page.probe("ask");
    else this.#wait(this.#context.grace);
  }

  #progress(page: FramePage): void {
    this.url = page.url;
    if (this.#isSettled || page.silent) return void this.#settle();
    if (!page.tools || !(page.loaded || page.tools.size)) return;
    const isConclusive = page.loaded && (page.tools.size || page.problem || page.isSignedOut);
    const awaitsUser = page.user === undefined && this.#context.logins.expectsUser(this.app);
    this.#wait(isConclusive && !awaitsUser ? QUIET : this.#context.grace);
  }

  #wait(delay: number, isForLoad = false): void {
    clearTimeout(this.#timer);
    const left = this.#deadline + this.#context.grace - Date.now();
    this.#timer = setTimeout(() => this.#settle(isForLoad), Math.min(delay, Math.max(QUIET, left)));
  }

  async #settle(isLate = false): Promise<void> {
    clearTimeout(this.#timer);
    this.#isSettled = true;
    if (this.page) return this.review();
    const timer = this.#timer;
    const found = this.#hint ?? (isLate ? { cause: "timed_out" as const } : await diagnose(this.app, this.frame));
    if (timer !== this.#timer || this.closed) return;
    this.#show(found.cause === "not_joined" && this.#hadJoined ? { cause: "went_on" } : found);
  }

  /** Serves the page or stops, as its login and its address now allow. */
  review(): void {
    const { page, app } = this;
    if (!page || !this.#isSettled) return;
    const { logins, host } = this.#context;
    const obstacle = this.#obstacle(page);
    if (obstacle) this.#stopServing(sentenceOf(app, obstacle));
    else if (this.source?.epoch !== logins.epochOf(app)) {
      this.#stopServing("The login changed.");
      this.source = new FrameSource(app, page, logins.epochOf(app), host);
    }
    if (obstacle) this.#show(obstacle);
    else if (page.tools?.size) this.#show({ cause: "ready" });
    else if (page.isSignedOut) this.#show({ cause: "needs_login" });
    else this.#show({ cause: page.problem ? "engine_failed" : "no_tools", detail: page.problem.replace(/\.$/, "") });
  }

  #obstacle(page: FramePage): Diagnosis | undefined {
    if (page.silent || !page.tools) return { cause: "silent" };
    // Apps may share an origin, and one must not be served under another's name and approvals.
    const owner = ownerOf(this.#context.apps, new URL(page.url));
    if (!owner) return { cause: page.isSignedOut ? "needs_login" : "unlisted_page" };
    if (owner !== this.app) return { cause: "left_app", detail: owner.id };
    const cause = page.outdated ? "outdated" : this.#context.logins.check(this.app, page);
    return cause && { cause };
  }

  #stopServing(reason: string): void {
    this.source?.end(reason);
    this.source = undefined;
  }

  #show(diagnosis: Diagnosis): void {
    this.diagnosis = diagnosis;
    for (const wake of this.#waiting.splice(0)) wake();
    this.#context.changed();
  }
}
