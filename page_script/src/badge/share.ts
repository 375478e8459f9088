/** One share in the panel: what it allows, the three ways to hand it over, extend and revoke. */

import type { Access, Session, Share } from "../api.ts";
import { button, element, note, row, write } from "./dom.ts";
import { qr } from "./qr.ts";
import { setupView } from "./setup.ts";
import { clock, countdown, say, visible } from "./words.ts";

const CODE_LIFE = 300_000;
const EXTENSION = 8 * 3600;

/** Runs what a button asked for, and shows why if it fails. */
export type Attempt = (action: () => unknown) => Promise<void>;

export interface ShareCard {
  node: HTMLElement;
  draw(): void;
  showUrl(): void;
}

export const accessNames = (): Record<Access, string> => ({
  read: say("Read only", "只读"),
  ask: say("Ask before changes", "修改前询问"),
  full: say("Full access", "完全访问"),
});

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

export function shareCard(session: Session, share: Share, attempt: Attempt): ShareCard {
  const date = clock({ month: "short", day: "numeric", hour: "numeric", minute: "numeric" });
  const terms = note();
  const timer = element("span", { "aria-live": "off" });
  const shown = element("div");
  let codeEnds = 0;

  const codeView = async () => {
    const code = await share.code();
    const where = element("b", {}, share.pairUrl.replace(/#.*/, ""));
    codeEnds = Date.now() + CODE_LIFE;
    return element(
      "div",
      {},
      element("p", { class: "code" }, `${code.slice(0, 3)}-${code.slice(3)}`),
      note(say("Type it at ", "在此输入："), where, say(". It works once. ", "，仅可使用一次。"), timer),
    );
  };
  let chosen: HTMLElement | undefined;
  const choose = (way?: HTMLElement) => {
    chosen = way;
    codeEnds = 0;
    shown.replaceChildren();
    for (const other of ways) other.setAttribute("aria-expanded", `${other === way}`);
  };
  const wayButton = (label: string, view: () => Node | Promise<Node>) => {
    const way = button(label, () =>
      attempt(async () => {
        choose(way === chosen ? undefined : way);
        const node = chosen && (await view());
        if (node && way === chosen) shown.replaceChildren(node);
      }),
    );
    return way;
  };
  const ways = [
    wayButton("URL", () => setupView(share.url, location.hostname)),
    wayButton(say("QR code", "二维码"), () => qrView(share.pairUrl)),
    wayButton(say("Code", "配对码"), codeView),
  ] as const;
  choose();
  shown.setAttribute("aria-live", "polite");

  const name = visible(share.name);
  const extend = () => share.extend((share.expires - Date.now()) / 1000 + EXTENSION);
  return {
    node: element(
      "div",
      { class: "card", role: "group", "aria-label": name },
      row(
        element("h3", {}, name),
        button(say("Extend 8 h", "延长 8 小时"), () => attempt(extend), "plain"),
        button(say("Revoke", "撤销"), () => attempt(() => share.revoke()), "plain bad"),
      ),
      terms,
      element("div", { class: "ways" }, ...ways),
      shown,
    ),
    showUrl() {
      ways[0].click();
      ways[0].focus();
    },
    draw() {
      write(terms, `${accessNames()[share.access]} · ${say("until", "有效期至")} ${date(share.expires)}`);
      if (!codeEnds || chosen !== ways[2]) return;
      const used = session.questions.some((question) => question.kind === "pair" && question.share.id === share.id);
      if (used || codeEnds < Date.now()) choose();
      write(timer, countdown(codeEnds));
    },
  };
}
