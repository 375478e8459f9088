/** The relay's `/pair` page: where a QR code leads, and where a code is typed. */

import { element, note } from "../badge/dom.ts";
import { setupView } from "../badge/setup.ts";
import { say } from "../badge/words.ts";
import { redeem } from "./redeem.ts";

const main = document.querySelector("main") as HTMLElement;

function show(title: string, ...content: Node[]): void {
  const heading = element("h1", { tabindex: -1 }, title);
  main.replaceChildren(heading, ...content);
  heading.focus();
}

function showShare(url: string): void {
  show(
    say("An app was shared with you", "有应用共享给你"),
    note(say("Your agent can use it for as long as its owner allows.", "在对方允许的期间内，你的智能体可以使用它。")),
    element(
      "a",
      { class: "main", href: `pagewire://chat?url=${encodeURIComponent(url)}` },
      say("Open in the Pagewire app", "在 Pagewire 应用中打开"),
    ),
    element("h2", {}, say("Or add it to your own agent", "或添加到你自己的智能体")),
    setupView(url, "pagewire"),
  );
}

function showCheck(check: string): void {
  show(
    say("Waiting for confirmation", "等待对方确认"),
    element("p", { class: "code", role: "status" }, check),
    note(
      say(
        "The app now shows this number too. Ask its user to compare the two, and confirm there.",
        "应用上也会显示此数字。请对方核对一致后，在应用上确认。",
      ),
    ),
  );
}

function showForm(trouble = "", typed = ""): void {
  const input = element("input", {
    class: "code",
    value: typed,
    placeholder: "ABC-123",
    required: "",
    autocomplete: "off",
    autocapitalize: "characters",
    autocorrect: "off",
    spellcheck: "false",
    enterkeyhint: "go",
    "aria-label": say("Code", "配对码"),
    "aria-describedby": "trouble",
  });
  const submit = element("button", { class: "main" }, say("Continue", "继续"));
  const warning = element("p", { id: "trouble", class: "warn", role: "alert" }, trouble);
  const form = element("form", {}, input, warning, submit);
  form.onsubmit = (event) => {
    event.preventDefault();
    submit.disabled = true;
    redeem(input.value, showCheck).then(showShare, (error: Error) => showForm(error.message, input.value));
  };
  show(
    say("Type the code", "输入配对码"),
    note(say("The app that is being shared shows six characters.", "请输入要共享的应用上显示的 6 位配对码。")),
    form,
  );
  input.focus();
  input.select();
}

function start(): void {
  const fragment = location.hash.slice(1);
  // Messengers append their own parameters to links, and take in the punctuation after them.
  const token = /^[\w-]{44}(?![\w-])/.exec(fragment)?.[0];
  if (token) showShare(new URL(`./${token}/mcp`, location.href).href);
  else if (fragment)
    showForm(say("This link is cut short. Scan it again, or type a code.", "链接不完整。请重新扫码，或输入配对码。"));
  else showForm();
}

document.documentElement.lang = say("en", "zh");
addEventListener("hashchange", start);
start();
