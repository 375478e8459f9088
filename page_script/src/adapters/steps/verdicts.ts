/** Decides whether the app accepted a step. */

import { judge, type Sent, sentOf, type Verdict } from "../../forms/answer.ts";
import { judgeData } from "../../forms/data.ts";
import { messagesOf } from "../../forms/messages.ts";
import { linesOf } from "../../forms/text.ts";
import { stringify } from "../../wire/exact.ts";
import { type Fetched, parsePage, urlOf } from "../fetched.ts";
import { type Caller, statusFailure } from "../site.ts";
import type { Step } from "./format.ts";
import { ownLines } from "./listing.ts";
import { jsonIn } from "./parts.ts";
import type { Scope } from "./scope.ts";
import { fillData, isRecord, own, scalarText, textsIn } from "./templates.ts";

/** What the answer to a request with no form is compared with: the page that came before it. */
function sentBy({ json, form, multipart }: Step, scope: Scope): Sent {
  const page = scope.latestPage() as Document | undefined;
  const { body } = page?.body ? page : (parsePage("<body>") as Document);
  const holder = body.appendChild(body.ownerDocument.createElement("form"));
  const sent = sentOf(holder, textsIn(fillData([json, form, multipart], scope.lookup)), false, true);
  holder.remove();
  sent.names = Object.keys(form ?? multipart ?? {});
  return sent;
}

/** An answer that holds nothing but a page to go to. The app's message, good or bad, waits there. */
async function nextPage(answer: Fetched, scope: Scope, call: Caller): Promise<Fetched | undefined> {
  const data = answer.text.length < 2000 && jsonIn(answer.text);
  if (!isRecord(data) || Object.keys(data).length > 1 || typeof data.redirect !== "string") return;
  const url = urlOf(data.redirect, data.redirect ? answer.url : (scope.last?.url ?? scope.base));
  return url && { ...(await scope.site.open(url, call)), redirected: true };
}

/** Why an answer that looks like a success may not be the answer to the write at all. */
function doubtOf({ send }: Step, { status, redirected, page, text }: Fetched, { values }: Sent): string | undefined {
  if (!send || status !== 200) return;
  if (page)
    return page.querySelector("script[src]") && !linesOf(page).length
      ? "It answered with an empty page, as a single-page app does for an address that it does not have."
      : undefined;
  const data = redirected && send === "POST" && jsonIn(text);
  const shown = new Set(textsIn(data));
  if (data && !values.some((value) => shown.has(value)) && (own(data, "ok") ?? own(data, "success")) !== true)
    return "It led to another address, where a browser may only have read.";
}

/** Of a step that is not a form. An accepted one has only the app's message as its text. */
export async function verdictOf(
  step: Step,
  writes: boolean,
  answer: Fetched,
  scope: Scope,
  call: Caller,
): Promise<Verdict> {
  if (!writes) {
    if (answer.status >= 300) {
      const { reason } = statusFailure(answer, answer.page && ownLines(answer.page, answer.url));
      return { outcome: "refused", text: reason.trim() };
    }
    // What a GET returns is a record, whatever it says. A search by POST, as in GraphQL, lists its errors.
    const isRefused = step.send === "POST" && !answer.page && judgeData(answer.text, [], true) === "refused";
    return isRefused ? { outcome: "refused", text: answer.text } : { outcome: "accepted", text: "" };
  }
  const sent = sentBy(step, scope);
  const judged = (answer.status < 300 && (await nextPage(answer, scope, call))) || answer;
  const verdict = judge(judged, sent);
  if (verdict.outcome !== "accepted") return verdict;
  const doubt = doubtOf(step, answer, sent);
  if (doubt) return { outcome: "unknown", text: doubt };
  const praise = judged.page && messagesOf(judged.page).good.filter((text) => !sent.standing.includes(text));
  return { outcome: "accepted", text: praise ? praise.join("\n") : judged.text };
}

/** The refusal that the adapter's own `errors` find in an answer. Empty if there is none. */
export function refusalIn(answer: Fetched, step: Step, scope: Scope): string {
  const readings = [...(scope.adapter.errors ?? []), ...(step.errors ?? [])];
  const found = readings.flatMap((reading) => {
    const values = scope.reader.matches(reading, { source: answer }) ?? [];
    const isCondition = "equals" in reading || reading.absent;
    if (isCondition) return values.length ? [answer.page ? judge(answer, sentBy({}, scope)).text : answer.text] : [];
    return values.filter(Boolean).map((value) => (scalarText(value) ?? stringify(value)).replace(/^\{\}$/, ""));
  });
  return [...new Set(found)].join("\n").trim();
}
