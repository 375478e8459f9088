/** Sends a filled form, and judges the answer. */

import type { Preview } from "../backend.ts";
import { copyIn, judge, type Verdict } from "../forms/answer.ts";
import { judgeData } from "../forms/data.ts";
import { messagesOf } from "../forms/messages.ts";
import { parsed } from "../webmcp/results.ts";
import { Failure } from "../wire/failures.ts";
import { object } from "../wire/jsonrpc.ts";
import { type Fetched, urlOf } from "./fetched.ts";
import type { Filled } from "./form.ts";
import type { Caller, SendOptions, Site } from "./site.ts";

export interface Submitted {
  verdict: Verdict;
  /** Where the form led. */
  answer: Fetched;
  /** Whether the verdict's text is the app's own message, and not just what the next page says. */
  hasMessage: boolean;
}

/** Throws a `Failure` if the user approved something else. */
export function checkSeal({ seal }: Preview, call: Caller): void {
  if (call.seal && call.seal !== seal)
    throw new Failure("tool_changed", "The form has changed since the user approved this call.", {
      advice: "Read the page again, and repeat the call if it is still right.",
    });
}

/** Where an answer in JSON tells the page's script to go. An empty address reloads the page. */
function redirectIn({ status, text, page }: Fetched, { sent, source }: Filled): URL | undefined {
  if (page || status >= 300 || judgeData(text, sent.values, false) === "refused") return;
  const entry = Object.entries(object(parsed(text))).find(([key]) => /^(redirect(_?(url|to))?|location)$/i.test(key));
  return typeof entry?.[1] === "string" ? urlOf(entry[1], source.url) : undefined;
}

export async function submit(site: Site, filled: Filled, call: Caller, options: SendOptions = {}): Promise<Submitted> {
  const { request, sent, secrets } = filled;
  for (const secret of secrets) site.secrets.add(secret);
  const praiseIn = ({ page }: Fetched) =>
    page ? messagesOf(page).good.filter((text) => !sent.standing.includes(text)) : [];
  // A form with a password of its own may come back, and a new password leads to the sign-in.
  const isExpected = (one: Fetched) =>
    !!one.page && (!!copyIn(one.page, sent.names)?.querySelector("[type=password]") || praiseIn(one).length > 0);
  let answer = await site.send(request, call, { isExpected, ...options });
  const next = redirectIn(answer, filled);
  if (next) {
    try {
      options.checkRedirect?.(next);
      // The app's message, good or bad, waits on that page.
      answer = { ...(await site.open(next, call, { ...options, writes: false })), redirected: true };
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      const text = `The app answered with a page to go to, which could not be read. ${thrown.reason}`;
      return { verdict: { outcome: "unknown", text }, answer, hasMessage: true };
    }
  }
  const verdict = judge(answer, sent);
  const praise = verdict.outcome === "accepted" && !filled.reads ? praiseIn(answer) : [];
  const isBrief = praise.length > 0 && !answer.page?.querySelector("[type=password]");
  return {
    verdict: isBrief ? { ...verdict, text: [...new Set(praise)].join("\n") } : verdict,
    answer,
    hasMessage: praise.length > 0,
  };
}
