/** The tool `submit_form`. */

import { ONCE_KEY, type Preview } from "../backend.ts";
import type { EngineCall, EngineTool } from "../engine.ts";
import { copyIn, resultOf, unanswered, type Verdict } from "../forms/answer.ts";
import { controlsOf, type Form } from "../forms/controls.ts";
import { messagesOf } from "../forms/messages.ts";
import { actionOf } from "../forms/request.ts";
import { clip } from "../forms/text.ts";
import { isSignInAction } from "../signin.ts";
import { stringify } from "../wire/exact.ts";
import { isObject, type Json } from "../wire/jsonrpc.ts";
import { digest } from "../wire/tokens.ts";
import { refusal } from "./access.ts";
import { signsOut, soundsLikeAction } from "./actions.ts";
import { verdictBy } from "./edits.ts";
import type { Fetched } from "./fetched.ts";
import { type Filled, type Filling, fillForm, hasNoTarget, isConcealed, isPost, PREVIEW } from "./form.ts";
import { allFieldsOf, buttonLabel, buttonsOf } from "./labels.ts";
import { SIGN_IN } from "./lapse.ts";
import { isOnScreen, onlyByScript, type Pages } from "./pages.ts";
import type { Pieces } from "./pieces.ts";
import { downloadOf, linesFor, onlyReads, withoutKeys } from "./read-page.ts";
import { shownAddress } from "./reading.ts";
import { Subject } from "./seals.ts";
import { SECRET_NAME } from "./secrets.ts";
import type { Caller } from "./site.ts";
import { checkSeal, formChanged, submit } from "./submit.ts";

interface Input {
  url?: string;
  values?: Json;
  form?: string;
  button?: string;
}

/** Of the page that a form led to, where the app left no message. */
const MAX_ASIDE = 500;
const MAX_STEP = 4000;
/** The label of a button whose answer is what the agent wants. */
const SEARCHES = /^(search|find|filter|搜索|查询)$/i;
const ONLY_READ = "That form only asks for a page:";

const DESCRIPTION =
  "Changes the named fields of a form in this app, keeps the others, sends it as the signed-in user and returns the " +
  "app's message. The page need not be read first: a wrong name sends nothing, and lists the right ones. " +
  "It also follows a link that read_page marks as an action.";

const SCHEMA = {
  type: "object",
  properties: {
    url: { type: "string", description: "The page that has the form. Without it, the one on screen." },
    values: {
      type: "object",
      description:
        "By a field's name or label: text, a choice's label or value, a list of them, true or false, " +
        'or a file {"name", "text" or "base64", "type"?}.',
    },
    form: { type: "string", description: "The form's name, if several fit." },
    button: { type: "string", description: "The button's label, if several fit." },
  },
  additionalProperties: false,
};

const fillingOf = ({ form, button, values = {} }: Input): Filling => ({ form, button, values });

const subjectIn = ({ form, button }: Filled) => new Subject(form, button);

/** Some apps post every form to one address, and tell them apart by a hidden field or the button. */
function changesLogin({ form, button, preview, secrets }: Filled): boolean {
  const commands = [...controlsOf(form).filter(({ type }) => type === "hidden"), ...(button ? [button] : [])];
  const pairs = commands.flatMap(({ name, value }) => (value.includes("/") ? [] : [[name, value]]));
  const query = new URLSearchParams([...pairs, ["button", preview.button]]);
  return signsOut(new URL(`/?${query}`, location.href)) || (secrets.length > 0 && SIGN_IN.test(preview.button));
}

/** Throws a `Failure` if the form goes where page tools may not. */
function checked(pages: Pages, filled: Filled): Filled {
  const url = pages.site.resolve(filled.request.url);
  const kind = isSignInAction(url) || changesLogin(filled) ? "sign-out" : pages.access.kindOf(url, true);
  if (kind === "excluded" || kind === "sign-out") throw refusal(kind);
  if (filled.reads && !onlyReads(pages, filled) && hasNoTarget(filled.form)) throw onlyByScript();
  return filled;
}

/** The address, if opening it may itself act. Then nothing opens it before the user has agreed. */
function actionIn(pages: Pages, input: Input): URL | undefined {
  const url = pages.resolve(input.url);
  if (isOnScreen(url) || pages.isHeld(url)) return;
  const kind = pages.access.kindOf(url);
  if (kind === "sign-out") throw refusal(kind);
  return kind === "action" ? url : undefined;
}

