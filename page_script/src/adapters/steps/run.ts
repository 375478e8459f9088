/** One call of an adapter's tool: its steps in order, and the fate of a failure among them. */

import type { Preview } from "../../backend.ts";
import type { Verdict } from "../../forms/answer.ts";
import { clip, mainOf } from "../../forms/text.ts";
import { stringify } from "../../wire/exact.ts";
import { Failure, reasonOf } from "../../wire/failures.ts";
import type { Fetched } from "../fetched.ts";
import { readPart } from "../reading.ts";
import type { Caller, SendOptions } from "../site.ts";
import { checkSeal, submit } from "../submit.ts";
import { Misfit } from "../values.ts";
import { type AdapterTool, type Step, stepWrites } from "./format.ts";
import { described, type Source } from "./reader.ts";
import { formOf, requestOf } from "./requests.ts";
import type { Scope } from "./scope.ts";
import { fillHeader, fillPath, namesIn } from "./templates.ts";
import { refusalIn, verdictOf } from "./verdicts.ts";

const MAX_TEXT = 50_000;
const MAX_MESSAGE = 2000;

/** Whether one of the adapter's `signedOut` conditions holds. */
export const isSignedOut = (scope: Scope, source: Source): boolean =>
  !!scope.adapter.signedOut?.some((condition) => scope.reader.matches(condition, { source })?.length);

function actionOf({ get, submit, send, path, follow }: Step): string {
  if (follow) return "follow a link";
  return submit ? `submit ${submit}` : `${send ?? "get"} ${(get ?? path) || "the first page"}`;
}

