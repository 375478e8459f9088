/** The answer to a form that the page's script took without `respondWith`, as Turbo, htmx and jQuery do. */

import { pageLeft } from "../leaving.ts";
import { rootOf } from "../webmcp/roots.ts";
import { type Answer, judge, judgePage, type Sent, unanswered, type Verdict } from "./answer.ts";
import { attribute, defaultButton, type Form, member } from "./controls.ts";
import { messagesOf } from "./messages.ts";
import { actionOf } from "./request.ts";
import { likelihood, watchRequests } from "./traffic.ts";
import { delay } from "./waiting.ts";

/** In milliseconds: for the page to draw an answer or send its next request; to send any; to stop being busy. */
const QUIET = 50;
const SILENT = 2000;
const BUSY = 20_000;

export interface ScriptedVerdict extends Verdict {
  /** The page sent nothing that could be seen. */
  silent?: boolean;
}

/** Call it before the page's handlers run. It watches until `signal` aborts. */
export async function scriptedAnswer(form: Form, sent: Sent, signal: AbortSignal): Promise<ScriptedVerdict> {
  const root = rootOf(form) as Document;
  const action = attribute(form, "action") ? actionOf(form) : undefined;
  const posts = /post/i.test(attribute(form, "method") ?? "");
  let best: { rank: number; reads: boolean; answer: Promise<Answer | undefined> } | undefined;
  let running = 0;
  watchRequests(
    member(form, "ownerDocument").defaultView as typeof window,
    (request) => {
      const rank = likelihood(request, action, sent.values, posts);
      // Of equals the last counts: it follows a check, or repeats a request whose token had lapsed.
      if (rank && rank >= (best?.rank ?? 0)) best = { rank, reads: request.reads, answer: request.read() };
      running++;
      request.ended.then(() => running--);
    },
    signal,
  );
  let gone = false;
  const left = pageLeft(signal).then(() => {
    gone = true;
  });
  const pause = () => Promise.race([delay(QUIET), left]);

  await Promise.resolve();
  for (const start = Date.now(); !best && !signal.aborted; ) {
    await pause();
    if (best || signal.aborted) break;
    if (gone) throw unanswered("The page left before it said more.");
    const waited = Date.now() - start;
    const isBusy = running || attribute(form, "aria-busy") === "true" || defaultButton(form)?.disabled;
    if (waited <= (isBusy ? BUSY : SILENT)) continue;
    const { outcome, text } = judgePage(root, sent);
    // A page may show a success that no server has heard of.
    return { outcome: outcome === "refused" ? outcome : "unknown", text, silent: true };
  }
  let last: typeof best;
  let answer: Answer | undefined;
  while (best && last !== best) {
    last = best;
    answer = await last.answer;
    await pause();
  }
  if (!answer) throw unanswered("The page's request got no answer that can be read.");
  const verdict = judge(answer, { ...sent, reads: !!last?.reads });
  if (answer.page || verdict.outcome !== "accepted") return verdict;
  // JSON has no common way to refuse, but the page knows its own server's.
  const errors = messagesOf(root).errors.filter((error) => !sent.standing.includes(error));
  return errors.length ? { outcome: "unknown", text: [...errors, verdict.text].join("\n") } : verdict;
}
