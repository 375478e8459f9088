/** Judges what a server answered to a form: many say 200 to a refusal, and tell it only in their markup. */

import { asksToSignIn, SIGN_IN, textOf } from "../webmcp/responses.ts";
import { rootOf } from "../webmcp/roots.ts";
import { Failure } from "../wire/failures.ts";
import { type Json, toolError } from "../wire/jsonrpc.ts";
import { attribute, controlsOf, type Form, member } from "./controls.ts";
import { judgeData, type Outcome } from "./data.ts";
import { messagesOf } from "./messages.ts";
import { clip, linesOf, mainOf, parse } from "./text.ts";
import { hasSentence, proseOf, soundsBad, soundsGood } from "./words.ts";

/** An HTTP answer, after redirects. */
export interface Answer {
  status: number;
  redirected: boolean;
  url: string;
  text: string;
  /** The parsed text, if that is HTML. */
  page?: ParentNode;
}

/** What an answer is compared with. It is plain JSON, so that it can outlast the page. */
export interface Sent {
  /** A GET, whose answer is what it found. */
  reads: boolean;
  /** The names of the form's visible controls, by which it is known when it comes back. */
  names: string[];
  /** The names of the page's other tool forms. */
  tools: (string | null)[];
  /** The text that was sent. */
  values: string[];
  /** What the form's page said before, which is no news when the answer says it too. */
  standing: string[];
  /** The errors in that page's markup, those included that only a style sheet hides. */
  dormant: string[];
}

export interface Verdict {
  outcome: Outcome;
  text: string;
}

const ACCEPTED = "The server accepted the form.";
const MAX_TEXT = 50_000;
/** Of a page that only accompanies a message. */
const MAX_ASIDE = 2000;
/** Of a page that is nothing but a message. */
const MAX_MESSAGE = 300;
/** How many new lines are searched for each value that was sent. */
const MAX_LINES = 200;

const namesOf = (form: Form) => controlsOf(form).flatMap(({ name, type }) => (name && type !== "hidden" ? name : []));

export const toolOf = (form: Element) => attribute(form, "toolname");

/** What to remember of a form and its page as the form is sent. With `lazily`, the page is read only if it is needed. */
export function sentOf(form: Form, values: unknown[], reads: boolean, lazily = false): Sent {
  const page = rootOf(form) as Document;
  const read = () => {
    const { good, doubtful, errors } = messagesOf(page);
    const { body } = member(form, "ownerDocument");
    const unstyled = document.implementation.createHTMLDocument().importNode(body ?? page, true);
    return { standing: [...good, ...doubtful, ...errors, ...linesOf(page)], dormant: messagesOf(unstyled).errors };
  };
  let before = lazily ? undefined : read();
  const texts = values.flat(2).filter((value) => value && typeof value !== "boolean");
  return {
    reads,
    names: namesOf(form),
    tools: [...page.querySelectorAll("form[toolname]")].filter((one) => one !== form).map(toolOf),
    values: texts.map(String),
    get standing() {
      before ??= read();
      return before.standing;
    },
    get dormant() {
      before ??= read();
      return before.dormant;
    },
  };
}

/** The form in `page` that has most of these names. */
export function copyIn(page: ParentNode, names: string[]): Form | undefined {
  const wanted = new Set(names);
  return [...page.querySelectorAll("form")].find(
    (form) => new Set(namesOf(form).filter((name) => wanted.has(name))).size > wanted.size / 2,
  );
}

/** The tool forms that an answer adds, such as a next step or a confirmation. */
export function stepsIn(page: ParentNode, { names, tools }: Sent): Form[] {
  const [copy, known] = [copyIn(page, names), new Set(tools)];
  const forms = [...page.querySelectorAll<Form>("form[toolname][method=post i]")];
  return forms.filter((form) => known.size < known.add(toolOf(form)).size && form !== copy);
}

/** Errors that were news once. A page that still shows one is not excused by that when it is sent again. */
const seen = new Set<string>();

export function noteRefusals(errors: string[]): void {
  if (seen.size > 1000) seen.clear();
  for (const text of errors) seen.add(text);
}

const verdict = (outcome: Outcome, ...lines: string[]): Verdict => ({
  outcome,
  text: clip([...new Set(lines)].filter(Boolean).join("\n"), MAX_TEXT),
});

/** The lines that `after` has more of than `before`. */
function added(before: string[], after: string[]): string[] {
  const counts = new Map<string, number>();
  const count = (line: string, step: number) => counts.set(line, (counts.get(line) ?? 0) + step).get(line) as number;
  for (const line of before) count(line, 1);
  return after.filter((line) => count(line, -1) < 0);
}

/** A line that only counts something else than before is no message. */
const withoutNumbers = (line: string) => line.replace(/\d+/g, "");

/** Whether a new line shows a value that was sent as a record. A refusal quotes it too, but in a sentence. */
function listsValue(page: ParentNode, news: string[], { values }: Sent, redirected: boolean): boolean {
  const rows = new Set([...page.querySelectorAll("tr,li:not(li li)")].flatMap((row) => linesOf(row)));
  const exact = new Set(values);
  return news.some((line) => {
    if (line.split(" | ").some((cell) => exact.has(cell))) return true;
    const prose = proseOf(line, values);
    return prose !== line && (redirected || rows.has(line)) && !hasSentence(prose) && !soundsBad(prose);
  });
}

