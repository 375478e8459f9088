/** The card that asks about a call or a typed code. */

import type { Answer, Question } from "../api.ts";
import { button, element, note, row, write } from "./dom.ts";
import { countdown, say, visible } from "./words.ts";

/** A click sooner than this, in milliseconds, was aimed at whatever was there before. */
const SETTLE = 700;
/** Indentation multiplies the size of deep JSON, so longer arguments go without. */
const INDENT_UP_TO = 20_000;

export interface QuestionCard {
  question: Question;
  node: HTMLElement;
  /** What a screen reader says when the card appears. */
  summary: string;
  draw(waiting: number): void;
  /** Ignores clicks for a moment, because the card has just appeared or moved. */
  settle(): void;
}

function argumentsView(value: unknown): HTMLElement {
  // A host's 1e999 arrives as Infinity, which JSON would show as null.
  const honest = (_: string, part: unknown) => (part === Infinity || part === -Infinity ? `${part}` : part);
  const json = JSON.stringify(value, honest, JSON.stringify(value).length > INDENT_UP_TO ? 0 : 2);
  // In pieces, so that the browser lays out only those in sight.
  const pieces =
    json
      .split("\n")
      .map(visible)
      .join("\n")
      .match(/.{1,9999}/gsu) ?? [];
  return element(
    "pre",
    { tabindex: 0, role: "group", "aria-label": say("Arguments", "参数") },
    ...pieces.map((piece, i) => element("span", { class: i ? "later" : "" }, piece)),
  );
}

export function questionCard(question: Question, redraw: () => void): QuestionCard {
  const name = visible(question.share.name);
  const timer = note();
  const more = element("p", { class: "warn" });
  // A click made by a script, such as a tool that works the page, is nobody's consent.
  const answer = (label: string, given: Answer, look?: string) =>
    button(
      label,
      (event) => {
        if (event.isTrusted) question.answer(given);
        redraw();
      },
      look,
    );
  const buttons = [answer(say("Deny", "拒绝"), "deny")];
  let title: string;
  let tool = "";
  let body: HTMLElement[];
  if (question.kind === "pair") {
    const source = visible(question.source);
    title = say(`Someone typed the code for “${name}”`, `有人输入了“${name}”的配对码`);
    body = [
      element("p", { class: "code" }, question.check),
      note(
        say(
          `Confirm only if their screen shows this number. Their address is ${source}.`,
          `仅当对方屏幕显示此数字时才确认。对方地址：${source}。`,
        ),
      ),
    ];
    buttons.push(answer(say("Confirm", "确认"), "once", "main"));
  } else {
    tool = visible(question.tool);
    title = say(`“${name}” wants to run`, `“${name}”请求运行`);
    body = [element("p", { class: "tool" }, tool), argumentsView(question.arguments ?? {})];
    if (question.canAlways) buttons.push(answer(say("Always for this tool", "始终允许此工具"), "always"));
    buttons.push(answer(say("Allow once", "允许一次"), "once", "main"));
  }

  const node = element(
    "section",
    { class: "question", role: "alertdialog", "aria-label": title, tabindex: -1, "aria-keyshortcuts": "Alt+W" },
    row(element("h2", {}, title), timer),
    ...body,
    more,
    element("div", { class: "answers" }, ...buttons),
  );

  let settling: number;
  const disable = (disabled: boolean) => {
    for (const each of buttons) each.disabled = disabled;
  };
  return {
    question,
    summary: `${title} ${tool}`,
    node,
    draw(waiting) {
      write(timer, `${waiting > 1 ? `1/${waiting} · ` : ""}${countdown(question.lapses)}`);
      const box = body[1] as HTMLElement;
      if (box.scrollHeight > box.clientHeight + 2)
        write(more, say("There is more: scroll to read it all.", "还有更多内容，请滚动查看。"));
    },
    settle() {
      disable(true);
      clearTimeout(settling);
      settling = setTimeout(disable, SETTLE, false);
    },
  };
}