function actionPreview(url: URL, { form = "", button = "", values = {} }: Input): Preview {
  const changes = Object.entries(values).map(([label, value]) => {
    const after = isObject(value) ? `${value.name}` : typeof value === "string" ? value : stringify(value);
    return { label, before: "", after: SECRET_NAME.test(label) ? "••••••" : after };
  });
  const shown = { page: shownAddress(url), url: url.href, form: form || shownAddress(url), button, changes };
  return { ...shown, seal: digest(JSON.stringify(shown)) };
}

const postsIn = (page?: ParentNode) =>
  [...(page?.querySelectorAll("form") ?? [])].filter((form) => isPost(form) && !isConcealed(form));

const textOf = (pages: Pages, answer: Fetched, limit: number, address?: string) =>
  clip(
    linesFor(pages, answer, {}, address)
      .map(({ text }) => text)
      .join("\n"),
    limit,
  );

/** The title of the page that a form led to, and the start of what it says that the form's page did not. */
function newsOf(pages: Pages, answer: Fetched, source: Fetched, limit: number): string {
  const [title, ...lines] = linesFor(pages, answer).map(({ text }) => text);
  const old = new Set(linesFor(pages, source).map(({ text }) => text));
  const news = lines.filter((line) => !old.has(line) && !/^Other parts|[<{].*[>}]/.test(line.slice(0, MAX_ASIDE)));
  return clip([title, ...news].join("\n"), limit);
}

/** Opens an action's address. It either acts, or asks with a form, which is then sent. */
async function follow(pages: Pages, url: URL, input: Input, call: EngineCall): Promise<Json> {
  checkSeal(actionPreview(url, input), call);
  const answer = await pages.site.send({ url }, call, { writes: true });
  if (pages.access.isExcluded(new URL(answer.url))) return resultOf({ outcome: "unknown", text: "" });
  if (answer.status >= 400) throw pages.failureOf(answer).withFate("unknown");
  const { page, redirected } = answer;
  const isOwn = (form: Form) => actionOf(form, undefined, answer.url).pathname === new URL(answer.url).pathname;
  const [asking, another] = new URL(answer.url).pathname.startsWith(url.pathname) ? postsIn(page).filter(isOwn) : [];
  const isUnused = Object.keys(input.values ?? {}).length > 0;
  // A list may act on its own query and then show its usual forms, which nobody asked to send.
  const isMeant = isUnused || input.form || input.button || (!another && soundsLikeAction(new URL(url.pathname, url)));
  // With no page of its own to compare with, what the screen says too is a standing notice, and no answer.
  const standing = new Set(Object.values(messagesOf(document)).flat());
  const news = (kind: "good" | "alerts") => (page ? messagesOf(page)[kind] : []).filter((one) => !standing.has(one));
  const [good, alerts] = [news("good"), news("alerts")];
  if (asking && isMeant && !good.length && !(redirected && url.search))
    return send(pages, checked(pages, fillForm(answer, { ...fillingOf(input), form: input.form || asking })), call);
  if (alerts.length && !good.length) return resultOf({ outcome: "refused", text: alerts.join("\n") });
  if (good.length && !alerts.length && !isUnused) return resultOf({ outcome: "accepted", text: good.join("\n") });
  const address = page && pages.hold(answer);
  const text = textOf(pages, answer, MAX_STEP, address);
  if (isUnused) throw unanswered(`The link was opened and showed no form, so the values were not sent.\n${text}\n`);
  const hint = asking ? `The link was opened. If its page asks for a confirmation, submit ${address}\n` : "";
  return resultOf({ outcome: "unknown", text: hint + text });
}

/** The form that an answer adds, as a confirmation or a next step. */
function stepIn({ page }: Fetched, { source, sent }: Filled): Form | undefined {
  const kindOf = (form: Form) => `${buttonsOf(form).map(buttonLabel)} ${allFieldsOf(form).map(({ key }) => key)}`;
  const known = new Set(postsIn(source.page).map(kindOf));
  if (page && !copyIn(page, sent.names)) return postsIn(page).find((form) => !known.has(kindOf(form)));
}

/** Loads the form's page again, if that only reads, to see whether the changes are there. */
async function lookedUp(pages: Pages, filled: Filled, answer: Fetched, call: EngineCall): Promise<Verdict | undefined> {
  const url = new URL(filled.source.url);
  if (!filled.edits.length || !filled.source.text || pages.access.kindOf(url) !== "page") return;
  const fresh = await pages.get({ url }, call).catch(() => undefined);
  const found = fresh && verdictBy(fresh, answer, filled);
  // Each step of a wizard keeps its values, too.
  return found?.outcome === "accepted" && stepIn(answer, filled) ? undefined : found;
}

