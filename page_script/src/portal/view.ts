/** The small browser: tabs, an address, a notice and the frames. It draws `Tabs`, and holds no state of theirs. */

import { button, consent, element, note, write } from "../badge/dom.ts";
import { CONTROLS } from "../badge/styles.ts";
import { say } from "../badge/words.ts";
import { Failure } from "../wire/failures.ts";
import { type App, appNamed, type Destination, destinationOf } from "./apps.ts";
import { type Notice, noticeOf } from "./notices.ts";
import { tabStrip } from "./strip.ts";
import { PORTAL } from "./styles.ts";
import type { Tabs } from "./tabs.ts";

/** A click sooner than this, in milliseconds, was aimed at whatever was there before. */
const SETTLE = 700;
const ICONS = {
  reload: "M20 12a8 8 0 1 1-2.6-5.9L20 9M20 4v5h-5",
  outside: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  close: "M6 6l12 12M18 6L6 18",
};

function iconButton(icon: keyof typeof ICONS, label: string, onclick: () => unknown): HTMLButtonElement {
  const make = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  path.setAttribute("d", ICONS[icon]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(path);
  return Object.assign(element("button", { title: label, "aria-label": label }, svg), { onclick });
}

function appList(apps: App[], open: (app: App) => void): HTMLElement {
  const items = apps.map((app) => {
    const card = element(
      "button",
      {},
      element("i", { "aria-hidden": "true" }, [...app.name][0]?.toUpperCase() ?? ""),
      element("span", { dir: "auto" }, app.name),
      element("span", { class: "note", dir: "auto" }, app.description ?? new URL(app.url).host),
    );
    return element("li", {}, Object.assign(card, { onclick: () => open(app) }));
  });
  const hint = apps[0]
    ? say(
        "Share this page once, and an agent can open and use any of them.",
        "只需共享此页面一次，智能体即可打开并使用其中任何应用。",
      )
    : say("No apps are listed for you.", "没有为你列出的应用。");
  const heading = element("h2", {}, say("Your apps", "你的应用"));
  return element("div", { class: "apps" }, heading, note(hint), element("ul", {}, ...items));
}

/** Draws into `container` until `signal` aborts. */
export function showPortal(tabs: Tabs, container: Element, signal: AbortSignal): void {
  /** Why what the user last asked for did not open. */
  let mistake = "";
  let told = "";

  const open = (find: () => Destination) => {
    try {
      tabs.open(find());
      strip.focus();
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      mistake =
        thrown.code === "limit"
          ? say("Too many apps are open. Close one first.", "打开的应用过多，请先关闭一个。")
          : say("Only the apps of this portal open here.", "这里只能打开此门户中的应用。");
      drawNotice();
    }
  };
  const actions = {
    confirm: () => tabs.shown?.confirm(),
    reload: () => tabs.shown?.load(tabs.shown.hasStrayed ? tabs.shown.app.url : tabs.shown.url),
    outside: () => {
      // The sign-in goes on elsewhere, so an agent may load the frame again.
      if (tabs.shown) tabs.shown.wasEntered = false;
      window.open(tabs.shown?.url, "_blank", "noopener");
    },
  };
  const labels = {
    confirm: say("Continue", "继续"),
    reload: say("Reload", "重新加载"),
    outside: say("Open in a new tab", "在新标签页打开"),
  };

  const home = appList(tabs.apps, (app) => open(() => ({ app })));
  const strip = tabStrip(tabs, home);
  const address = element("input", {
    "aria-label": say("Address", "地址"),
    placeholder: say("An app's name or address", "应用名称或网址"),
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: "false",
    enterkeyhint: "go",
  });
  const controls = [
    iconButton("reload", labels.reload, actions.reload),
    iconButton("outside", labels.outside, actions.outside),
    iconButton("close", say("Close this app", "关闭此应用"), () => {
      if (tabs.shown) tabs.close(tabs.shown);
      strip.focus();
    }),
  ];
  const notice = element("div", { class: "notice", hidden: "" });
  const spoken = element("p", { class: "spoken", role: "status" });
  const pages = element("div", { class: "pages" }, home);
  const bar = element("div", { class: "bar" }, address, ...controls);
  const frame = element("div", { class: "frame", lang: say("en", "zh") }, strip.node, bar, notice, pages, spoken);
  const host = document.createElement("pagewire-portal");
  const root = host.attachShadow({ mode: "open" });
  // A constructed sheet needs nothing of the page's Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(CONTROLS + PORTAL);
  root.adoptedStyleSheets = [sheet];
  root.append(frame);

  function actionButton(action: NonNullable<Notice["action"]>): HTMLButtonElement {
    const act = () => {
      actions[action]();
      strip.focus();
    };
    const made = button(labels[action], consent(act), action === "confirm" ? "main" : "");
    made.disabled = action === "confirm";
    setTimeout(() => made.removeAttribute("disabled"), SETTLE);
    return made;
  }

  function drawNotice(): void {
    const { text = "", action }: Partial<Notice> = mistake
      ? { text: mistake }
      : ((tabs.shown && noticeOf(tabs.shown)) ?? {});
    const key = `${tabs.shown?.app.id} ${text}`;
    if (key === told) return;
    told = key;
    notice.hidden = !text;
    notice.replaceChildren(element("p", {}, text), action ? actionButton(action) : "");
    write(spoken, text);
  }

  const drawAddress = () => {
    address.value = tabs.shown?.url ?? "";
    mistake = "";
    drawNotice();
  };

  function draw(): void {
    for (const { node } of tabs.all) if (!node.parentNode) pages.append(node);
    // A hidden frame would go on taking the user's keys.
    const isKeyboardLost = tabs.all.some((tab) => tab !== tabs.shown && tab.hasKeyboard);
    for (const node of [home, ...tabs.all.map((tab) => tab.node)]) node.inert = node !== (tabs.shown?.node ?? home);
    for (const control of controls) control.hidden = !tabs.shown;
    if (isKeyboardLost) strip.focus();
    else strip.draw();
    if (root.activeElement === address) drawNotice();
    else drawAddress();
  }

  address.onfocus = () => address.select();
  address.onblur = drawAddress;
  address.onkeydown = ({ key, isComposing }) => {
    if (key === "Escape") drawAddress();
    if (key !== "Enter" || isComposing || !address.value.trim()) return;
    const typed = address.value.trim().toLowerCase();
    const [app, other] = tabs.apps.filter(({ name }) => name.toLowerCase().includes(typed));
    // A part of a name will do, if it fits one app.
    open(() => (app && !other && !appNamed(tabs.apps, typed) ? { app } : destinationOf(tabs.apps, address.value)));
  };
  container.append(host);
  tabs.changed.subscribe(draw);
  signal.addEventListener("abort", () => host.remove());
  draw();
}
