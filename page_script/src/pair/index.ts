/** The relay's `/pair` page: where a QR code leads, and where a code is typed. */

import { button, element, note } from "../badge/dom.ts";
import { setupView } from "../badge/setup.ts";
import { visible } from "../badge/visible.ts";
import { accessNames, dateAndTime, say } from "../badge/words.ts";
import { recall, store } from "../storage.ts";
import { chatAddress, chatButton } from "./chat.ts";
import { type About, describe } from "./describe.ts";
import { redeem } from "./redeem.ts";

const KEPT = "pagewire:pair:1";

const main = document.querySelector("main") as HTMLElement;

function show(title: string, ...content: Node[]): void {
  const heading = element("h1", { tabindex: -1 }, title);
  main.replaceChildren(heading, ...content);
  heading.focus();
}

function showShare(token: string, about?: About, chat?: string): void {
  const url = new URL(`./${token}/mcp`, location.href).href;
  const site = about?.origin?.replace(/^https?:\/\//, "");
  const name = visible(about?.name ?? site ?? "");
  const facts = [
    [say("Site", "网站"), site && visible(site)],
    [say("Access", "权限"), about?.access && accessNames()[about.access]],
    [
      say("Until", "有效期至"),
      about && (about.expires ? dateAndTime()(about.expires * 1000) : say("Its owner ends it", "撤销为止")),
    ],
  ].flatMap(([label, value]) => (value ? [element("dt", {}, label as string), element("dd", {}, value)] : []));
  const offline = say(
    "The app is not online now. The link works once its owner opens it.",
    "该应用目前不在线。对方打开后链接即可使用。",
  );
  const unchecked = say(
    "The relay did not answer, so this link could not be checked. Reload to try again.",
    "中继没有响应，无法核实此链接。请刷新重试。",
  );
  show(
    name
      ? say(`${name} was shared with you`, `“${name}”已共享给你`)
      : about
        ? say("An app was shared with you", "有应用共享给你")
        : say("A link to a shared app", "共享应用的链接"),
    element("dl", {}, ...facts),
    element("p", { class: "warn" }, about?.online ? "" : about ? offline : unchecked),
    ...(chat ? [chatButton(chat, token)] : []),
    element(
      "a",
      { class: chat ? "other" : "main", href: `pagewire://chat?url=${encodeURIComponent(url)}` },
      say("Open in the Pagewire app", "在 Pagewire 应用中打开"),
    ),
    element("h2", {}, say("Or add it to your own agent", "或添加到你自己的智能体")),
    setupView(url, "pagewire"),
    startOver(),
  );
}

function startOver(): HTMLElement {
  const forget = () => {
    keep();
    showForm();
  };
  return button(say("Type another code", "输入其他配对码"), forget, "again");
}

/** The token leaves the address, and so the history. This tab keeps it for a reload. */
function keep(token?: string): void {
  store("sessionStorage", KEPT, token);
  history.replaceState(token ? KEPT : null, "", location.pathname);
}

let opening: string | undefined;

async function openShare(token: string): Promise<void> {
  keep(token);
  opening = token;
  show(say("Checking the link…", "正在核实链接…"));
  const [about, chat] = await Promise.all([describe(token), chatAddress()]);
  if (opening !== token) return;
  if (about !== "ended") return showShare(token, about, chat);
  show(
    say("This share has ended", "此共享已结束"),
    note(
      say(
        "It was revoked or has expired, or the link is wrong. Ask its owner for a new one.",
        "它已被撤销或已过期，也可能是链接有误。请向对方索取新的链接。",
      ),
    ),
    startOver(),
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
  opening = undefined;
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
    redeem(input.value, showCheck).then(
      (url) => openShare(url.split("/").at(-2) as string),
      (error: Error) => showForm(error.message, input.value),
    );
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
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const returned = load?.type !== "navigate";
  const kept = !fragment && returned && history.state === KEPT && recall("sessionStorage", KEPT);
  if (token || kept) return void openShare(token ?? (kept as string));
  history.replaceState(null, "", location.pathname);
  if (fragment)
    showForm(say("This link is cut short. Scan it again, or type a code.", "链接不完整。请重新扫码，或输入配对码。"));
  else showForm();
}

document.documentElement.lang = say("en", "zh");
addEventListener("hashchange", start);
start();
