/** Sends a filled form, and judges the answer. */

import type { Preview } from "../backend.ts";
import { copyIn, judge, type Verdict } from "../forms/answer.ts";
import { type Control, controlsOf } from "../forms/controls.ts";
import { judgeData } from "../forms/data.ts";
import { messagesOf } from "../forms/messages.ts";
import { linesOf, mainOf } from "../forms/text.ts";
import { proseOf, soundsBad, speaksOfDone, word } from "../forms/words.ts";
import { SIGN_IN } from "../webmcp/responses.ts";
import { parsed } from "../webmcp/results.ts";
import { Failure } from "../wire/failures.ts";
import { object } from "../wire/jsonrpc.ts";
import { complaintsIn, opensWithError, partlySaved, wordsOf } from "./edits.ts";
import { type Fetched, titleOf, urlOf } from "./fetched.ts";
import type { Filled } from "./form.ts";
import { buttonLabel, buttonsOf } from "./labels.ts";
import type { Caller, SendOptions, Site } from "./site.ts";

const FAULT = word("invalid|required|must|already exists", "必填|不能为空|无效|已存在");

const MOSTLY = 0.7;
const MIN_WORDS = 3;

export interface Submitted {
  verdict: Verdict;
  /** Where the form led. */
  answer: Fetched;
  /** Whether the verdict's text is the app's own message, and not just what the next page says. */
  hasMessage: boolean;
}

export const formChanged = (): Failure =>
  new Failure("tool_changed", "The form has changed since the user approved this call.", {
    advice: "Read the page again, and repeat the call if it is still right.",
  });

/** Throws a `Failure` if the user approved something else. */
export function checkSeal({ seal }: Preview, call: Caller): void {
  if (call.seal && call.seal !== seal) throw formChanged();
}

/** Where an answer in JSON tells the page's script to go. An empty address reloads the page. */
function redirectIn({ status, text, page }: Fetched, { sent, source }: Filled): URL | undefined {
  if (page || status >= 300 || judgeData(text, sent.values, false) === "refused") return;
  const entry = Object.entries(object(parsed(text))).find(([key]) => /^(redirect(_?(url|to))?|location)$/i.test(key));
  return typeof entry?.[1] === "string" ? urlOf(entry[1], source.url) : undefined;
}

const lettersOf = (text: string) => text.replace(/[^\p{L}\d]/gu, "");

/** Whether a page shows a text area's new text rather than its old one. Markup keeps that from being word for word. */
function showsEdit({ value, defaultValue }: Control, shown: Set<string>): boolean {
  const [now, old] = [new Set(wordsOf(value)), new Set(wordsOf(defaultValue))];
  const changed = [...now, ...old].filter((one) => now.has(one) !== old.has(one));
  const mostly = (words: string[]) =>
    words.filter((one) => shown.has(one) === now.has(one)).length > words.length * MOSTLY;
  return now.size >= MIN_WORDS && mostly([...now]) && mostly(changed);
}

/**
 * Whether the page that a redirect led to has no complaint, and shows the change: it is headed by a text that was sent,
 * or has an edited text, or is the form's own page with such a text added, or "Reopen" has taken the place of "Close".
 */
function showsChange({ page, redirected, status, url }: Fetched, { sent, preview, source, form }: Filled): boolean {
  if (!page || !redirected || status >= 400) return false;
  const standing = new Set(sent.standing);
  const { doubtful, errors } = messagesOf(page);
  if (![...doubtful, ...errors].every((message) => standing.has(message))) return false;
  const typed = sent.values.map(lettersOf).filter((letters) => /\p{L}{3}/u.test(letters));
  // An app may draw what was typed as Markdown, so only the letters are compared.
  const isTyped = (line: string) => lettersOf(line).length > 2 && typed.some((one) => one.includes(lettersOf(line)));
  const lines = linesOf(mainOf(page));
  const news = lines.filter((line) => !standing.has(line));
  const areas = controlsOf(form).filter(({ type }) => type === "textarea");
  const written = new Set(areas.flatMap(({ value }) => wordsOf(value)));
  const isOwn = (line: string) => !isTyped(line) && !wordsOf(line).every((one) => written.has(one));
  if (news.some((line) => isOwn(line) && soundsBad(proseOf(line, sent.values)))) return false;
  const shown = new Set(lines.flatMap(wordsOf));
  if (!copyIn(page, sent.names) && areas.some((area) => showsEdit(area, shown))) return true;
  const heading = lettersOf(titleOf(page) + (page.querySelector("h1")?.textContent ?? ""));
  if (new URL(url).pathname !== new URL(source.url).pathname) return typed.some((one) => heading.includes(one));
  const copy = copyIn(page, sent.names);
  return (
    news.some(isTyped) || (!!copy && !!preview.button && !buttonsOf(copy).map(buttonLabel).includes(preview.button))
  );
}

/** The warnings on a form that came straight back, if they find fault with a value and speak of nothing done. */
function objectionsIn(answer: Fetched, filled: Filled): string[] {
  const [{ page, redirected, status }, { sent }] = [answer, filled];
  if (!page || redirected || status >= 500 || !copyIn(page, sent.names)) return [];
  const { good, doubtful } = messagesOf(page);
  const [praise, warnings] = [good, doubtful].map((some) => some.filter((text) => !sent.standing.includes(text)));
  const prose = proseOf(`${warnings}`, sent.values);
  if (praise?.length || speaksOfDone(prose)) return [];
  return FAULT.test(prose) ? [...new Set(warnings)] : complaintsIn(answer, filled);
}

/** The message of an error in JSON, unless the error says more, as about each field. */
function messageIn(text: string): string | undefined {
  const entries = Object.entries(object(parsed(text)));
  if (entries.some(([, value]) => value && typeof value === "object")) return;
  const words = entries.filter(
    ([key, value]) => /error|message|msg|detail|reason/i.test(key) && typeof value === "string",
  );
  return words.map(([, value]) => value).join("\n");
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
  if (verdict.outcome === "unknown" && showsChange(answer, filled)) verdict.outcome = "accepted";
  if (verdict.outcome === "accepted" && !filled.reads && !praiseIn(answer).length && opensWithError(answer, filled))
    verdict.outcome = "unknown";
  const partly = verdict.outcome === "refused" ? undefined : partlySaved(answer, filled);
  if (partly) return { verdict: partly, answer, hasMessage: true };
  const said = verdict.outcome === "refused" && !answer.page ? messageIn(answer.text) : undefined;
  if (said) verdict.text = said;
  const objections = verdict.outcome === "unknown" ? objectionsIn(answer, filled) : [];
  if (objections.length)
    return { verdict: { outcome: "refused", text: objections.join("\n") }, answer, hasMessage: true };
  const praise = verdict.outcome === "accepted" && !filled.reads ? praiseIn(answer) : [];
  const isBrief = praise.length > 0 && !verdict.text.includes(SIGN_IN);
  return {
    verdict: isBrief ? { ...verdict, text: [...new Set(praise)].join("\n") } : verdict,
    answer,
    hasMessage: praise.length > 0,
  };
}
