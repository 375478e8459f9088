/** One call of an adapter's tool: its steps in order, and the fate of a failure among them. */

import type { Preview } from "../../backend.ts";
import type { Verdict } from "../../forms/answer.ts";
import { invalid } from "../../forms/fill.ts";
import { clip, mainOf } from "../../forms/text.ts";
import { charsetNamed, decode, startOf } from "../../webmcp/responses.ts";
import { stringify } from "../../wire/exact.ts";
import { Failure, reasonOf } from "../../wire/failures.ts";
import { type Json, toolError } from "../../wire/jsonrpc.ts";
import { isCredential, signsOut, soundsLikeAction } from "../actions.ts";
import type { Fetched } from "../fetched.ts";
import { readPart } from "../reading.ts";
import { MASK } from "../secrets.ts";
import type { Caller, SendOptions, Site } from "../site.ts";
import { checkSeal, submit } from "../submit.ts";
import { Misfit } from "../values.ts";
import { type AdapterTool, type Step, stepWrites } from "./format.ts";
import { nextPageOf, ownLines } from "./listing.ts";
import { described, type Source } from "./reader.ts";
import { rehearseRequest, rehearseTake } from "./rehearsal.ts";
import { chosenIn, formOf, requestOf } from "./requests.ts";
import type { Scope } from "./scope.ts";
import { isRecord, namesIn, textsIn } from "./templates.ts";
import { refusalIn, verdictOf } from "./verdicts.ts";

const MAX_TEXT = 50_000;
const MAX_MESSAGE = 2000;
const MAX_QUERY = 300;
/** The keys of a result that is a part of the last page, as it stands. */
const PART = new Set(["select", "text", "default", "optional"]);
const NOTHING = "Nothing was found.";
/** The statuses of an address that the app may no longer have. */
const GONE = [404, 405, 410];

/** Whether one of the adapter's `signedOut` conditions holds. */
export const isSignedOut = (scope: Scope, source: Source): boolean =>
  !!scope.adapter.signedOut?.some((condition) => scope.reader.matches(condition, { source })?.length);

function actionOf({ get, submit, send, path, follow }: Step): string {
  if (follow || submit) return follow ? "follow a link" : "submit a form";
  return `${send ?? "get"} ${(get ?? path) || "the first page"}`;
}

