/** One call of a live form: fills it, submits it, finds the answer, and gives the form back to the person. */

import { Failure, reasonOf } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { answerOf, copyIn, judge, resultOf, type Sent, sentOf, unanswered, type Verdict } from "./answer.ts";
import {
  attribute,
  type Control,
  controlsOf,
  defaultButton,
  type Form,
  isEnabled,
  member,
  stateOf,
} from "./controls.ts";
import { keptState, pageHasDraft } from "./drafts.ts";
import { type Field, fieldsOf, fieldValue, isSecret, isSwitch, isToken, showsRecord } from "./fields.ts";
import { changedByPage, checkFilled, differing, drifted, invalid, keptValues, statesFor } from "./fill.ts";
import { Loan } from "./loan.ts";
import { Locks } from "./locks.ts";
import { bringForms, canCarry, goTo, isLeaving, reloaded, renew, resultAfterLoad, servesShare } from "./next-page.ts";
import { actionOf, addressOf, type FormRequest, forbidsFetch, requestOf, setting } from "./request.ts";
import { type ScriptedVerdict, scriptedAnswer } from "./scripted.ts";
import { Submission } from "./submission.ts";
import { nextTask } from "./waiting.ts";

/** What a call needs to know of the page's other forms and calls. */
export interface Surroundings {
  /** Aborts when the form leaves the page. */
  removed: AbortSignal;
  /** Whether no other call would be cut short by a new page. */
  isAlone(): boolean;
  /** Gives `work` the form that takes this one's place, now or later. */
  onSuccessor(work: (form: Form) => Promise<void>): Promise<void>;
}

/** Forms that were once left to the browser to send, on a page that has stayed since. */
const sentByBrowser = new WeakSet<Form>();

/** Forms whose page has answered a call itself, and so is unlikely to need reading. */
const responding = new WeakSet<Form>();

const hasDefaultText = ({ type, defaultValue }: Control) => /text|email/.test(type) && defaultValue;

export class FormCall {
  readonly #form: Form;
  readonly #view: typeof window;
  readonly #input: Json;
  readonly #signal: AbortSignal;
  readonly #around: Surroundings;
  readonly #byHand: boolean;
  readonly #ended = new AbortController();
  #loan!: Loan;
  #submission!: Submission;
  #sent!: Sent;
  #locks!: Locks;
  #kept!: Map<string, string>;
  /** The form as the server draws it now. */
  #reloaded?: Form;
  /** What the page's handlers said with `alert`, which would have stopped the tab. */
  readonly #alerts: string[] = [];
  /** The user said no to the page's `confirm`. */
  #declined = false;
  /** The app accepted the values, as far as is known. */
  #accepted = false;
  /** The page took the form and did nothing that could be seen, so it may yet submit it. */
  #unheard = false;
  /** Where the server sent the form on to, if the tab is to follow. */
  #next?: string;

  constructor(form: Form, input: Json, signal: AbortSignal, around: Surroundings) {
    this.#form = form;
    this.#view = member(form, "ownerDocument").defaultView as typeof window;
    this.#input = input;
    this.#signal = signal;
    this.#around = around;
    this.#byHand = attribute(form, "toolautosubmit") === null;
  }

  async run(): Promise<unknown> {
    const outcome = this.#borrow();
    const settled = (await outcome.catch((failure) => failure)) as Json | Failure;
    return this.#next && this.#mayLeave ? goTo(this.#view, this.#next, settled, this.#signal) : outcome;
  }

  async #borrow(): Promise<unknown> {
    const [form, input] = [this.#form, this.#input];
    const fields = fieldsOf(form);
    for (const field of fields) if (Object.hasOwn(input, field.key)) statesFor(field, input[field.key]);
    this.#kept = keptValues(fields, input, keptState);
    const isRecord = showsRecord(form, keptState);
    const button = defaultButton(form);
    this.#loan = new Loan(form);
    this.#submission = new Submission(form);
    try {
      await this.#loan.fill(input);
      const filled = fieldsOf(form);
      checkFilled(form, filled, input, this.#byHand, button);
      const changed = !this.#byHand && drifted(filled, this.#kept, keptState);
      if (changed) throw changedByPage(changed);
      return await this.#submit(filled);
    } finally {
      const returned = this.#giveBack(isRecord);
      // The answer must be out before the page is.
      if (!isLeaving()) await returned;
    }
  }

  get #mayLeave(): boolean {
    return this.#around.isAlone() && !this.#signal.aborted && !pageHasDraft();
  }

