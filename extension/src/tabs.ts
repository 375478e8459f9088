/** The browser's tabs as the shell sees them, and what it may do to them. Each method runs in its turn. */

import { HANG_UP, type Load, type Report, type ShellEvent, type TabState } from "./messages.ts";
import type { Page } from "./page.ts";
import { injectLate, type Sites } from "./sites.ts";
import { ignore, inTurn } from "./turns.ts";

/** A tab that stands for one of the shell's. Claims outlast the worker, and end with the browser. */
interface Claim {
  id: number;
  held: boolean;
  sent: boolean;
}

/** Milliseconds after which a tab that was told to close has been kept open by its user. */
const CLOSING = 5000;

const withoutFragment = (url = "") => url.split("#")[0];

/** The tab has no page: it was discarded, has crashed, or waits to be restored. */
const isEmpty = (tab: chrome.tabs.Tab) => tab.discarded || tab.status === "unloaded";

export class Tabs {
  readonly pages = new Map<number, Page>();
  #claims: Record<string, Claim> = {};
  readonly #going = new Map<number, string>();
  /** By key, the chunk that each of the tab's documents starts with. */
  readonly #kept = new Map<string, string>();
  readonly #sites: Sites;
  readonly #tell: (...event: ShellEvent) => void;

  constructor(sites: Sites, tell: (...event: ShellEvent) => void) {
    this.#sites = sites;
    this.#tell = tell;
  }

  async restore(): Promise<void> {
    this.#claims = (await chrome.storage.session.get<{ claims?: Record<string, Claim> }>("claims")).claims ?? {};
  }