/** Some apps tell their pages apart only by the query. */
function placeOf({ url }: Pick<Source, "url">): string {
  const { pathname, search } = new URL(url);
  const pairs = [...new URLSearchParams(search)].filter(([name, value]) => !isCredential(name, value));
  const path = pathname.replace(/;[^/]*/g, "");
  return pairs.length && search.length < MAX_QUERY ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Text is returned as text whatever its type, since only there can a credential be masked. */
function contentOf({ text, bytes, headers }: Fetched): string | Blob {
  const type = headers.get("content-type") ?? "";
  const isWide = /^utf-16/i.test(charsetNamed(bytes, type) ?? "");
  const isBinary = /^(image|audio|video)\//.test(type) || /^%PDF-|\0/.test(startOf(bytes));
  return (
    text || ((isWide || !isBinary) && decode(bytes, type)) || new Blob([bytes as Uint8Array<ArrayBuffer>], { type })
  );
}

/** Records with none of their fields mean that the page has changed. One such row may be a list's heading. */
function isHollow(value: unknown): boolean {
  const records = [value].flat().filter(isRecord);
  return records.length > (Array.isArray(value) ? 1 : 0) && records.every((record) => !Object.keys(record).length);
}

/** A part of a page that was read, with what an agent could not tell from that part alone. */
function inContext(value: unknown, isThere: boolean, { page, url, redirected }: Fetched): unknown {
  if (!page) return value;
  // Many searches go straight to their only match.
  if (!isThere && redirected)
    return [`The app led to this page instead: ${placeOf({ url })}`, ...ownLines(page, url)].join("\n");
  if (!isThere) return value;
  const text = [value].flat().join("\n").trim();
  const next = text && nextPageOf(page, url);
  const more = next && `[This is only the first page. The app has more at ${placeOf({ url: next.href })}]\n`;
  return text ? `${more ?? ""}${text}` : NOTHING;
}

/** The sites of which a result has had a mask in place of some of its text. */
const masked = new WeakSet<Site>();

/** The app's own answer to a write, when nothing else was written. */
class Refusal extends Error {}

export class Run {
  readonly #tool: AdapterTool;
  readonly #scope: Scope;
  readonly #call: Caller;
  /** The steps that wrote, and that the app accepted. */
  readonly #done: Step[] = [];
  /** The step in hand, and how far its request is. */
  #step: Step;
  #stage: "new" | "made" | "answered" = "new";
  #message = "";

  constructor(tool: AdapterTool, scope: Scope, call: Caller) {
    this.#tool = tool;
    this.#scope = scope;
    this.#call = call;
    this.#step = tool.steps[0] as Step;
  }

  /** Runs the steps before the first write, and says what that would send if it is a form. */
  preview(): Promise<Preview | undefined> {
    return this.#explained(async () => {
      for (const step of this.#steps()) {
        if (stepWrites(step)) return formOf(step, this.#scope).preview;
        await this.#run(step);
      }
    });
  }

  async execute(): Promise<string | Blob | Json> {
    try {
      await this.#explained(async () => {
        for (const step of this.#steps()) await this.#run(step);
      });
    } catch (thrown) {
      if (thrown instanceof Refusal) return toolError(thrown.message);
      throw thrown;
    }
    const result = this.#result();
    if (typeof result !== "string") return result;
    const text = this.#scope.masker()(result);
    if (text !== result) masked.add(this.#scope.site);
    return clip(text, MAX_TEXT);
  }

  #name = (step: Step): string => `${this.#tool.steps.indexOf(step) + 1} (${actionOf(step)})`;

  /** Half of a credential would no longer be recognised, so masking comes first. */
  #clipped = (text: string): string =>
    text.length > MAX_MESSAGE ? clip(this.#scope.masker()(text), MAX_MESSAGE) : text;

  /** False if that depends on a step that is still to come. */
  #runs({ when, take }: Step): boolean {
    if (!when || (this.#scope.lookup(when) ?? false) !== false) return true;
    if (this.#scope.isKnown(when)) this.#scope.leaveOut(take);
    return false;
  }

  *#steps(): Generator<Step> {
    for (const [at, step] of this.#tool.steps.entries()) {
      this.#step = step;
      this.#stage = "new";
      if (!this.#runs(step)) continue;
      if (stepWrites(step) && !this.#done.length) this.#rehearse(this.#tool.steps.slice(at));
      this.#step = step;
      yield step;
    }
  }

  /** `steps` begin with the first write. */
  #rehearse(steps: Step[]): void {
    const scope = this.#scope;
    const hasMask = masked.has(scope.site) && textsIn(scope.input).some((text) => text.includes(MASK));
    // A form knows what each field holds, and so checks this itself.
    if (hasMask && steps.some((step) => step.send && stepWrites(step)))
      throw invalid(
        `An argument has "${MASK}", which would replace a secret that a result left out.`,
        "Ask the user to edit it.",
      );
    for (const step of steps) {
      this.#step = step;
      if (!this.#runs(step)) continue;
      if (step !== steps[0]) rehearseRequest(step, scope);
      rehearseTake(step, scope);
    }
  }

  /** An argument, or a link in the app, must not turn a read into an action that the adapter's author never saw. */
  #checkRead({ follow, get, path = get, query, writes }: Step, url: URL): void {
    if (writes === false) return;
    const pairs = chosenIn(query, this.#scope).flatMap(([name, value]) => textsIn(value).map((text) => [name, text]));
    const chosen = new URL(`/?${new URLSearchParams(pairs)}`, url);
    const acts = follow
      ? signsOut(url) || (soundsLikeAction(url) && !this.#tool.steps.some(stepWrites))
      : namesIn(path).length > 0 && signsOut(new URL(url.pathname, url));
    if (acts || signsOut(chosen) || soundsLikeAction(chosen))
      throw invalid("That address looks like an action or a sign-out, and this step only reads.");
  }

  async #send(step: Step, writes: boolean): Promise<[Fetched, Verdict]> {
    const [scope, call] = [this.#scope, this.#call];
    const isLapsed = (answer: Fetched) => {
      // If a condition fails, the request has gone out all the same.
      this.#stage = "answered";
      const isOut = isSignedOut(scope, answer);
      this.#stage = "made";
      return isOut;
    };
    const options: SendOptions = { writes, isLapsed };
    if (step.submit) {
      const filled = formOf(step, scope);
      if (writes) checkSeal(filled.preview, call);
      this.#stage = "made";
      const { answer, verdict, hasMessage } = await submit(scope.site, filled, call, options);
      this.#stage = "answered";
      const isPageText = verdict.outcome === "accepted" && answer.page && !hasMessage && answer.redirected;
      return [answer, isPageText ? { ...verdict, text: "" } : verdict];
    }
    const request = requestOf(step, scope);
    if (!writes) this.#checkRead(step, new URL(request.url));
    this.#stage = "made";
    const answer = await scope.site.send(request, call, options);
    this.#stage = "answered";
    return [answer, await verdictOf(step, writes, answer, scope, call)];
  }

  async #run(step: Step): Promise<void> {
    const scope = this.#scope;
    const writes = stepWrites(step);
    const [answer, verdict] = await this.#send(step, writes);
    scope.answered(answer, step.name);
    const said = (text: string) => (text ? `\n${this.#clipped(text)}\n` : "");
    const isListed = step.status?.includes(answer.status);
    const refusal = answer.status < 500 ? refusalIn(answer, step, scope) : "";
    const met = step.expect?.map((condition) => scope.reader.matches(condition, { source: answer })?.length) ?? [];
    const unmet = step.expect?.[met.indexOf(0)];
    const outcome = isListed && answer.status >= 300 ? "accepted" : verdict.outcome;
    // A record may have a status "failed", or an error, of its own.
    const isDisputed =
      writes &&
      outcome === "refused" &&
      verdict.text === answer.text &&
      answer.status < 300 &&
      !unmet &&
      met.some(Boolean);
    if (refusal || (outcome === "refused" && !isDisputed)) {
      const address = !writes && GONE.includes(answer.status) ? ` at ${placeOf(answer)}` : "";
      const reason = `The app refused it${address}.${said(refusal || verdict.text)}`;
      const place = GONE.includes(answer.status) ? `Step ${this.#name(step)}: ` : "";
      throw writes && !this.#done.length
        ? new Refusal(place + reason.trim())
        : new Failure("app_error", reason, { fate: writes ? "ran" : "not_run" });
    }
    const misfit = isListed === false ? `has the status ${answer.status}` : unmet && `does not fit ${described(unmet)}`;
    const isVouchedFor = answer.status < 300 && (met.some(Boolean) || (isListed && answer.status !== 200));
    if (writes && (misfit || isDisputed || (outcome === "unknown" && !isVouchedFor))) {
      const reason = `Pagewire cannot tell whether the app accepted it${misfit ? `: the answer ${misfit}` : ""}.`;
      throw new Failure("lost", reason + said(verdict.text), { fate: "unknown" });
    }
    if (misfit) throw new Misfit(`The answer ${misfit}.`);
    if (writes) {
      this.#done.push(step);
      this.#message = outcome === "accepted" ? verdict.text : "";
    }
    scope.take(step.take, answer);
  }

  /** Gives a failure its step, and the fate of the whole call. */
  async #explained<Value>(work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (thrown) {
      if (thrown instanceof Refusal) throw thrown;
      const failure = thrown instanceof Failure ? thrown : new Failure("internal", `${reasonOf(thrown)}.`);
      const [step, done] = [this.#step, this.#done];
      // Only a `Failure` knows whether a request that was made went out.
      const mayBeSent = this.#stage === "answered" || (this.#stage === "made" && failure !== thrown);
      const isOpen = mayBeSent && stepWrites(step) && !done.includes(step) && failure.fate === "not_run";
      const fate = isOpen || failure.fate === "unknown" ? "unknown" : done.length ? "ran" : failure.fate;
      const changed = failure instanceof Misfit && !done.includes(step);
      const reason = [
        done.length && `The app accepted step ${done.map(this.#name).join(" and step ")}, and that stays done.`,
        `Step ${this.#name(step)}${changed ? " does not fit the app" : ""}:`,
        failure.reason,
      ];
      const advice = [failure.advice, done.length && "Repeating the call would repeat what was done."];
      const [code, joined] = [
        changed ? "app_error" : failure.code,
        (parts: unknown[]) => parts.filter(Boolean).join(" "),
      ];
      throw new Failure(code, joined(reason), { fate, advice: joined(advice) || undefined });
    }
  }

  #result(): string | Blob {
    const { result } = this.#tool;
    const source = this.#scope.last as Fetched | undefined;
    if (!source) return "No step was needed for these arguments, so nothing was done.";
    let problem = "";
    try {
      const reader = this.#scope.resultReader();
      let value = result && reader.read(result, { source });
      if (result?.select && result.text && !this.#done.length && Object.keys(result).every((key) => PART.has(key)))
        value = inContext(value, !!reader.matches({ select: result.select }, { source })?.length, source);
      if (value !== undefined && !(result?.fields && isHollow(value)))
        return typeof value === "string" ? value : stringify(value);
      if (result && !result.optional) problem = reader.missing(result, { source });
    } catch (thrown) {
      if (!this.#done.length) throw thrown;
      problem = thrown instanceof Failure ? thrown.reason : reasonOf(thrown);
    }
    if (this.#done.length) {
      // The write stands, so a result that cannot be read must not look like a failure.
      const message = this.#clipped(this.#message) || "The app accepted it.";
      const page = source.page && `Page: ${placeOf(source)}`;
      return [message, page, problem && `The result could not be read: ${problem}`].filter(Boolean).join("\n");
    }
    if (problem) throw new Failure("app_error", `The result does not fit the app: ${problem}`);
    if (result) return NOTHING;
    if (this.#tool.steps.some(stepWrites)) return "No write was needed for these arguments, so nothing was changed.";
    return source.page ? readPart(mainOf(source.page), source.url) : contentOf(source);
  }
}
