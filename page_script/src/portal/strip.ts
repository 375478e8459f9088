/** The row of tabs, which works by keyboard as the ARIA pattern for tabs has it. */

import { element } from "../badge/dom.ts";
import { say } from "../badge/words.ts";
import { type Status, statusOf } from "./diagnosis.ts";
import type { Tab } from "./tab.ts";
import type { Tabs } from "./tabs.ts";

const statusWords = (): Record<Status, string> => ({
  loading: say("Loading", "加载中"),
  ready: say("Ready for agents", "智能体可用"),
  login: say("Waiting for you", "等待你处理"),
  no_tools: say("Nothing for agents", "没有智能体可用的功能"),
  refused: say("Cannot be shown", "无法显示"),
  error: say("Not working", "出现问题"),
});

export interface Strip {
  node: HTMLElement;
  draw(): void;
  /** Gives the keyboard to the tab that is shown. */
  focus(): void;
}

/** `home` is the panel of the first tab, which lists the apps. */
export function tabStrip(tabs: Tabs, home: HTMLElement): Strip {
  const node = element("div", { role: "tablist", "aria-label": say("Open apps", "已打开的应用") });
  const buttons = new Map<Tab | undefined, HTMLButtonElement>();

  const add = (tab?: Tab) => {
    const id = tab ? `app-${tab.app.id}` : "home";
    const label = element("span", { dir: "auto" }, tab?.app.name ?? say("Apps", "应用"));
    const made = element("button", { role: "tab", id: `tab-${id}`, "aria-controls": id }, label);
    made.onclick = () => tabs.show(tab);
    if (tab) made.setAttribute("aria-keyshortcuts", "Delete");
    for (const [name, value] of Object.entries({ id, role: "tabpanel", "aria-labelledby": made.id }))
      (tab?.node ?? home).setAttribute(name, value);
    buttons.set(tab, made);
    node.append(made);
    return made;
  };

  const draw = () => {
    for (const [tab, button] of buttons) if (tab?.closed && buttons.delete(tab)) button.remove();
    for (const tab of [undefined, ...tabs.all]) {
      const button = buttons.get(tab) ?? add(tab);
      const isShown = tab === tabs.shown;
      const isNew = isShown && button.getAttribute("aria-selected") !== "true";
      button.setAttribute("aria-selected", `${isShown}`);
      button.tabIndex = isShown ? 0 : -1;
      if (tab) {
        const status = statusOf(tab.diagnosis);
        button.dataset.status = status;
        button.title = statusWords()[status];
      }
      // Not `scrollIntoView`, which would move the page around the portal too.
      if (isNew) node.scrollLeft += button.getBoundingClientRect().left - node.getBoundingClientRect().left - 90;
    }
  };

  const focus = () => {
    draw();
    buttons.get(tabs.shown)?.focus();
  };

  node.onkeydown = (event) => {
    const order = [undefined, ...tabs.all];
    const at = order.indexOf(tabs.shown);
    const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % order.length, Home: 0, End: -1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Delete" && tabs.shown) tabs.close(tabs.shown);
    else if (next !== undefined) tabs.show(order.at(next));
    else return;
    event.preventDefault();
    focus();
  };
  return { node, draw, focus };
}
