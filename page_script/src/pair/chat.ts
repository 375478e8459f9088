/** The way from `/pair` into the company's `pagewire chat`. */

import { element } from "../badge/dom.ts";
import { say } from "../badge/words.ts";

const PATIENCE = 10_000;

/** Undefined if the relay knows of no chat, or did not say. */
export async function chatAddress(): Promise<string | undefined> {
  try {
    return (await (await fetch("health", { signal: AbortSignal.timeout(PATIENCE) })).json()).chat;
  } catch {
    return undefined;
  }
}

/** A form and not a link, so that the token is in no address and so in no history. */
export function chatButton(address: string, token: string): HTMLElement {
  return element(
    "form",
    { class: "chat", method: "post", action: address },
    element("input", { type: "hidden", name: "token", value: token }),
    element("button", { class: "main" }, say("Chat now", "立即对话")),
    element("p", { class: "note" }, say("In this browser, with nothing to install.", "直接在浏览器中使用，无需安装。")),
  );
}