/** Judges a page that came with a status of success, or the live page after its script took the form. */
export function judgePage(page: ParentNode, sent: Sent, redirected = false, url?: string): Verdict {
  const isLive = !!(page.ownerDocument ?? (page as Document)).defaultView;
  const before = [...sent.standing, ...(isLive ? [] : sent.dormant)];
  const standing = new Set(before);
  const isNew = (text: string) => !standing.has(text) || seen.has(text);
  const { good, doubtful, alerts, errors } = messagesOf(page);
  const praise = good.filter(isNew);
  const copy = copyIn(page, sent.names);
  const lines = linesOf(mainOf(page), sent.reads ? url : undefined);
  const news = added([...before, ...praise], copy ? linesOf(page) : lines);
  const said = clip(news.join("\n"), MAX_ASIDE);
  // A form that comes straight back is, more often than not, a form to correct.
  const cameBack = copy && !redirected;
  const isAboutForm = !sent.reads && (cameBack || (page.nodeType === 11 && !redirected));
  const refusals = (isAboutForm ? errors : [...alerts, ...(copy ? messagesOf(copy).errors : [])]).filter(isNew);
  if (refusals.length) {
    const mayBeLeftOver = isLive && said && refusals.every((text) => standing.has(text));
    // On another page, an error may be that page's own.
    const isSure = !praise.length && !mayBeLeftOver && (copy || !redirected);
    if (isSure) noteRefusals(refusals);
    return verdict(isSure ? "refused" : "unknown", ...praise, ...refusals);
  }
  const body = lines.join("\n");
  if (sent.reads) return verdict("accepted", body || "The answer has no text.");
  if (praise.length) return verdict("accepted", ...praise, said);
  const old = new Set(before.map(withoutNumbers));
  const isMessage = (line: string) => /\p{L}/u.test(line) && !old.has(withoutNumbers(line));
  const proseIn = (some: string[]) => proseOf(some.join("\n").slice(0, MAX_ASIDE), sent.values);
  // A table's rows are data, whatever they say.
  const prose = proseIn(news.filter((line) => isMessage(line) && !line.includes(" | ")));
  const doubts = doubtful.filter(isMessage);
  const unmarked = added(doubts, news).slice(0, MAX_LINES);
  // Another page lists old records too, such as the one whose name is taken.
  const isListed = (copy || isAboutForm) && listsValue(page, unmarked, sent, redirected);
  if (doubts.length && (!isListed || soundsBad(proseIn(doubts)))) return verdict("unknown", ...doubts, said);
  const shown = new Set(sent.standing);
  const isShort = prose.length < MAX_MESSAGE;
  // Most apps redirect only on success, and the others then say what went wrong.
  const movedOn = redirected && (copy ? !prose : !isShort || !(hasSentence(prose) || soundsBad(prose)));
  const repeatsPraise = good.length && !prose;
  const hasStep = !copy && stepsIn(page, sent).length && !soundsBad(prose);
  const isEmpty = !copy && !lines.length;
  return isListed || movedOn || repeatsPraise || hasStep || isEmpty || soundsGood(prose.slice(0, MAX_MESSAGE))
    ? verdict("accepted", (copy && said) || body || ACCEPTED)
    : verdict("unknown", ...(copy ? errors.filter((error) => shown.has(error)) : []), said || (copy ? "" : body));
}

export function judge(answer: Answer, sent: Sent): Verdict {
  const { status, redirected, text, page } = answer;
  const hasCopy = page && copyIn(page, sent.names)?.querySelector("[type=password]");
  // A form that has a password field of its own is no sign-in page when it comes back.
  if (!hasCopy && asksToSignIn(answer as unknown as Response, text)) {
    // A new account, or a new password, leads there too.
    const praise = page && status < 400 ? added(sent.standing, messagesOf(page).good) : [];
    return praise.length ? verdict("accepted", ...praise, SIGN_IN) : verdict("refused", SIGN_IN);
  }
  if (status >= 400) {
    const errors = page ? messagesOf(page).errors.filter((error) => !sent.dormant.includes(error)) : [];
    const words = errors.length ? errors : [clip(page ? linesOf(mainOf(page)).join("\n") : text, MAX_ASIDE)];
    // A server that broke may have done the work first, and so may one that leads to a record that is now gone.
    return verdict((status >= 500 || redirected) && !sent.reads ? "unknown" : "refused", `HTTP ${status}`, ...words);
  }
  const isCreated = status === 201;
  if (!page) return { outcome: judgeData(text, sent.values, sent.reads || isCreated), text: text || ACCEPTED };
  const judged = judgePage(page, sent, redirected, answer.url);
  return isCreated && judged.outcome === "unknown" ? verdict("accepted", judged.text || ACCEPTED) : judged;
}

/** Scripts often send JSON under the type of HTML. A page may begin with a stray "[notice]" too. */
export const isData = (text: string): boolean =>
  /^\s*(\{\s*["}]|\[\s*["[\]{])/.test(text) || (/^\s*[[{]/.test(text) && !/<(html|body|form)\b/i.test(text));

export const pageIn = (text: string, type: string | null): ParentNode | undefined =>
  /html/.test(type ?? "") && !isData(text) ? parse(text) : undefined;

/** Reads a response whole. A file has no text. */
export async function answerOf(response: Response): Promise<Answer> {
  const { status, redirected, url, headers } = response;
  const type = headers.get("content-type");
  const text = /^$|^text|html|json|xml$|xml;|script/.test(type ?? "") ? await textOf(response) : "";
  return { status, redirected, url, text, page: pageIn(text, type) };
}

/** What a tool's `execute` returns or throws for a verdict. */
export function resultOf({ outcome, text }: Verdict): Json {
  if (outcome === "unknown")
    throw unanswered(
      `Pagewire cannot tell whether the app accepted it.${text && ` The app says:\n${clip(text, MAX_TEXT)}\n`}`,
    );
  return outcome === "refused"
    ? toolError(`The app refused the form.\n${text}`)
    : { content: [{ type: "text", text }] };
}

export const unanswered = (reason: string): Failure =>
  new Failure("lost", `The form may have been sent. ${reason}`, { fate: "unknown" });