export class Run {
  readonly #tool: AdapterTool;
  readonly #scope: Scope;
  readonly #call: Caller;
  readonly #filled = new Set<Source>();
  /** The steps that wrote, and that the app accepted. */
  readonly #done: Step[] = [];
  /** The step in hand, and whether the app has answered it. */
  #step: Step;
  #isAnswered = false;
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
        if (stepWrites(step)) return formOf(step, this.#scope, this.#filled).preview;
        await this.#run(step);
      }
    });
  }

  async execute(): Promise<string | Blob> {
    await this.#explained(async () => {
      for (const step of this.#steps()) await this.#run(step);
    });
    const result = this.#result();
    return typeof result === "string" ? this.#clipped(result, MAX_TEXT) : result;
  }

  #name = (step: Step): string => `${this.#tool.steps.indexOf(step) + 1} (${actionOf(step)})`;

  /** Half of a credential would no longer be recognised, so masking comes first. */
  #clipped = (text: string, limit: number): string =>
    text.length > limit ? clip(this.#scope.masker()(text), limit) : text;

  #isLeftOut({ when }: Step): boolean {
    return !!when && (this.#scope.lookup(when) ?? false) === false;
  }

  *#steps(): Generator<Step> {
    for (const [at, step] of this.#tool.steps.entries()) {
      this.#step = step;
      this.#isAnswered = false;
      if (this.#isLeftOut(step)) continue;
      if (stepWrites(step) && !this.#done.length) this.#checkAhead(this.#tool.steps.slice(at + 1));
      this.#step = step;
      yield step;
    }
  }

  /** Finds, before the first write, what is already known to stop a later step. */
  #checkAhead(steps: Step[]): void {
    const { lookup, isKnown, adapter } = this.#scope;
    const sofar = (name: string) => (isKnown(name) ? lookup(name) : "x");
    for (const step of steps) {
      this.#step = step;
      if (this.#isLeftOut(step)) continue;
      const { get, path = get, query, fields, extra, form, multipart, json } = step;
      const headers = Object.values({ ...(step.send && adapter.headers), ...step.headers });
      for (const name of namesIn([query, fields, extra, form, multipart, json])) sofar(name);
      for (const header of headers) fillHeader(header, sofar);
      fillPath(path ?? "", sofar);
    }
  }

  async #send(step: Step, writes: boolean): Promise<[Fetched, Verdict]> {
    const [scope, call] = [this.#scope, this.#call];
    const options: SendOptions = { writes, isLapsed: (answer) => isSignedOut(scope, answer) };
    if (step.submit) {
      const filled = formOf(step, scope, this.#filled);
      if (writes) checkSeal(filled.preview, call);
      const { answer, verdict, hasMessage } = await submit(scope.site, filled, call, options);
      this.#isAnswered = true;
      const isPageText = verdict.outcome === "accepted" && answer.page && !hasMessage;
      return [answer, isPageText ? { ...verdict, text: "" } : verdict];
    }
    const answer = await scope.site.send(requestOf(step, scope), call, options);
    this.#isAnswered = true;
    return [answer, await verdictOf(step, writes, answer, scope, call)];
  }

  async #run(step: Step): Promise<void> {
    const scope = this.#scope;
    const writes = stepWrites(step);
    const [answer, verdict] = await this.#send(step, writes);
    scope.answered(answer, step.name);
    const said = (text: string) => (text ? `\n${this.#clipped(text, MAX_MESSAGE)}\n` : "");
    const isListed = step.status?.includes(answer.status);
    const outcome = isListed && answer.status >= 300 ? "accepted" : verdict.outcome;
    const refusal = answer.status < 500 ? refusalIn(answer, step, scope) : "";
    if (refusal || outcome === "refused")
      throw new Failure("app_error", `The app refused it.${said(refusal || verdict.text)}`, {
        fate: writes ? "ran" : "not_run",
      });
    const unmet = step.expect?.find((condition) => scope.reader.matches(condition, { source: answer })?.length === 0);
    const misfit = isListed === false ? `has the status ${answer.status}` : unmet && `does not fit ${described(unmet)}`;
    const isVouchedFor = answer.status < 300 && !!(step.expect?.length || (isListed && answer.status !== 200));
    if (writes && (misfit || (outcome === "unknown" && !isVouchedFor))) {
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
      const failure = thrown instanceof Failure ? thrown : new Failure("internal", `${reasonOf(thrown)}.`);
      const [step, done] = [this.#step, this.#done];
      const isOpen = this.#isAnswered && stepWrites(step) && !done.includes(step) && failure.fate === "not_run";
      const fate = isOpen || failure.fate === "unknown" ? "unknown" : done.length ? "ran" : failure.fate;
      const changed = failure instanceof Misfit && !done.includes(step);
      const reason = [
        done.length && `The app accepted step ${done.map(this.#name).join(" and step ")}, and that stays done.`,
        `Step ${this.#name(step)}${changed ? " does not fit the app" : ""}: ${failure.reason}`,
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
      const value = result && this.#scope.resultReader().read(result, { source });
      if (value !== undefined) return typeof value === "string" ? value : stringify(value);
      if (result && !result.optional) problem = `Nothing fits ${described(result)}.`;
    } catch (thrown) {
      if (!this.#done.length) throw thrown;
      problem = thrown instanceof Failure ? thrown.reason : reasonOf(thrown);
    }
    if (this.#done.length) {
      // The write stands, so a result that cannot be read must not look like a failure.
      const message = this.#clipped(this.#message, MAX_MESSAGE) || "The app accepted it.";
      const page = source.page && `Page: ${new URL(source.url).pathname}`;
      return [message, page, problem && `The result could not be read: ${problem}`].filter(Boolean).join("\n");
    }
    if (problem) throw new Failure("app_error", `The result does not fit the app: ${problem}`);
    if (result) return "Nothing was found.";
    if (this.#tool.steps.some(stepWrites)) return "No write was needed for these arguments, so nothing was changed.";
    if (source.page) return readPart(mainOf(source.page), source.url);
    const type = source.headers.get("content-type") ?? "";
    return source.text || new Blob([source.bytes as Uint8Array<ArrayBuffer>], { type });
  }
}
