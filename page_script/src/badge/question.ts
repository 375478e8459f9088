/** The card that asks about a call or a typed code. */

import type { Answer, Question } from "../api.ts";
import { unlistedValues } from "../webmcp/forms.ts";
import { argumentsView, previewView } from "./arguments.ts";
import { button, consent, element, note, row, write } from "./dom.ts";
import { visible } from "./visible.ts";
import { asTitle, countdown, say } from "./words.ts";

/** A click sooner than this, in milliseconds, was aimed at whatever was there before. */
const SETTLE = 700;
/** Descriptions are written for models, and a long one would push the arguments out of sight. */
const BRIEF = 200;

export interface QuestionCard {
  question: Question;
  node: HTMLElement;
  /** What a screen reader says when the card appears. */
  summary: string;
  draw(waiting: number): void;
  /** Ignores clicks for a moment, because the card has just appeared or moved. */
  settle(): void;
}

function descriptionView(description: string): HTMLElement {
  const text = visible(description.replace(/\s+/g, " ").trim());
  if (text.length <= BRIEF) return element("p", { dir: "auto" }, text);
  const cut = text.lastIndexOf(" ", BRIEF) + 1 || BRIEF;
  const summary = element("summary", {}, text.slice(0, cut));
  return element("details", { class: "long", dir: "auto" }, summary, text.slice(cut));
}

export function questionCard(question: Question, redraw: () => void): QuestionCard {
  const name = visible(question.share.name);
  const timer = note();
  const more = element("p", { class: "warn" });
  const answer = (label: string, given: Answer, look?: string) =>
    button(
      label,
      consent(() => {
        question.answer(given);
        redraw();
      }),
      look,
    );
  const buttons = [answer(say("Deny", "拒绝"), "deny")];
  const always = answer(say("Always for this tool", "始终允许此工具"), "always");
  const body = element("div", { class: "body", tabindex: 0, role: "group", "aria-label": say("Details", "详情") });
  let title: string;
  let summary: string;
  if (question.kind === "pair") {
    const source = visible(question.source);
    summary = title = say(`Someone typed the code for “${name}”`, `有人输入了“${name}”的配对码`);
    body.append(
      element("p", { class: "code" }, question.check),
      note(
        say(
          `Confirm only if their screen shows this number. Their address is ${source}.`,
          `仅当对方屏幕显示此数字时才确认。对方地址：${source}。`,
        ),
      ),
    );
    buttons.push(answer(say("Confirm", "确认"), "once", "main"));
  } else {
    const tool = visible(question.tool);
    const asks = say(`“${name}” wants to run `, `“${name}”请求运行 `);
    const given = visible(question.title ?? "").trim();
    const place = question.app ? visible(question.app) : "";
    // The app has a line of its own, so its id is left out.
    title = given || visible(asTitle(place ? question.tool.replace(/^.*?__(?=.)/, "") : question.tool));
    summary = asks + (given || tool) + (place && say(` in ${place}`, `（${place}）`));
    if (place) {
      const user = question.user ? visible(question.user) : "";
      const as = user && say(`, as ${user}`, `，身份：${user}`);
      body.append(element("p", {}, say("In ", "应用："), element("b", { dir: "auto" }, place), as));
    }
    const { description, preview } = question;
    // A preview says what the call does, and the description would push it out of sight.
    if (!preview && description && description !== title && description !== tool)
      body.append(descriptionView(description));
    const values = question.arguments ?? {};
    body.append(
      note(asks, element("code", {}, tool)),
      preview
        ? previewView(preview)
        : argumentsView(values, question.schema, question.unlisted ?? unlistedValues(tool, values)),
    );
    if (body.querySelector("mark")) {
      body.append(note(say("What is marked is a hidden or look-alike character.", "高亮处表示不可见或易混淆的字符。")));
    }
    if (question.canAlways) buttons.push(always);
    buttons.push(answer(say("Allow once", "允许一次"), "once", "main"));
  }

  const answers = element("div", { class: "answers" }, ...buttons);
  // The keyboard stays where the user was typing.
  answers.onmousedown = (event) => event.preventDefault();
  const node = element(
    "section",
    { class: "question", role: "alertdialog", "aria-label": title, tabindex: -1, "aria-keyshortcuts": "Alt+W" },
    row(element("h2", { dir: "auto" }, title), timer),
    body,
    more,
    answers,
  );

  let settling: number;
  const disable = (disabled: boolean) => {
    for (const each of buttons) each.disabled = disabled;
  };
  return {
    question,
    summary,
    node,
    draw(waiting) {
      // A new policy may take it away. The other buttons keep their places.
      if (question.kind === "call" && !question.canAlways) always.style.visibility = "hidden";
      write(timer, `${waiting > 1 ? `1/${waiting} · ` : ""}${countdown(question.lapses)}`);
      if (body.scrollHeight > body.clientHeight + 2)
        write(more, say("There is more: scroll to read it all.", "还有更多内容，请滚动查看。"));
    },
    settle() {
      disable(true);
      clearTimeout(settling);
      settling = setTimeout(disable, SETTLE, false);
    },
  };
}
