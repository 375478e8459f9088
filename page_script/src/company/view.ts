/** The part of the badge's panel for a company: who is signed in, how to sign in, and what the policy allows. */

import type { Policy, Session } from "../api.ts";
import { button, consent, element, note, row, write } from "../badge/dom.ts";
import { visible } from "../badge/visible.ts";
import { accessNames, say } from "../badge/words.ts";
import { LEVELS, lower } from "../wire/policy.ts";
import { duration, endedText, heldText, limits, refusals } from "./words.ts";

/** What the view needs of the panel. */
export interface PanelParts {
  access: HTMLSelectElement;
  /** Its values are hours. */
  hours: HTMLSelectElement;
  /** Runs what a button asked for, and shows why if it fails. */
  attempt(action: () => unknown): Promise<void>;
}

export interface CompanyView {
  node: HTMLElement;
  draw(): void;
}

const answers = (...buttons: HTMLElement[]) => element("div", { class: "answers" }, ...buttons);

/** While a sign-in is under way. A page cannot tell a closed pop-up from one that was cut off, so it offers both ways. */
function waitingView(session: Session, { attempt }: PanelParts): CompanyView {
  const advice = element("p", { role: "status" });
  const label = say("Open the sign-in page", "打开登录页面");
  const link = element("a", { target: "_blank", rel: "opener", class: "plain" }, label);
  link.style.padding = "0";
  const code = element("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const problem = element("p", { class: "warn", role: "alert" });
  const submit = element("button", { class: "main" }, say("Continue", "继续"));
  const cancel = button(say("Cancel", "取消"), () => attempt(() => session.signingIn?.cancel()));
  cancel.type = "button";
  const field = element(
    "label",
    {},
    say("If that page shows a code, paste it here", "如果该页面显示代码，请粘贴到此处"),
    code,
  );
  const node = element(
    "form",
    {},
    advice,
    element("p", {}, link),
    element("p", {}, field),
    problem,
    answers(cancel, submit),
  );
  node.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await attempt(() => session.signingIn?.finish(code.value).catch(() => {}));
    submit.disabled = false;
  };
  return {
    node,
    draw() {
      const { signingIn } = session;
      node.hidden = !signingIn;
      if (!signingIn) return;
      if (link.getAttribute("href") !== signingIn.url) code.value = "";
      link.href = signingIn.url;
      const opened = say("Sign in with the window that opened.", "请在打开的窗口中完成登录。");
      write(
        advice,
        signingIn.opened ? opened : say("The browser blocked the sign-in window.", "浏览器拦截了登录窗口。"),
      );
      write(problem, signingIn.problem ?? "");
    },
  };
}

/** Leaves in the form's menus only what the policy allows, and keeps the user's choice where it can. */
function fitMenus({ access, hours }: PanelParts): (policy: Policy) => void {
  const lives = [...hours.options].map(({ value }) => +value * 3600);
  let fitted: Policy | undefined;
  return (policy) => {
    const [level, chosen] = [lower(policy, (access.value || "ask") as Policy["access"]), +hours.value * 3600];
    if (policy !== fitted) {
      fitted = policy;
      const fit = (seconds: number) => Math.min(seconds, policy.life ?? seconds);
      const levels = LEVELS.filter((each) => lower(policy, each) === each);
      access.replaceChildren(...levels.map((each) => new Option(accessNames()[each], each)));
      hours.replaceChildren(
        ...[...new Set(lives.map(fit))].map((life) => new Option(duration(life), `${life / 3600}`)),
      );
      hours.value = `${fit(Math.round(chosen)) / 3600}`;
      hours.value ||= hours.options[0]?.value ?? "";
    }
    if (access.value !== level) access.value = level;
  };
}

export function companyView(session: Session, parts: PanelParts): CompanyView {
  const { attempt } = parts;
  const fit = fitMenus(parts);
  const waiting = waitingView(session, parts);
  const why = element("p", { role: "status" });
  const signIn = button(
    "",
    consent(() => attempt(session.signIn)),
    "main",
  );
  const signOut = () => attempt(session.signOut);
  const retry = button(say("Try again", "重试"), () => attempt(session.checkSignIn));
  const leave = button(say("Sign out", "退出登录"), signOut);
  const refused = element("div", {}, why, answers(signIn, retry, leave));
  const name = element("b", { dir: "auto" });
  const rules = note();
  const who = row(note(say("Signed in as ", "已登录："), name), button(say("Sign out", "退出登录"), signOut, "plain"));
  const held = element("p", { class: "warn", role: "status" });
  const signedIn = element("div", {}, who, rules, held);
  const notices = element("div", { role: "status" });
  const seen = button(say("OK", "知道了"), () => attempt(() => (session.ended = [])));
  const ended = element("div", { class: "held" }, notices, answers(seen));
  const entry = element("div", { class: "part account" }, refused, waiting.node, signedIn);
  let told: Session["ended"] | undefined;
  return {
    node: element("div", {}, entry, ended),
    draw() {
      const { person, policy, refusal, signingIn } = session;
      waiting.draw();
      entry.hidden = !person && !refusal && !signingIn;
      refused.hidden = !refusal || !!signingIn;
      write(why, refusal ? refusals()[refusal] : "");
      write(signIn, refusal === "none" ? say("Sign in", "登录") : say("Sign in again", "重新登录"));
      signIn.hidden = refusal === "blocked";
      retry.hidden = leave.hidden = !signIn.hidden;
      signedIn.hidden = !person;
      write(name, person ? visible(person.name || person.email || person.id) : "");
      write(rules, limits(policy));
      write(held, session.held ? heldText() : "");
      held.hidden = !session.held;
      fit(policy);
      ended.hidden = !session.ended[0];
      if (told !== session.ended)
        notices.replaceChildren(...session.ended.map((each) => element("p", {}, endedText(each))));
      told = session.ended;
    },
  };
}
