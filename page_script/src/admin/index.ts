/** The relay's `/admin` page. */

import { button, element, note } from "../badge/dom.ts";
import { visible } from "../badge/visible.ts";
import { say } from "../badge/words.ts";
import { ask, finishSignIn, isSignedIn, nameOf, type Person, type Refused, signOut, startSignIn } from "./api.ts";
import { TURNED_AWAY } from "./feedback.ts";
import { People } from "./people.ts";
import { policyView } from "./policy.ts";

const header = document.querySelector("header") as HTMLElement;
const main = document.querySelector("main") as HTMLElement;
const logo = header.firstChild as Node;
const title = say("Administration", "管理");

function showAlone(trouble: string, ...content: Node[]): void {
  window.onhashchange = null;
  header.replaceChildren(logo);
  const alert = element("p", { class: "warn", role: "alert" }, trouble);
  main.replaceChildren(element("section", { class: "card alone" }, element("h1", {}, title), alert, ...content));
}

async function showSignIn(trouble = ""): Promise<void> {
  main.replaceChildren();
  await signOut();
  showAlone(
    trouble,
    note(say("See who shares what, end shares, and set the policy.", "查看谁共享了什么、结束共享并设置策略。")),
    button(say("Sign in with your company account", "使用公司账号登录"), startSignIn, "main"),
  );
}

function showTab(me: Person): void {
  const onPolicy = location.hash === "#policy";
  const tab = (href: string, name: string, current: boolean) =>
    element("a", { href, ...(current && { "aria-current": "page" }) }, name);
  const tabs = [tab("#people", say("People", "人员"), !onPolicy), tab("#policy", say("Policy", "策略"), onPolicy)];
  const heading = element("h1", { tabindex: -1 }, title);
  main.replaceChildren(heading, element("nav", {}, ...tabs), ...(onPolicy ? policyView() : new People(me.id).view()));
  heading.focus();
}

async function start(): Promise<void> {
  if (!isSecureContext) return showAlone(say("This page works only over https.", "此页面只能通过 https 使用。"));
  try {
    await finishSignIn();
    if (!isSignedIn()) return showSignIn();
    const me = await ask<Person>("me");
    const leave = button(say("Sign out", "退出登录"), () => showSignIn());
    header.replaceChildren(logo, note(visible(nameOf(me))), leave);
    window.onhashchange = () => showTab(me);
    showTab(me);
  } catch (error) {
    const { status, message } = error as Refused;
    if (status === 401 || status === 403 || !isSignedIn()) return showSignIn(message);
    showAlone(message, button(say("Try again", "重试"), start, "main"));
  }
}

document.documentElement.lang = say("en", "zh");
document.title = `${title} · Pagewire`;
addEventListener(TURNED_AWAY, (event) => showSignIn((event as CustomEvent<string>).detail));
start();
