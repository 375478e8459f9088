/** Signing in from a page: a code flow with PKCE, in a pop-up that hands the code back or shows it to paste. */

import type { SignIn } from "../api.ts";
import { say } from "../badge/words.ts";
import { object } from "../wire/jsonrpc.ts";
import { base64, randomId, sha256 } from "../wire/tokens.ts";

const TIMEOUT = 30_000;
const MAX_CODE = 4096;

export interface SignInHost {
  /** The attempt is over: with a credential, or because it was cancelled. */
  over(credential?: string): void;
  changed(): void;
}

async function redeem(relay: string, code: string, verifier: string): Promise<string> {
  if (!code || code.length > MAX_CODE) {
    throw Error(say("Paste the code that the sign-in page shows.", "请粘贴登录页面显示的代码。"));
  }
  const request = { method: "POST", body: JSON.stringify({ code, verifier }), signal: AbortSignal.timeout(TIMEOUT) };
  const { credential, error } = object(
    await fetch(`${relay}/signin/token`, request)
      .then((response) => response.json())
      .catch(() => ({})),
  );
  if (typeof credential === "string") return credential;
  if (!error) throw Error(say(`Cannot reach the relay at ${relay}.`, `无法连接中继 ${relay}。`));
  throw Error(say("", "登录未成功：") + error);
}

export function beginSignIn(relay: string, host: SignInHost): SignIn {
  const [verifier, state] = [randomId() + randomId(), randomId()];
  const query = new URLSearchParams({ challenge: base64(sha256(verifier)), state, redirect: location.origin });
  const url = `${relay}/signin?${query}`;
  const popup = window.open(url, "_blank", "popup,width=480,height=680");
  const ended = new AbortController();
  const end = (credential?: string) => {
    if (ended.signal.aborted) return;
    ended.abort();
    // A window that a provider's Cross-Origin-Opener-Policy has cut off counts as closed, though it is still there.
    if (popup && !popup.closed) popup.close();
    host.over(credential);
  };
  const attempt = {
    url,
    opened: !!popup,
    problem: undefined as string | undefined,
    async finish(code: string) {
      try {
        end(await redeem(relay, code.replace(/\s/g, ""), verifier));
      } catch (problem) {
        attempt.problem = (problem as Error).message;
        host.changed();
        throw problem;
      }
    },
    cancel: () => end(),
  };
  const onMessage = ({ data, origin, source }: MessageEvent) => {
    const { pagewire, code, state: given } = object(data);
    const fromRelay = origin === new URL(relay).origin || (!!popup && source === popup);
    if (fromRelay && pagewire === "signin" && given === state && code) attempt.finish(`${code}`).catch(() => {});
  };
  addEventListener("message", onMessage, { signal: ended.signal });
  return attempt;
}
