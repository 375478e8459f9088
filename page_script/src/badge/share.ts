/** One share in the panel: what it allows, the three ways to hand it over, extend and revoke. */

import type { Doubt, Session, Share } from "../api.ts";
import { button, consent, element, note, row, write } from "./dom.ts";
import { qr } from "./qr.ts";
import { setupView } from "./setup.ts";
import { visible } from "./visible.ts";
import { accessNames, countdown, dateAndTime, say } from "./words.ts";

const CODE_LIFE = 300_000;
const EXTENSION = 8 * 3600;

/** Runs what a button asked for, and shows why if it fails. */
export type Attempt = (action: () => unknown) => Promise<void>;

export interface ShareCard {
  share: Share;
  node: HTMLElement;
  draw(): void;
  showUrl(): void;
}

function qrView(address: string): HTMLElement {
  const grid = qr(address);
  // Scanners need a light margin of four modules.
  const size = grid.length + 8;
  const canvas = element("canvas", { width: size, height: size, role: "img", "aria-label": say("QR code", "二维码") });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, size, size);
  pen.fillStyle = "#000";
  for (const [y, line] of grid.entries()) for (const [x, dark] of line.entries()) pen.fillRect(x + 4, y + 4, dark, 1);
  const advice = /\/\/(127\.|localhost\b|\[::1])/.test(address)
    ? say("This relay is local, so a phone cannot reach it.", "中继只在本机运行，手机无法访问。")
    : say("Scan with a phone. Keep it secret, like a password.", "用手机扫码。请像密码一样保密。");
  return element("div", {}, canvas, note(advice));
}

const doubts = (name: string): Record<Doubt, string> => ({
  login: name
    ? say(`The login changed. ${name} is signed in now.`, `登录身份已变化，当前登录者是 ${name}。`)
    : say(
        "Someone may have signed in or out. If you continue, the agent acts as whoever is signed in now.",
        "可能有人登录或退出了。如果继续，智能体将以当前登录者的身份操作。",
      ),
  reopened: say("This tab was closed, so the agent is on hold.", "此标签页曾被关闭，智能体已暂停。"),
  storage: say(
    "This site's data was erased, so the agent is on hold. Continue only if you did not end this share.",
    "此网站的数据已被清除，智能体已暂停。仅当你未终止过此共享时才继续。",
  ),
});

export function shareCard(session: Session, share: Share, attempt: Attempt): ShareCard {
  const date = dateAndTime();
  const terms = note();
  const timer = element("span", { "aria-live": "off" });
  const shown = element("div");
  let codeEnds = 0;
  /** The code was taken down with the link, since a relay that restarts may forget it. */
  let codeLost = false;

  const codeView = async () => {
    const asked = Date.now();
    const code = await share.code();
    const where = element("b", {}, share.pairUrl.replace(/#.*/, ""));
    codeEnds = asked + CODE_LIFE;
    return element(
      "div",
      {},
      element("p", { class: "code" }, `${code.slice(0, 3)}-${code.slice(3)}`),
      note(
        say("Type it at ", "在此输入："),
        where,
        say(" within ", "，剩余 "),
        timer,
        say(". It works once.", "，仅可使用一次。"),
      ),
    );
  };
  const views = new Map<HTMLElement, () => Node | Promise<Node>>();
  let chosen: HTMLElement | undefined;
  let turn = 0;
  const choose = (way?: HTMLElement) => {
    chosen = way;
    codeEnds = 0;
    codeLost = false;
    turn++;
    shown.replaceChildren();
    for (const other of views.keys()) other.setAttribute("aria-expanded", `${other === way}`);
  };
  const show = (way?: HTMLElement) =>
    attempt(async () => {
      choose(way);
      const mine = turn;
      try {
        const node = way && (await views.get(way)?.());
        if (node && mine === turn) shown.replaceChildren(node);
      } catch (problem) {
        if (mine !== turn) return;
        choose();
        throw problem;
      }
    });
  const wayButton = (label: string, view: () => Node | Promise<Node>) => {
    const way = button(label, () => show(way === chosen ? undefined : way));
    views.set(way, view);
    return way;
  };
  const url = wayButton("URL", () => setupView(share.url, location.hostname));
  const picture = wayButton(say("QR code", "二维码"), () => qrView(share.pairUrl));
  const code = wayButton(say("Code", "配对码"), codeView);
  choose();
  shown.setAttribute("aria-live", "polite");

  const drawCode = () => {
    const online = session.state === "connected";
    if (codeLost && online) void show(code);
    if (!codeEnds || chosen !== code) return;
    if (session.questions.some((question) => question.kind === "pair" && question.share.id === share.id)) choose();
    else if (codeEnds < Date.now()) {
      choose();
      shown.append(note(say("The code has expired. Press Code for a new one.", "配对码已过期，请重新获取。")));
    } else if (!online) {
      choose(code);
      codeLost = true;
      shown.append(note(say("A new code will show once the connection is back.", "连接恢复后将显示新的配对码。")));
    } else write(timer, countdown(codeEnds));
  };

  const name = visible(share.name);
  // A second short of the limit, which the clock would otherwise pass on the way.
  const room = () => Math.min(EXTENSION, (share.latest - share.expires) / 1000 - 1);
  const extend = button("", () => attempt(() => share.extend((share.expires - Date.now()) / 1000 + room())), "plain");
  const doubt = element("p");
  const goOn = consent(() => attempt(share.confirm));
  const revoke = () => attempt(share.revoke);
  const resume = button("", goOn, "main");
  const answers = [resume, button(say("End this share", "终止此共享"), revoke)];
  const held = element("div", { class: "held" }, doubt, element("div", { class: "answers" }, ...answers));
  const handOver = element("div", {}, element("div", { class: "ways" }, url, picture, code), shown);
  return {
    share,
    node: element(
      "div",
      { class: "part", role: "group", "aria-label": name },
      row(element("h3", {}, name), extend, button(say("Revoke", "撤销"), revoke, "plain bad")),
      terms,
      held,
      handOver,
    ),
    showUrl() {
      void show(url);
      url.focus();
    },
    draw() {
      write(terms, `${accessNames()[share.access]} · ${say("until", "有效期至")} ${date(share.expires)}`);
      write(extend, room() < EXTENSION ? say("Extend", "延长") : say("Extend 8 h", "延长 8 小时"));
      extend.hidden = room() < 60;
      const user = visible(session.account ?? "");
      write(doubt, share.waiting ? doubts(user)[share.waiting] : "");
      write(resume, user ? say(`Continue as ${user}`, `以 ${user} 的身份继续`) : say("Continue", "继续"));
      held.hidden = !share.waiting;
      handOver.hidden = !held.hidden;
      drawCode();
    },
  };
}
