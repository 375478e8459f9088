/** The portal's open apps, one tab each. They come back after a reload of the portal. */

import { currentUser } from "../login.ts";
import { Signal } from "../signals.ts";
import { attempt } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import type { PortalHost } from "./api.ts";
import { type App, type Destination, destinationOf } from "./apps.ts";
import { Logins } from "./logins.ts";
import { readSaved, type Saved, writeSaved } from "./saved.ts";
import { Tab, type TabContext } from "./tab.ts";

const MAX_TABS = 20;

function wasReloaded(): boolean {
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return load?.type !== "navigate";
}

export class Tabs {
  readonly apps: App[];
  /** Fires after any change, once for all those of a turn. */
  readonly changed = new Signal();
  all: Tab[] = [];
  /** Undefined while the list of apps is shown. */
  shown?: Tab;
  readonly #context: TabContext;
  readonly #saved: Saved;
  readonly #signal: AbortSignal;
  #isDue = false;

  constructor(apps: App[], host: PortalHost, grace: number, signal: AbortSignal) {
    const { session } = host;
    // A portal that is itself in a shell cannot see the shares.
    const isShared = () => session.shares.length > 0 || !session.sessionId;
    this.apps = apps;
    this.#signal = signal;
    this.#saved = readSaved() ?? { logins: {}, tabs: {}, doubted: session.shares.length > 0 && wasReloaded() };
    const logins = new Logins(this.#saved, isShared);
    this.#context = { host, apps, logins, grace, changed: () => this.#announce() };

    let wasShared = true;
    const followShares = () => {
      const ended = wasShared && !isShared();
      wasShared = isShared();
      if (!ended) return;
      for (const tab of this.all) tab.review();
      this.#announce();
    };
    const unsubscribe = session.subscribe(() => {
      followShares();
      this.#followUser();
    });
    followShares();
    this.changed.subscribe(() => {
      if (!isShared()) logins.release(this.all.map(({ app }) => app));
      this.#save();
    });
    signal.addEventListener("abort", () => {
      unsubscribe();
      for (const tab of this.all) tab.close();
    });
    this.#listen();
    this.#restore();
    this.#saved.owner = currentUser();
  }

  of(app: App): Tab | undefined {
    return this.all.find((tab) => tab.app === app);
  }

  /** Loads an app if it is not open or another page is meant. Throws a `Failure` past the limit. */
  open({ app, url }: Destination, show = true): Tab {
    let tab = this.of(app);
    if (!tab) {
      if (this.all.length >= MAX_TABS)
        throw new Failure("limit", `${MAX_TABS} apps are open, which is the limit.`, { advice: "Close one first." });
      tab = new Tab(app, url ?? app.url, this.#context);
      this.all = [...this.all, tab];
    } else if (url && url !== tab.url) tab.load(url);
    this.show(show ? tab : this.shown);
    return tab;
  }

  show(tab?: Tab): void {
    this.shown = tab;
    this.#announce();
  }

  close(tab: Tab): void {
    const at = this.all.indexOf(tab);
    this.all = this.all.filter((other) => other !== tab);
    tab.close();
    this.show(this.shown === tab ? (this.all[at] ?? this.all.at(-1)) : this.shown);
  }

  /** Differs for each login under which the shares have acted in the app. Empty before the first. */
  epochOf(app: App): string {
    return this.#context.logins.epochOf(app);
  }

  /** One person's tabs are kept from the next, also where the portal's page stays. */
  #followUser(): void {
    const [before, now] = [this.#saved.owner, currentUser()];
    if (before === now) return;
    this.#saved.owner = now;
    if (now && this.all.some(({ app }) => app.origin === location.origin))
      console.warn(
        "Pagewire: this origin's user changed, which ends every share. If nobody signed in, give the portal and " +
          "the apps on its origin the very same data-user.",
      );
    if (before) for (const tab of this.all) this.close(tab);
    this.#announce();
  }

  #listen(): void {
    const options = { signal: this.#signal };
    // Only a frame's own window counts, so no frame inside it can join as the app.
    const hear = (event: MessageEvent) =>
      event.source && this.all.find(({ frame }) => frame.contentWindow === event.source)?.hear(event);
    const onViolation = ({ effectiveDirective, disposition, blockedURI }: SecurityPolicyViolationEvent) => {
      if (effectiveDirective !== "frame-src" || disposition !== "enforce") return;
      for (const tab of this.all) if (!tab.page && `${blockedURI}/`.startsWith(`${tab.app.origin}/`)) tab.block();
    };
    // The pages said that they were leaving when the portal went into the browser's cache.
    const onShow = ({ persisted }: PageTransitionEvent) => {
      if (!persisted) return;
      Object.assign(this.#saved, readSaved());
      for (const tab of this.all) tab.load(tab.url);
    };
    // No other event tells that the user has gone into a frame of another origin.
    const noteFocus = () => {
      for (const tab of this.all) tab.wasEntered ||= tab.hasKeyboard;
    };
    addEventListener("blur", () => setTimeout(noteFocus), options);
    addEventListener("message", hear, options);
    addEventListener("securitypolicyviolation", onViolation, options);
    addEventListener("pageshow", onShow, options);
    // The page may have emptied its storage since the last change.
    addEventListener("pagehide", () => this.#save(), options);
  }

  #restore(): void {
    const { tabs, shown, owner } = this.#saved;
    for (const [key, url] of Object.entries(owner === currentUser() ? tabs : {})) {
      const app = this.apps.find((listed) => listed.key === key);
      const last = attempt(() => destinationOf(this.apps, url));
      if (app) attempt(() => this.open(last?.app === app ? last : { app }));
    }
    this.show(this.all.find(({ app }) => app.key === shown));
  }

  #save(): void {
    const tabs = Object.fromEntries(this.all.map(({ app, url }) => [app.key, url]));
    writeSaved({ ...this.#saved, tabs, shown: this.shown?.app.key });
  }

  #announce(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      if (!this.#signal.aborted) this.changed.emit();
    });
  }
}
