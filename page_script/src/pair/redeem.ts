/** Trades a six-character code for an MCP URL. */

import { say } from "../badge/words.ts";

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

async function* lines(response: Response): AsyncGenerator<News> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let done = false; reader && !done; ) {
    const piece = await reader.read();
    done = piece.done;
    const whole = (rest + (piece.value ?? "\n")).split("\n");
    rest = whole.pop() ?? "";
    for (const line of whole) if (line.trim()) yield JSON.parse(line);
  }
}

/** `onCheck` gets the number to show while the app's user confirms. Rejects in words for the person who typed. */
export async function redeem(code: string, onCheck: (check: string) => void): Promise<string> {
  let failure = new Error(say("The relay did not answer. Check your connection.", "中继没有响应，请检查网络。"));
  try {
    const response = await fetch("pair", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ code }),
    });
    for await (const { check, url, error, why = "" } of lines(response)) {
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
