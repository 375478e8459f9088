/** The policy and the relay's refusals, as people read them. */

import type { Ended, Policy, Refusal } from "../api.ts";
import { visible } from "../badge/visible.ts";
import { accessNames, say } from "../badge/words.ts";

export function duration(seconds: number): string {
  const [size, english, chinese] =
    seconds % 3600 ? [60, "minute", "分钟"] : seconds % 86400 ? [3600, "hour", "小时"] : [86400, "day", "天"];
  const count = Math.floor(seconds / size);
  return say(`${count} ${english}${count === 1 ? "" : "s"}`, `${count} ${chinese}`);
}

/** Empty if the policy sets no limit that a page has. */
export function limits({ access, life, deny, ask, pageTools, by }: Policy): string {
  const level = accessNames()[access];
  const rules = [
    access !== "full" && say(`at most “${level}”`, `最高权限为“${level}”`),
    life && say(`at most ${duration(life)}`, `最长 ${duration(life)}`),
    (deny.length || !pageTools) && say("some tools are off", "部分工具已禁用"),
    ask.length && say("some tools always ask you", "部分工具每次都会询问你"),
  ].filter(Boolean);
  const who = visible(by) || say("your company", "你的公司");
  return rules[0] ? say(`Set by ${who}: ${rules.join(", ")}.`, `由${who}规定：${rules.join("，")}。`) : "";
}

export const refusals = (): Record<Refusal, string> => ({
  none: say(
    "Sign in with your company account to let an AI agent use this page.",
    "使用公司账号登录后，即可让 AI 智能体使用此页面。",
  ),
  lapsed: say("Your sign-in has ended. Sign in again to go on sharing.", "登录已失效，请重新登录以继续共享。"),
  disabled: say(
    "Your company account is disabled, or no longer allows this sign-in.",
    "你的公司账号已停用，或不再允许此次登录。",
  ),
  blocked: say("An administrator has blocked you from sharing.", "管理员已禁止你共享。"),
});

export const heldText = (): string =>
  say(
    "The company's sign-in service is out of reach, so shares are on hold. They work again when it is back.",
    "无法连接公司的登录服务，共享已暂停。服务恢复后会自动继续。",
  );

export function endedText({ share, why }: Ended): string {
  const name = visible(share.name);
  if (why === "revoked") return say(`An administrator revoked “${name}”.`, `管理员已撤销“${name}”。`);
  if (why !== "expired") return say(`“${name}” has ended.`, `“${name}”已终止。`);
  return say(`“${name}” reached the longest time that your company allows.`, `“${name}”已达到公司允许的最长时间。`);
}