  /** Takes the call's values out, unless they are now a record's. `isRecord` is how the form looked before. */
  async #clear(isRecord: boolean): Promise<void> {
    const form = this.#form;
    const loan = this.#loan;
    if (!this.#accepted || this.#sent.reads) return loan.clear(false);
    const stays = member(form, "isConnected") && !isLeaving() && !(this.#next && this.#mayLeave);
    // A blank for a new record may come filled in, and a record may begin with an empty field. The server knows.
    const mayKnow = sentByBrowser.has(form) || (isRecord && controlsOf(form).some(hasDefaultText));
    const copy = stays && mayKnow && (this.#reloaded ?? (await reloaded(form, this.#sent.names)));
    if (!copy) return loan.clear(isRecord);
    renew(form, copy, true);
    // Markup that looks emptier than the form did is filled in by a script.
    const isScripted = isRecord && !showsRecord(copy, stateOf);
    if (!isScripted) loan.learn(copy);
    return loan.clear(isScripted);
  }

  async #giveBack(isRecord: boolean): Promise<void> {
    const loan = this.#loan;
    this.#submission.listener = undefined;
    // The page's handlers finish first: many clear the form once they have answered.
    await nextTask();
    await this.#clear(isRecord);
    if (loan.holdsDraft) await this.#around.onSuccessor((form) => loan.returnDraft(form));
    this.#submission.end(this.#unheard);
    this.#ended.abort();
  }

  #announce(type: string): void {
    const { modelContext } = this.#view.document as { modelContext?: EventTarget };
    const event = Object.assign(new Event(type), { toolName: attribute(this.#form, "toolname") });
    (modelContext ?? (document as { modelContext?: EventTarget }).modelContext)?.dispatchEvent?.(event);
  }

  /** Settles by the first of three: the page's own answer, the browser's sending, or what the page's script sends. */
  #submit(fields: Field[]): Promise<unknown> {
    const form = this.#form;
    const submission = this.#submission;
    const options = { signal: this.#ended.signal };
    const watching = new AbortController();
    let begun = false;
    return new Promise((resolve, reject) => {
      let claimed = false;
      const claim = (answer: () => unknown) => {
        if (claimed) return;
        claimed = true;
        watching.abort();
        (async () => answer())().then(resolve, reject);
      };
      const begin = () => {
        if (begun) return;
        begun = true;
        const values = fields.flatMap((field) =>
          isSwitch(field.groups[0]) || isSecret(field.groups[0][0]) ? [] : [fieldValue(field)],
        );
        this.#sent = sentOf(form, values, false, responding.has(form));
        this.#locks = new Locks(this.#view, form, defaultButton(form));
        scriptedAnswer(form, this.#sent, watching.signal).then(
          (verdict) => claim(() => this.#scriptedResult(verdict)),
          (failure) => claim(() => Promise.reject(failure)),
        );
      };
      const giveUp = (reason: string) => () => begun || reject(new Failure("cancelled", reason));
      submission.listener = {
        submitting: begin,
        responded: (answer) => claim(() => this.#pageAnswer(answer)),
        leaving: (button) => {
          if (claimed) return false;
          begin();
          let byBrowser = false;
          claim(() => {
            const request = this.#requestFor(button);
            if (request) return this.#fetch(request, button);
            byBrowser = true;
            return this.#leaveToBrowser(button);
          });
          return byBrowser;
        },
      };
      if (this.#signal.aborted || this.#around.removed.aborted) return giveUp("The call ended early.")();
      this.#signal.addEventListener(
        "abort",
        () => {
          this.#announce("toolcancel");
          reject(new Failure("cancelled", "The call was cancelled.", { fate: begun ? "unknown" : "not_run" }));
        },
        options,
      );
      this.#announce("toolactivated");
      const button = defaultButton(form);
      if (this.#byHand) {
        member(form, "addEventListener").call(form, "reset", giveUp("The user reset the form."), options);
        this.#around.removed.addEventListener("abort", giveUp("The form went away before it was submitted."), options);
        button?.focus();
        return;
      }
      if (button && !isEnabled(button)) throw invalid("The form's button is disabled while it is filled in like this.");
      begin();
      this.#press(button);
    }).finally(() => watching.abort());
  }

  #press(button?: Control): void {
    const view = this.#view;
    const { alert, confirm } = view;
    view.confirm = (text) => {
      const agreed = confirm.call(view, text);
      this.#declined ||= agreed === false;
      return agreed;
    };
    view.alert = (text) => void this.#alerts.push(`${text}`);
    try {
      // Enter clicks the button too, and many pages listen there.
      if (button) button.click();
      else member(this.#form, "requestSubmit").call(this.#form);
    } finally {
      Object.assign(view, { alert, confirm });
    }
  }

  #scriptedResult({ outcome, text, silent }: ScriptedVerdict): Json {
    const said = [...this.#alerts, text].join("\n").trim();
    if (silent && this.#declined) throw new Failure("denied", "The user cancelled when the page asked to confirm.");
    this.#unheard = !!silent;
    if (!silent || outcome !== "unknown" || !sentByBrowser.has(this.#form))
      return this.#resultOf({ outcome, text: outcome === "unknown" ? said : text });
    // This page sends nothing itself. It may hold a lock that only a new load opens.
    this.#next = addressOf(this.#form);
    throw invalid(
      `The page's script stopped the form.${said && ` It says: ${said}`}`,
      this.#mayLeave ? "The page was loaded anew: call again." : "It may have to be loaded anew.",
    );
  }

  #resultOf(verdict: Verdict): Json {
    this.#accepted = verdict.outcome === "accepted";
    return resultOf(verdict);
  }

  async #pageAnswer(promised: unknown): Promise<unknown> {
    responding.add(this.#form);
    const answer = await promised;
    const { ok, isError } = Object(answer);
    this.#accepted = ok !== false && !isError;
    return answer;
  }

  /** The request to make in the browser's place, or undefined to let the browser go on. */
  #requestFor(button?: Control): FormRequest | undefined {
    const form = this.#form;
    const url = actionOf(form, button);
    const method = setting(form, button, "method").toLowerCase();
    this.#sent.reads = method !== "post";
    // The person who submits a form expects its page.
    if (this.#byHand) return;
    const fields = fieldsOf(form);
    // A rich-text editor copies its text into a field only now. Pickers select their choices now, which is no draft.
    const texts = fields.filter(({ groups }) => !groups[0][0].options);
    const [changed] = differing(fields, this.#input);
    const drafted = (changed ?? drifted(texts, this.#kept, stateOf)) && pageHasDraft();
    if (drafted)
      throw invalid("The page may have put the user's unsent text into the form.", "Ask the user to send or clear it.");
    if (changed) throw changedByPage(changed);
    if (method === "dialog" || url.origin !== this.#view.origin) return;
    const request = requestOf(form, button, url);
    // A search of this very page will have Pagewire on its results too, so the browser may as well show them.
    const isOwnSearch = this.#sent.reads && url.pathname === location.pathname && this.#view === window;
    const mayShow = !setting(form, button, "target") && !this.#loan.holdsDraft && this.#mayLeave && canCarry();
    return isOwnSearch && mayShow ? undefined : request;
  }

  async #leaveToBrowser(button?: Control): Promise<unknown> {
    const form = this.#form;
    if (/dialog/i.test(setting(form, button, "method"))) return "The form was submitted, and its dialog closed.";
    if (!/^(_self)?$/.test(setting(form, button, "target"))) {
      await nextTask();
      throw unanswered("Its answer opens in another window.");
    }
    return resultAfterLoad(this.#view, this.#sent, this.#signal);
  }

  async #fetch({ url, ...init }: FormRequest, button?: Control): Promise<unknown> {
    const form = this.#form;
    const sent = this.#sent;
    const unlock = this.#locks.settle();
    let response: Response;
    sentByBrowser.add(form);
    try {
      response = await this.#view.fetch(url, init);
    } catch (thrown) {
      if (!(await forbidsFetch(this.#view)))
        throw unanswered(`No answer came, or it led to another site, such as a sign-in (${reasonOf(thrown)}).`);
      if (this.#signal.aborted) throw thrown;
      this.#submission.submitPlainly(button);
      return this.#leaveToBrowser(button);
    } finally {
      unlock();
    }
    const answer = await answerOf(response).catch((thrown) => {
      throw unanswered(`The answer broke off (${reasonOf(thrown)}).`);
    });
    const verdict = judge(answer, sent);
    const isAccepted = verdict.outcome === "accepted";
    if (isAccepted && answer.redirected && !setting(form, button, "target") && servesShare(answer, this.#view))
      this.#next = answer.url;
    let copy = answer.page && copyIn(answer.page, sent.names);
    if (answer.redirected && answer.url === addressOf(form)) this.#reloaded = copy;
    // A form that was accepted is renewed as it is given back.
    if (!copy && !isAccepted && !sent.reads && controlsOf(form).some(isToken)) copy = await reloaded(form, sent.names);
    if (copy && !sent.reads) renew(form, copy, isAccepted);
    if (verdict.outcome !== "refused" && !answer.redirected) bringForms(form, answer, sent);
    const result = this.#resultOf(verdict);
    // A file, which becomes an image or a resource.
    return isAccepted && !response.bodyUsed ? response : result;
  }
}
