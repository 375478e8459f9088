/** The button in the page's corner, and what opens above it. */

import type { Session } from "../api.ts";
import { button, element, write } from "./dom.ts";
import { Layer } from "./layer.ts";
import { type Panel, sharePanel } from "./panel.ts";
import { type QuestionCard, questionCard } from "./question.ts";
import { BADGE, CONTROLS } from "./styles.ts";
import { say } from "./words.ts";

/** Most calls are over before anyone could see them, so "at work" lingers for this many milliseconds. */
const LINGER = 2000;

function stateOf(session: Session) {
  const { state, shares } = session;
  if (session.questions[0]) return "asking";
  if (shares.some((share) => share.waiting)) return "waiting";
  // With nothing shared, the relay's troubles are nobody's concern until they open the panel.
  if (!shares[0]) return session.ended[0] ? "ended" : "resting";
  if (state === "signed-out") return state;
  // Every page load passes through "connecting", which must not flash a label.
  if (state === "closed" || state === "reconnecting" || session.problem) return state === "closed" ? state : "away";
  if (session.held) return "held";
  if (session.paused) return "paused";
  return session.working > 0 || Date.now() - (session.activity.at(-1)?.time ?? 0) < LINGER ? "working" : "shared";
}

const labels = () => ({
  resting: say("Share with AI", "共享给 AI"),
  shared: say("Shared", "共享中"),
  working: say("Agent at work", "智能体工作中"),
  asking: say("Approval needed", "等待批准"),
  waiting: say("Keep sharing?", "继续共享吗？"),
  paused: say("Agents paused", "智能体已暂停"),
  away: say("Reconnecting", "重新连接中"),
  held: say("On hold", "共享已暂停"),
  ended: say("A share was ended", "有共享已被终止"),
  "signed-out": say("Sign in again", "请重新登录"),
  closed: say("Disconnected", "已断开"),
});

/** Shows the badge. Returns a function that removes it. */
export function showBadge(session: Session): () => void {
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
    if (panel) layer.takeFocus(panel.node);
    else if (!layer.returnFocus()) opener.focus();
  };
  const opener = button("", toggle, "badge");
  opener.setAttribute("aria-expanded", "false");
  const spoken = element("p", { class: "spoken", role: "status" });
  // After the page's own handlers, and once for a burst of changes.
  let placing = false;
  const placeSoon = () => {
    if (placing) return;
    placing = true;
    queueMicrotask(() => {
      placing = false;
      if (!signal.aborted) place();
    });
  };
  const layer = new Layer(CONTROLS + BADGE, opener, placeSoon, signal);
  const { frame } = layer;
  frame.lang = say("en", "zh");
  frame.append(opener, spoken);
  frame.onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    // Or it would close the page's own dialog.
    event.preventDefault();
    if (panel) toggle();
    else layer.returnFocus();
  };

  const place = () => {
    if (layer.place({ panel: !!panel, question: !!card, shared: !!session.shares[0] })) card?.settle();
  };

  const drawQuestion = () => {
    const [question] = session.questions;
    const changed = question !== card?.question;
    const focused = changed && card?.node.matches(":focus-within");
    if (changed) {
      card?.node.remove();
      card = question && questionCard(question, draw);
      if (card) opener.after(card.node);
    }
    place();
    if (focused && (card || !layer.returnFocus())) (card?.node ?? opener).focus();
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
    const state = stateOf(session);
    const status = labels()[state];
    if (opener.title !== `Pagewire: ${status}`) {
      opener.ariaLabel = opener.title = `Pagewire: ${status}`;
      opener.dataset.state = state;
    }
    write(opener, status);
    drawQuestion();
    const urgent = card || state === "waiting" || state === "ended" || state === "signed-out";
    write(spoken, card ? `${status}: ${card.summary}` : urgent ? status : "");
    markTitle(card && document.hidden ? `${Date.now() % 2000 < 1000 ? "🔔" : "❗"} ${status} ·` : "");
    panel?.draw(state === "resting" ? "" : status);
    clearTimeout(timer);
    // No event tells of a dialog that opens or goes in a shadow root.
    if (card || panel || session.shares[0]) timer = setTimeout(draw, 1000);
  }

  const onShown = () => {
    card?.settle();
    draw();
  };
  // A question never takes the focus, and the badge may be a whole page of tab stops away, or outside a focus trap.
  const onKey = (event: KeyboardEvent) => {
    if (!event.altKey || event.ctrlKey || event.code !== "KeyW" || !(card || session.shares[0])) return;
    event.preventDefault();
    const open = card ?? panel;
    if (open) layer.takeFocus(open.node);
    else toggle();
  };
  document.addEventListener("visibilitychange", onShown, { signal });
  addEventListener("keydown", onKey, { signal, capture: true });
  const unsubscribe = session.subscribe(draw);
  draw();
  return () => {
    unsubscribe();
    removal.abort();
    clearTimeout(timer);
    markTitle("");
  };
}
