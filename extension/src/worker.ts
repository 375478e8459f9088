/** The service worker. It joins the browser's events, the pages and the side panel to the shell, and decides nothing. */

import { hiddenCookies, watchOnly } from "./cookies.ts";
import { Link } from "./link.ts";
import type { Command, PanelRequest, PanelState, Report, Status } from "./messages.ts";
import { Page } from "./page.ts";
import { Sites } from "./sites.ts";
import { Tabs } from "./tabs.ts";
import { inTurn } from "./turns.ts";
import { wordsIn } from "./words.ts";

/** A browser that quits closes its windows first. Within this many milliseconds the worker has ended too. */
const QUITTING = 3000;
const IDLE: Status = { questions: 0, awaited: [], language: "" };

const panels = new Set<chrome.runtime.Port>();
const sites = new Sites();
let status = IDLE;

const link: Link = new Link({
  changed() {
    // The shell may have ended while no worker ran, and the scripts that the last one registered are still in force.
    if (["stopped", "no_host"].includes(link.phase)) inTurn(() => tabs.letGo());
    draw();
  },
  opened: () => inTurn(async () => link.tell("hello", await profile())),
  closed: () => inTurn(letGo),
  command: (command) => inTurn(() => obey(command)),
  message: (wire, text) => inTurn(() => pageAt(wire)?.send(text)),
});
const serving = () => link.phase === "running";
const tabs = new Tabs(sites, (...event) => serving() && link.tell(...event));
const pageAt = (wire: number) => [...tabs.pages.values()].find((page) => page.wire === wire);

/** Each browser profile has its own logins, so the shell must tell them apart. */
async function profile(): Promise<string> {
  const { profile = crypto.randomUUID() } = await chrome.storage.local.get<{ profile?: string }>("profile");
  await chrome.storage.local.set({ profile });
  return profile;
}

async function obey(command: Command): Promise<void> {
  switch (command[0]) {
    case "elsewhere":
      link.settle("elsewhere");
      return letGo();
    case "sites":
      link.settle("running");
      void chrome.storage.local.set({ wasRunning: true });
      return setSites(command[1]);
    case "status":
      status = command[1];
      return draw();
    case "load":
      return tabs.load(command[1], command[2], command[3]);
    case "claim":
      return tabs.claim(command[1], command[2]);
    case "keep":
      return tabs.keep(command[1], command[2]);
    case "cookies":
      return void tellCookies(command[1], command[2]);
    case "bring":
      return pageAt(command[1])?.bring(command[2]);
    default:
      return tabs[command[0]](command[1]);
  }
}

async function tellCookies(question: number, url: string): Promise<void> {
  link.tell("cookies", question, sites.has(url) ? await hiddenCookies(url).catch(() => ({})) : {});
}

async function setSites(origins?: string[]): Promise<void> {
  await sites.set(origins);
  watchOnly(sites.granted);
  link.tell("granted", sites.granted);
  draw();
  await tabs.survey();
}

async function letGo(): Promise<void> {
  status = IDLE;
  watchOnly([]);
  await tabs.letGo();
  draw();
  setTimeout(() => chrome.storage.local.set({ wasRunning: serving() }), QUITTING);
}

function draw(): void {
  const { phase, problem, key } = link;
  const state: PanelState = { phase, problem, key, url: serving() ? link.url : "", missing: sites.missing, status };
  for (const panel of panels) panel.postMessage(state);
  const text = status.questions ? `${status.questions}` : status.awaited.length ? "!" : "";
  void chrome.action.setBadgeText({ text });
  void chrome.action.setTitle({ title: text ? wordsIn(status.language).waiting : "Pagewire" });
}

function servePanel(port: chrome.runtime.Port): void {
  panels.add(port);
  port.onDisconnect.addListener(() => panels.delete(port));
  port.onMessage.addListener((request: PanelRequest) => (request === "start" ? link.start() : link.tell("switch")));
  link.connect();
  draw();
}

function servePage(port: chrome.runtime.Port, page: Page): void {
  inTurn(() => tabs.join(page));
  port.onMessage.addListener((report: Report) =>
    inTurn(() => {
      if (tabs.pages.get(page.tabId) !== page) return;
      return typeof report === "string" ? serving() && link.post(page.wire, report) : tabs.hear(page, report);
    }),
  );
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    inTurn(() => tabs.leave(page));
  });
}

chrome.runtime.onConnect.addListener((port) => {
  if (port.sender?.origin === location.origin) return servePanel(port);
  const page = Page.of(port);
  if (page) servePage(port, page);
});

const follow = (job: () => unknown) => inTurn(() => serving() && job());
chrome.tabs.onUpdated.addListener((id, change) => {
  if (["status", "url", "discarded", "frozen"].some((name) => name in change)) follow(() => tabs.report(id));
});
chrome.tabs.onReplaced.addListener((id, before) => inTurn(() => tabs.replace(id, before)));
chrome.tabs.onRemoved.addListener((id, { isWindowClosing }) => {
  setTimeout(() => follow(() => tabs.removed(id)), isWindowClosing ? QUITTING : 0);
});
for (const event of [chrome.tabs.onActivated, chrome.windows.onFocusChanged])
  event.addListener(() => follow(() => tabs.reportFront()));
for (const event of [chrome.permissions.onAdded, chrome.permissions.onRemoved])
  event.addListener(() => follow(() => setSites()));

// After an upgrade, the browser's start is followed at once by the extension's own.
for (const event of [chrome.runtime.onStartup, chrome.runtime.onInstalled])
  event.addListener(async () => (await chrome.storage.local.get("wasRunning")).wasRunning && link.start());
// With no page and no panel open, only this wakes a worker that the browser has stopped.
chrome.alarms.onAlarm.addListener(() => link.connect());
void chrome.alarms.create("connect", { periodInMinutes: 0.5 });

void chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
void chrome.action.setBadgeBackgroundColor({ color: "#C2571A" });
inTurn(() => tabs.restore());
link.connect();
