/** What the portal tells its user about the page that is shown. */

import { visible } from "../badge/visible.ts";
import { say } from "../badge/words.ts";
import { isThirdParty } from "./diagnosis.ts";
import type { Tab } from "./tab.ts";

export interface Notice {
  text: string;
  /** The one thing that the user can do about it. */
  action?: "confirm" | "reload" | "outside";
}

/** Undefined if there is nothing to say. */
export function noticeOf({ app, page, diagnosis: { cause } }: Tab): Notice | undefined {
  const { name } = app;
  const user = visible((page?.signedIn ?? "").slice(0, 80));
  const notice = (english: string, chinese: string, action?: Notice["action"]) => ({
    text: say(english, chinese),
    action,
  });
  switch (cause) {
    case "loading":
    case "ready":
      return;
    case "login_changed":
      return user
        ? notice(
            `${name} is now signed in as ${user}. Let agents go on as ${user}?`,
            `“${name}”现以 ${user} 登录。让智能体以此身份继续吗？`,
            "confirm",
          )
        : notice(
            `Someone may have signed in to ${name}. Let agents go on as them?`,
            `可能有人重新登录了“${name}”。让智能体以此身份继续吗？`,
            "confirm",
          );
    case "needs_login":
    case "elsewhere":
      return isThirdParty(app) || cause === "elsewhere"
        ? notice(
            `Sign in to ${name}. If that does not work here, use a new tab and then reload.`,
            `请登录“${name}”。若在此无法登录，请在新标签页登录后重新加载。`,
            "outside",
          )
        : notice(`Sign in to ${name}, so that agents can use it.`, `请登录“${name}”，智能体才能使用它。`);
    case "went_on":
      return notice(
        `Agents cannot use this page. If ${name} asks you to sign in, do so here or in a new tab.`,
        `智能体无法使用此页面。若“${name}”要求登录，请在此处或新标签页登录。`,
        "outside",
      );
    case "outdated":
    case "undeclared":
      return notice(`The login of ${name} may have changed.`, `“${name}”的登录状态可能已改变。`, "reload");
    case "left_app":
    case "unlisted_page":
      return notice(
        `This page is not part of ${name}, so agents cannot use it here.`,
        `此页面不属于“${name}”，智能体无法在此使用。`,
        "reload",
      );
    case "refuses_frames":
    case "blocked":
      return notice(`${name} cannot be shown inside this portal.`, `“${name}”无法在此门户中显示。`, "outside");
    case "not_joined":
      return notice(
        "Agents cannot use this page. If it asks you to sign in, do so. If it is empty, the site cannot be shown inside this portal.",
        "智能体无法使用此页面。若页面要求登录，请先登录。若页面空白，说明该网站无法在此门户中显示。",
        "outside",
      );
    case "http_error":
    case "unreachable":
    case "timed_out":
    case "silent":
      return notice(`${name} is not answering.`, `“${name}”没有响应。`, "reload");
    default:
      return notice("This page has nothing that agents can use.", "此页面没有智能体可用的功能。");
  }
}
