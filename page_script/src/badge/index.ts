/** The button in the page's corner, and what opens above it. */

import type { Session } from "../api.ts";
import { button, element, write } from "./dom.ts";
import { type Panel, sharePanel } from "./panel.ts";
import { type QuestionCard, questionCard } from "./question.ts";
import { BADGE, CONTROLS } from "./styles.ts";
import { say } from "./words.ts";

/** Most calls are over before anyone could see them, so "at work" lingers for this many milliseconds. */
const LINGER = 2000;

/** Shows the badge. Returns a function that removes it. */
export function showBadge(session: Session): () => void {
  const host = document.createElement("pagewire-badge");
  const root = host.attachShadow({ mode: "open" });
  // A strict CSP allows a constructed sheet, and no style element.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(CONTROLS + BADGE);
  root.adoptedStyleSheets = [sheet];

  let panel: Panel | undefined;
  let card: QuestionCard | undefined;
  let timer: number;
  let marked = "";
  const removal = new AbortController();
  const { signal } = removal;

  const toggle = () => {
    const closing = panel;
    closing?.node.remove();
    panel = closing ? undefined : sharePanel(session, draw, toggle);
    if (panel) opener.after(panel.node);
    opener.setAttribute("aria-expanded", `${!closing}`);
    card?.settle();
    draw();
    (panel?.node ?? opener).focus();
  };
  const opener = button("", toggle, "badge");
  opener.setAttribute("aria-expanded", "false");
  const spoken = element("p", { class: "spoken", role: "status" });
  const frame = element("div", { class: "frame", popover: "manual", lang: say("en", "zh") }, opener, spoken);
  root.append(frame);
  // Typing here must not set off the page's shortcuts.
  frame.onkeydown =
    frame.onkeyup =
    frame.onkeypress =
      (event) => {
        event.stopPropagation();
        if (panel && event.type === "keydown" && event.key === "Escape" && !event.isComposing) toggle();
      };

  /** Outside the body, which pages replace; but a modal dialog makes all that is outside it dead to clicks. */
  const place = () => {
    const modal = session.questions[0] && [...document.querySelectorAll("dialog:modal")].pop();
    const parent = modal ?? document.documentElement;
    if (host.parentNode === parent) return;
    parent.append(host);
    frame.showPopover?.();
    card?.settle();
  };

  const drawQuestion = () => {
    const [question] = session.questions;
    const changed = question !== card?.question;
    if (changed) {
      const focused = card?.node.matches(":focus-within");
      card?.node.remove();
      card = question && questionCard(question, draw);
      if (card) opener.after(card.node);
      if (focused) (card?.node ?? opener).focus();
    }
    card?.draw(session.questions.length);
    // After drawing, which for huge arguments can take longer than the pause itself.
    if (changed) card?.settle();
  };

  /** The title is all that shows of a hidden tab. */
  const markTitle = (mark: string) => {
    if (!marked && !mark) return;
    const title = document.title.replace(marked, "").trim();
    marked = mark;
    document.title = `${mark} ${title}`;
  };

  function draw() {
    // A share that was still being made draws again when it fails.
    if (signal.aborted) return;
    place();
    drawQuestion();
    const busy = session.working > 0 || Date.now() - (session.activity.at(-1)?.time ?? 0) < LINGER;
    const online = session.paused ? "paused" : busy ? "working" : "connected";
    const state = card ? "asking" : session.state === "connected" ? online : session.state;
    const status = {
      idle: "",
      asking: say("Approval needed", "等待批准"),
      paused: say("Agents paused", "智能体已暂停"),
      working: say("Agent at work", "智能体工作中"),
      connected: session.shares[0] ? say("Connected, shared", "已连接，共享中") : say("Connected", "已连接"),
      connecting: say("Connecting", "连接中"),
      reconnecting: say("Reconnecting", "重新连接中"),
      closed: say("Disconnected", "已断开"),
    }[state];
    if (opener.title !== `Pagewire: ${status}`) {
      opener.ariaLabel = opener.title = `Pagewire: ${status}`;
      opener.dataset.state = state;
    }
    // Every page load passes through "connecting", which must not flash a label.
    const calm = state === "connected" || (state === "connecting" && !session.problem);
    write(opener, calm ? (session.shares[0] ? say("Shared", "共享中") : "") : status);
    write(spoken, card ? `${status}: ${card.summary}` : "");
    markTitle(card && document.hidden ? `${Date.now() % 2000 < 1000 ? "🔔" : "❗"} ${status} ·` : "");
    panel?.draw(status);
    clearTimeout(timer);
    if (busy || card || panel) timer = setTimeout(draw, 1000);
  }

  const onShown = () => {
    card?.settle();
    draw();
  };
  // A question never takes the focus, and may be a whole page of tab stops away.
  const onKey = (event: KeyboardEvent) => {
    if (!card || !event.altKey || event.ctrlKey || event.code !== "KeyW") return;
    event.preventDefault();
    card.node.focus();
  };
  document.addEventListener("visibilitychange", onShown, { signal });
  document.addEventListener("keydown", onKey, { signal, capture: true });
  const unsubscribe = session.subscribe(draw);
  draw();
  return () => {
    unsubscribe();
    removal.abort();
    clearTimeout(timer);
    markTitle("");
    host.remove();
  };
}