  /** Reports every tab, and brings the script to the pages that lack it. */
  async survey(): Promise<void> {
    for (const page of this.pages.values()) {
      if (this.#sites.granted.includes(page.origin)) continue;
      page.dismiss();
      this.pages.delete(page.tabId);
    }
    const all = await chrome.tabs.query({});
    const closed = Object.entries(this.#claims).filter(([, { id }]) => !all.some((tab) => tab.id === id));
    const states = all.flatMap((tab) => this.#describe(tab) ?? []);
    this.#tell(
      "tabs",
      states,
      closed.map(([key]) => key),
    );
    for (const [key] of closed) this.#set(key);
    for (const state of states) this.#reach(state);
    await this.reportFront();
  }

  async report(id: number): Promise<void> {
    const tab = await chrome.tabs.get(id).catch(ignore);
    // In front, in a page that the extension cannot see, the user may be doing anything.
    if (tab?.active && tab.status === "complete" && !this.#sites.has(tab.url)) this.#change(id, { held: true });
    const state = tab && this.#describe(tab);
    if (!state) return;
    this.#tell("tab", state);
    if (!state.loading) this.#reach(state);
  }

  async reportFront(): Promise<void> {
    const [tab] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
    if (tab?.id === undefined) return;
    await this.report(tab.id);
    this.#tell("front", tab.id);
  }

  async join(page: Page): Promise<void> {
    this.pages.get(page.tabId)?.dismiss();
    this.pages.set(page.tabId, page);
    this.#change(page.tabId, { sent: false });
    page.keep(this.#kept.get(this.#keyOf(page.tabId) ?? "") ?? null);
    await this.report(page.tabId);
    this.#going.delete(page.tabId);
  }

  async hear(page: Page, news: Exclude<Report, string>): Promise<void> {
    if ("going" in news) {
      this.#going.set(page.tabId, String(news.going));
      return this.#change(page.tabId, { sent: !news.byLink });
    }
    page.typed = !!news.typed;
    if (!news.touched) return;
    this.#change(page.tabId, { held: true });
    await this.report(page.tabId);
  }

  async leave(page: Page): Promise<void> {
    if (this.pages.get(page.tabId) !== page) return;
    this.pages.delete(page.tabId);
    await this.report(page.tabId);
  }

  /** Discarding may give a tab another id. */
  async replace(id: number, before: number): Promise<void> {
    this.#change(before, { id });
    await this.report(id);
  }

  removed(id: number): void {
    this.#going.delete(id);
    const key = this.#keyOf(id);
    if (key) this.#tell("closed", key);
  }

  async claim(key: string, id: number): Promise<void> {
    this.#set(key, { id, held: true, sent: false });
    if (await chrome.tabs.get(id).catch(ignore)) await this.report(id);
    else this.removed(id);
  }

  /** The tab stays open, and is the user's own from now on. */
  async release(key: string): Promise<void> {
    const claim = this.#claims[key];
    await this.keep(key, null);
    this.#set(key);
    if (claim) await this.report(claim.id);
  }

  async keep(key: string, chunk: string | null): Promise<void> {
    if (chunk) this.#kept.set(key, chunk);
    else this.#kept.delete(key);
    await this.#sites.keep([...new Set(this.#kept.values())]);
    this.pages.get(this.#claims[key]?.id ?? 0)?.keep(chunk);
  }

  /** The shell has gone. No call goes on, and no later page is touched. */
  async letGo(): Promise<void> {
    for (const page of this.pages.values()) page.send(HANG_UP);
    for (const key of [...this.#kept.keys()]) await this.keep(key, null);
    await this.#sites.set([]);
  }

  close(key: string): void {
    const claim = this.#claims[key];
    if (!claim) return;
    chrome.tabs.remove(claim.id).catch(ignore);
    setTimeout(() => inTurn(() => this.release(key)), CLOSING);
  }

  /** Where the user is working in the tab, the address opens in a new one, which takes over the claim. */
  async load(key: string, url: string, how: Load): Promise<void> {
    const claim = this.#claims[key];
    const tab = claim && (await chrome.tabs.get(claim.id).catch(ignore));
    if (claim && tab && how === "wake" && !isEmpty(tab) && !tab.frozen) return this.report(claim.id);
    if (!claim || !tab || (how !== "forced" && this.#isInUse(tab, claim))) {
      const { id } = await createTab(url);
      this.#set(key, { id: id as number, held: false, sent: true });
      await this.report(id as number);
      return claim && this.report(claim.id);
    }
    this.#change(claim.id, { sent: true });
    if (!isEmpty(tab) || tab.url !== url) await chrome.tabs.update(claim.id, { url });
    // An address with a fragment may only scroll the page that is there.
    const scrolls = url.includes("#") && withoutFragment(url) === withoutFragment(tab.url);
    if (isEmpty(tab) ? tab.url === url : scrolls) await chrome.tabs.reload(claim.id);
    await this.report(claim.id);
  }

  /** Keys that the user is typing into one page must not go to another, so an agent's tab may stay behind. */
  async show(key: string): Promise<void> {
    const claim = this.#claims[key];
    const inPanel = await chrome.runtime.sendMessage("focused?").catch(ignore);
    if (claim && (inPanel || !(await chrome.windows.getLastFocused()).focused)) {
      const tab = await chrome.tabs.update(claim.id, { active: true }).catch(ignore);
      if (tab && inPanel) await chrome.windows.update(tab.windowId, { focused: true });
    }
    await this.reportFront();
  }

  #isInUse(tab: chrome.tabs.Tab, claim: Claim): boolean {
    if (!this.#sites.has(tab.url)) return claim.held || tab.active;
    if (isEmpty(tab)) return false;
    // A page that has not joined cannot say whether it holds typed text.
    const typed = this.pages.get(claim.id)?.typed ?? (claim.held && (tab.frozen || tab.status === "loading"));
    return typed || (claim.held && tab.active);
  }

  #reach({ id, url, wire, asleep }: TabState): void {
    if (url && !wire && !asleep) injectLate(id, this.#sites).catch(ignore);
  }

  #describe(tab: chrome.tabs.Tab): TabState | undefined {
    const { id, url, status, frozen } = tab;
    if (id === undefined) return;
    const [claim, page, known] = [this.#claimOf(id), this.pages.get(id), this.#sites.has(url)];
    if (!claim && !known) return;
    const joined = page && !isEmpty(tab) && this.#sites.granted.includes(page.origin) ? page : undefined;
    return {
      id,
      key: this.#keyOf(id),
      url: known ? (url as string) : "",
      loading: status === "loading",
      asleep: isEmpty(tab) || !!frozen,
      wire: joined?.wire ?? 0,
      origin: joined?.origin ?? "",
      going: this.#sites.has(this.#going.get(id)) ? (this.#going.get(id) as string) : "",
      sent: !!claim?.sent,
      held: claim?.held ?? true,
    };
  }

  #keyOf(id: number): string | undefined {
    return Object.keys(this.#claims).find((key) => this.#claims[key]?.id === id);
  }

  #claimOf(id: number): Claim | undefined {
    return this.#claims[this.#keyOf(id) ?? ""];
  }

  #change(id: number, changes: Partial<Claim>): void {
    const key = this.#keyOf(id);
    if (key) this.#set(key, { ...(this.#claims[key] as Claim), ...changes });
  }

  #set(key: string, claim?: Claim): void {
    if (claim) this.#claims[key] = claim;
    else delete this.#claims[key];
    void chrome.storage.session.set({ claims: this.#claims });
  }
}

async function createTab(url: string): Promise<chrome.tabs.Tab> {
  // On a Mac the browser runs on after its last window has closed.
  if ((await chrome.windows.getAll({ windowTypes: ["normal"] })).length)
    return chrome.tabs.create({ url, active: false });
  return (await chrome.windows.create({ url, focused: false }))?.tabs?.[0] as chrome.tabs.Tab;
}
