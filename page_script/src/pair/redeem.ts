/** Trades a six-character code for an MCP URL. */

import { say } from "../badge/words.ts";
import { lines } from "./lines.ts";

interface News {
  check?: string;
  url?: string;
  error?: string;
  why?: string;
}

/** The relay speaks English. */
const CHINESE: Record<string, string> = {
  code: "配对码有误、已使用或已过期。请核对，或索取新的配对码。",
  guesses: "输错的次数过多，请几分钟后再试。",
  denied: "对方拒绝了，或未及时确认。请索取新的配对码。",
  away: "对方的应用不在线。请让对方打开应用，再索取新的配对码。",
};

/** `onCheck` gets the number to show while the app's user confirms. Rejects in words for the person who typed. */
export async function redeem(code: string, onCheck: (check: string) => void): Promise<string> {
  let failure = new Error(say("The relay did not answer. Check your connection.", "中继没有响应，请检查网络。"));
  try {
    const response = await fetch("pair", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ code }),
    });
    for await (const { check, url, error, why = "" } of lines<News>(response)) {
      if (url) return url;
      if (error) failure = new Error(say(error, CHINESE[why] ?? error));
      if (check) {
        failure = new Error(say("The connection broke. Ask for a new code.", "连接已中断，请索取新的配对码。"));
        onCheck(check);
      }
    }
  } catch {
    // A lost network and a proxy's error page both mean what `failure` already says.
  }
  throw failure;
}
