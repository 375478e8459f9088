/** What agents did, newest first. */

import type { Activity, Code, Outcome, Session } from "../api.ts";
import { element, note, write } from "./dom.ts";
import { visible } from "./visible.ts";
import { clock, say } from "./words.ts";

export function activityView(session: Session): { node: HTMLElement; draw(): void } {
  const time = clock({ timeStyle: "medium" });
  const outcomes: Record<Outcome, string> = {
    running: say("running", "运行中"),
    ok: say("done", "完成"),
    error: say("failed", "失败"),
    denied: say("denied", "已拒绝"),
    cancelled: say("cancelled", "已取消"),
  };
  const refusals: Partial<Record<Code, string>> = {
    denied: outcomes.denied,
    read_only: say("denied: read only", "已拒绝：只读"),
    lapsed: say("not answered in time", "未及时回应"),
    paused: say("paused, did not run", "已暂停，未执行"),
  };
  const label = ({ outcome, fate, code }: Activity) => {
    if (fate === "unknown") return say("may have run", "可能已执行");
    // An earlier release saved no code.
    const refused = fate === "not_run" && (outcome === "error" || (outcome === "denied" && code));
    return refused ? (refusals[code as Code] ?? say("did not run", "未执行")) : outcomes[outcome];
  };
  const title = say("Activity", "活动记录");
  const list = element("ol", { tabindex: 0, "aria-label": title, "data-empty": say("Nothing yet.", "暂无记录。") });
  const node = element("details", { class: "part" }, element("summary", {}, title), list);
  let drawn = 0;
  const draw = () => {
    if (!node.open || Math.abs(Date.now() - drawn) < 500) return;
    drawn = Date.now();
    const calls = [...session.activity].reverse();
    // Rows are reused, so a selection or a screen reader keeps its place while nothing changes.
    for (const [i, call] of calls.entries()) {
      const line = list.children[i] ?? list.appendChild(element("li", {}, element("b"), element("span"), note()));
      const [name, outcome, detail] = line.children as unknown as [Element, Element, Element];
      write(name, visible((call.name || call.method).slice(0, 200)));
      write(outcome, label(call));
      write(detail, `${time(call.time)} · ${visible(call.share)}`);
      outcome.className = call.outcome;
    }
    while (list.children[calls.length]) list.lastChild?.remove();
  };
  node.ontoggle = draw;
  return { node, draw };
}
