/** What an agent could do on this page, and what the chosen access level makes of each tool. */

import type { Access, Session, ToolSummary } from "../api.ts";
import { element, note, write } from "./dom.ts";
import { visible } from "./visible.ts";
import { say } from "./words.ts";

function toolView({ name, title, description = "", readOnly, alwaysAsks }: ToolSummary, access: Access): HTMLElement {
  const writing = {
    read: say("not shared", "不共享"),
    ask: say("asks you first", "先询问你"),
    full: say("runs unasked", "直接执行"),
  };
  const level = alwaysAsks && (readOnly || access === "full") ? "ask" : readOnly ? "" : access;
  return element(
    "div",
    { class: `tool ${level}` },
    element("b", { dir: "auto" }, visible(title || name)),
    element("small", {}, level ? writing[level] : say("only reads", "仅读取")),
    element("p", { class: "note", dir: "auto" }, visible(description.replace(/\s+/g, " "))),
  );
}

export function toolsView(session: Session): { node: HTMLElement; draw(access: Access): Promise<void> } {
  const heading = say("What the agent can do here", "智能体在此能做什么");
  const title = element("h3", {}, heading);
  const list = element("div");
  const more = element("small");
  let drawn = "";
  let asking = false;
  let wanted: Access;
  return {
    node: element("div", { class: "tools", role: "group", "aria-label": heading }, title, list, more),
    async draw(access) {
      wanted = access;
      if (asking) return;
      asking = true;
      const tools = await session.tools().catch(() => undefined);
      asking = false;
      const state = JSON.stringify([tools, wanted]);
      if (state !== drawn) {
        drawn = state;
        // What can change something matters most.
        const sorted = [...(tools ?? [])].sort((a, b) => +a.readOnly - +b.readOnly);
        const none = tools
          ? say("This page offers no tools at the moment.", "此页面目前没有提供工具。")
          : say("The page could not list its tools.", "页面无法列出它的工具。");
        write(title, sorted[0] ? `${heading} (${sorted.length})` : heading);
        list.replaceChildren(...sorted.map((tool) => toolView(tool, wanted)), sorted[0] ? "" : note(none));
      }
      // Each time, since the list is hidden before a sign-in and has less room after it.
      const isLong = list.scrollHeight > list.clientHeight;
      if (isLong) list.tabIndex = 0;
      // A phone shows no scroll bar.
      write(more, isLong ? say("Scroll the list to see them all.", "滚动列表可查看全部。") : "");
    },
  };
}
