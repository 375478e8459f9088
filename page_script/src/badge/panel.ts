/** The panel behind the button: shares, the form for a new one, and activity. */

import type { Access, Session } from "../api.ts";
import { loadChunk } from "../chunks.ts";
import type { Company } from "../company/index.ts";
import type { CompanyView } from "../company/view.ts";
import { activityView } from "./activity.ts";
import { button, element, note, row, write } from "./dom.ts";
import { type Attempt, type ShareCard, shareCard } from "./share.ts";
import { toolsView } from "./tools.ts";
import { accessNames, say } from "./words.ts";

export interface Panel {
  node: HTMLElement;
  draw(status: string): void;
}

function field(label: string, control: HTMLElement): HTMLElement {
  return element("label", {}, label, control);
}

function menu(choices: Record<string, string>, chosen: string): HTMLSelectElement {
  const options = Object.entries(choices).map(([value, label]) => new Option(label, value, false, value === chosen));
  return element("select", {}, ...options);
}

export function sharePanel(session: Session, redraw: () => void, close: () => void): Panel {
  const cards = new Map<string, ShareCard>();
  const state = note();
  const trouble = element("p", { class: "warn", role: "alert" });
  const stop = button("", ({ detail: clicks }) => {
    // A hurried double click on Stop must not resume.
    if (clicks > 1) return;
    // An agent would only make its next call, so stopping also pauses.
    session.paused = !session.paused;
    if (session.paused) session.stop();
    redraw();
  });
  const shut = button("×", close, "plain shut");
  shut.setAttribute("aria-label", say("Close", "关闭"));
  const list = element("div");
  const activity = activityView(session);
  const tools = toolsView(session);
  let failure = "";
  let linked = session.state;
  const attempt: Attempt = async (action) => {
    failure = "";
    try {
      await action();
    } catch (error) {
      failure = (error as Error).message;
    }
    redraw();
    if (failure) body.scrollTop = 0;
  };

  const name = element("input", { maxlength: 60, placeholder: say("My agent", "我的智能体") });
  const access = menu(accessNames(), "ask");
  const hours = menu(
    { 1: say("1 hour", "1 小时"), 8: say("8 hours", "8 小时"), 24: say("1 day", "1 天"), 168: say("7 days", "7 天") },
    "8",
  );
  const submit = element("button", { class: "main" }, say("Share", "共享"));
  const form = element(
    "form",
    {},
    note(
      say(
        "Get a link that lets an AI agent use this page as you. You can end it at any time.",
        "生成一个链接，让 AI 智能体以你的身份使用此页面。你可以随时终止。",
      ),
    ),
    tools.node,
    field(say("Name", "名称"), name),
    row(field(say("Access", "权限"), access), field(say("Expires in", "有效期"), hours)),
    submit,
  );
  const fresh = element("details", { class: "part" }, element("summary", {}, say("New share", "新建共享")), form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    write(submit, say("Connecting…", "连接中…"));
    await attempt(async () => {
      const share = await session.share({
        name: name.value.trim() || name.placeholder,
        access: access.value as Access,
        expiresIn: Math.round(+hours.value * 3600),
      });
      name.value = "";
      access.value = "ask";
      redraw();
      cards.get(share.id)?.showUrl();
      fresh.open = false;
    });
    submit.disabled = false;
    write(submit, say("Share", "共享"));
  };
  fresh.open = !session.shares.length;
  fresh.ontoggle = access.onchange = redraw;

  let company: CompanyView | undefined;
  let loading = false;
  const loadCompany = async () => {
    loading = true;
    company = (await loadChunk<Company>("company")).companyView(session, { access, hours, attempt });
    trouble.after(company.node);
  };
  // The relay's troubles are told when the user tries to share.
  if (session.state === "idle") session.checkSignIn().catch(() => {});

  const body = element("div", { class: "body" }, trouble, list, fresh, activity.node);
  const node = element(
    "section",
    { class: "panel", role: "dialog", "aria-label": "Pagewire", tabindex: -1 },
    row(element("div", {}, element("h2", {}, say("Share with an AI agent", "共享给 AI 智能体")), state), stop, shut),
    body,
  );
  return {
    node,
    draw(status) {
      const via = session.transport && (session.transport === "websocket" ? "WebSocket" : "HTTPS");
      write(state, ["Pagewire", status, via].filter(Boolean).join(" · "));
      // What failed for want of the relay is over once that is back.
      if (session.state === "connected" && linked !== "connected") failure = "";
      linked = session.state;
      const { person, refusal } = session;
      if (!loading && (person || refusal || session.ended[0])) void attempt(loadCompany);
      company?.draw();
      fresh.hidden = !!refusal || (!!person && !company);
      const problem = failure || (refusal ? "" : (session.problem ?? ""));
      write(trouble, problem && say("", "出现问题：") + problem);
      if (fresh.open) void tools.draw(access.value as Access);
      write(stop, session.paused ? say("Resume", "恢复") : say("Stop", "停止"));
      stop.className = session.paused ? "main" : "bad";
      stop.hidden = !session.paused && !session.shares[0];
      for (const [id, card] of cards) {
        // A page that comes back from the browser's cache has new objects for its shares.
        if (session.shares.includes(card.share)) continue;
        if (card.node.matches(":focus-within")) node.focus();
        card.node.remove();
        cards.delete(id);
        fresh.open ||= !cards.size;
      }
      for (const share of session.shares) {
        const card = cards.get(share.id) ?? shareCard(session, share, attempt);
        if (!cards.has(share.id)) list.prepend(card.node);
        cards.set(share.id, card);
        card.draw();
      }
      activity.draw();
    },
  };
}