async function send(pages: Pages, filled: Filled, call: EngineCall): Promise<Json> {
  // A GET that acts is judged like any other write.
  const written = { ...filled, reads: false, sent: Object.create(filled.sent, { reads: { value: false } }) };
  const { verdict, answer, hasMessage } = await submit(pages.site, written, call, { ...pages.reading, writes: true });
  const { outcome } = verdict;
  const told = (...lines: string[]): Verdict => ({ outcome, text: lines.filter(Boolean).join("\n") });
  if (outcome !== "refused") pages.release(filled.source);
  const url = new URL(answer.url);
  if (pages.access.isExcluded(url)) return resultOf(told("It led to a page that the set-up excludes."));
  if (!answer.page) {
    const isFile =
      outcome !== "refused" && answer.status < 300 && (!answer.text || answer.headers.has("content-disposition"));
    try {
      const download = isFile && (await downloadOf(answer));
      if (download) return download;
    } catch {
      return resultOf(told("The app answered with a file that is too large to return."));
    }
    return resultOf(told(clip(withoutKeys(verdict.text), MAX_STEP)));
  }
  pages.adopt(answer);
  if (outcome === "refused" || answer.status >= 400) return resultOf(verdict);
  if (hasMessage) return resultOf(told(verdict.text, answer.redirected ? `It led to ${shownAddress(url)}` : ""));
  if (answer.redirected && outcome === "accepted") {
    const limit = SEARCHES.test(filled.preview.button) ? MAX_STEP : MAX_ASIDE;
    return resultOf(told("The app accepted the form, and led to:", newsOf(pages, answer, filled.source, limit)));
  }
  if (answer.redirected) {
    const found = (await lookedUp(pages, filled, answer, call)) ?? verdict;
    const said = found.outcome === "accepted" ? `\n${clip(verdict.text, MAX_ASIDE)}` : "";
    return resultOf({ ...found, text: `${found.text}${said}\nIt led to ${shownAddress(url)}`.trim() });
  }
  const address = pages.hold(answer);
  const step = stepIn(answer, filled);
  if (!step && PREVIEW.test(filled.preview.button))
    return resultOf({ outcome: "accepted", text: `That was only a preview. read_page has it at ${address}` });
  if (!step) {
    const isBack = outcome === "unknown" && copyIn(answer.page, filled.sent.names);
    return resultOf(
      told(
        outcome === "accepted" ? "The app accepted the form, and answered:" : "",
        clip(verdict.text, MAX_STEP),
        isBack ? "(The same form came back, which usually means that nothing was saved.)" : "",
        `read_page has the whole answer at ${address}`,
      ),
    );
  }
  const { text } = told(
    `The app answered with another form, so this is probably not finished. To go on, submit ${address}`,
    textOf(pages, answer, MAX_STEP, address),
  );
  // A form with nothing to fill in can only be a question.
  return resultOf({ outcome: allFieldsOf(step).length ? outcome : "accepted", text });
}

export function submitForm(pages: Pages, pieces: Pieces): EngineTool {
  const fill = async (input: Input, call: Caller) =>
    checked(pages, await pages.fill(input.url, call, () => fillingOf(input)));
  /** The form as the user approved it. Only a second load shows which of its values are new each time. */
  async function approved(input: Input, call: EngineCall): Promise<Filled> {
    const first = await fill(input, call);
    if (!call.seal) return first;
    const [seal, ...marks] = call.seal.split(" ");
    const before = subjectIn(first);
    const filled = first.preview.seal !== seal || before.has(marks) ? first : await fill(input, call);
    if (filled.preview.seal !== seal || !subjectIn(filled).has(marks, before)) throw formChanged();
    return filled;
  }
  async function run(input: Input, call: EngineCall) {
    const action = actionIn(pages, input);
    if (action) return follow(pages, action, input, call);
    const filled = await approved(input, call);
    if (!onlyReads(pages, filled)) return send(pages, filled, call);
    const answer = await pages.get(filled.request, call);
    return downloadOf(answer) ?? pieces.of([{ text: ONLY_READ }, ...linesFor(pages, answer)]);
  }
  return {
    name: "submit_form",
    title: "Submit a form",
    description: DESCRIPTION,
    inputSchema: SCHEMA,
    annotations: { readOnlyHint: false, destructiveHint: true, untrustedContentHint: true },
    _meta: { [ONCE_KEY]: true },
    async preview(input: Input, signal) {
      const action = actionIn(pages, input);
      if (action) return actionPreview(action, input);
      const filled = await fill(input, { signal });
      return { ...filled.preview, seal: [filled.preview.seal, ...subjectIn(filled).marks].join(" ") };
    },
    execute: (input, call) => pages.site.inTurn(() => run(input, call)),
  };
}
