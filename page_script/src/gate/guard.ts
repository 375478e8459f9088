/** What one share may send to its backend, and what it may see of the answers. */

import { MAX_NAME } from "../activity.ts";
import { type Backend, ONCE_KEY, SEAL_KEY, type Target } from "../backend.ts";
import type { Decision } from "../questions.ts";
import type { LiveShare } from "../shares.ts";
import { fingerprint, READS, verdict } from "../wire/access.ts";
import { asAppError, FATE_KEY, Failure, isFailure, marksOf } from "../wire/failures.ts";
import { INVALID_PARAMS, isObject, META, type Message, notification, object } from "../wire/jsonrpc.ts";
import { namesTools } from "../wire/policy.ts";
import { refusalOfValues, withStructure } from "../wire/values.ts";
import type { Call } from "./call.ts";
import type { GateContext } from "./context.ts";
import { Handles } from "./handles.ts";
import { checkHeaders } from "./params.ts";
import { isListed, mustAsk, ruling } from "./rules.ts";

const MAX_WAITING = 20;
/** A call waits a second for each. */
const RENEWALS = 10;
const LIST_AGAIN = { advice: "List the tools again." };

const text = (value: unknown) => (typeof value === "string" ? value : undefined);

const placeOf = ({ origin, terms }: Target): string => (terms ? `${origin} ${terms}` : origin);

const fingerprintOf = (call: Call, target?: Target): string =>
  fingerprint(target ? [placeOf(target), target.tool] : call.method);

const CLIENT_KEY = `${META}clientInfo`;

const clientOf = ({ modern, params, exchange }: Call): unknown =>
  modern ? object(params._meta)[CLIENT_KEY] : exchange.envelope.init?.clientInfo;

/** What "always" binds. A form's definition also holds its record's present values, which each call may change. */
function lastingOf(call: Call, target?: Target): string {
  if (!target || !("pagewire/form" in object(target.tool._meta))) return call.approved as string;
  const { name, description, inputSchema } = target.tool;
  return fingerprint([placeOf(target), name, description, Object.keys(object(object(inputSchema).properties)).sort()]);
}

/** One share's access rules. Each request passes `admit` on its way in, and each response `release`. */
export class Guard {
  readonly share: LiveShare;
  readonly backend: Backend;
  readonly context: GateContext;
  readonly handles = new Handles((requestState) => {
    const channel = this.backend.open(() => {});
    channel.send(notification("notifications/pagewire/abandoned", { requestState }));
    channel.close();
  });

  constructor(share: LiveShare, backend: Backend, context: GateContext) {
    this.share = share;
    this.backend = backend;
    this.context = context;
  }

  get expired(): boolean {
    return this.context.clock.now() >= this.share.expires;
  }

  /** True if `admit` would pass the request on as it is, without waiting for anything. */
  admitsAtOnce(call: Call): boolean {
    const plain = call.params.requestState == null && call.method !== "tools/call";
    const runs =
      plain && !this.#isAhead(call) && !this.#isPaused(call) && verdict(this.share.access, call.method) === "run";
    return runs && (call.housekeeping || !refusalOfValues(call.request));
  }

  /** The request to send to the server. Rejects with a `Failure`. */
  async admit(call: Call): Promise<Message> {
    const { method, params } = call;
    let { request } = call;
    let approved: string | undefined;
    if (this.#isAhead(call)) await this.#renewPolicy(call);
    this.checkOpen(call);
    const refusal = refusalOfValues(request);
    if (refusal) throw refusal;
    let target: Target | undefined;
    try {
      if (method === "tools/call") call.target = target = await this.#target(call);
    } catch (thrown) {
      this.#noTarget(thrown);
    }
    // Nothing can cancel a promise, so a call that ended meanwhile must neither use up a handle nor ask.
    if (call.settled) return request;
    // The user wants to read which tool ran, even if it was reached through another.
    if (target && call.activity) call.activity.name = target.tool.name.slice(0, MAX_NAME);
    if (target?.frame) call.exchange.attribute(...target.frame);
    if (call.modern && target && !target.arguments)
      checkHeaders(target.tool.inputSchema, params.arguments, call.exchange.envelope.params);
    if (params.requestState != null) {
      const parked = this.handles.redeem(call, this.context.clock.now());
      if (!parked) {
        const reason = "This requestState is unknown, used, expired or for another call.";
        throw new Failure("bad_state", reason, { fate: "unknown", rpcCode: INVALID_PARAMS });
      }
      request = { ...request, params: { ...params, requestState: parked.state ?? undefined } };
      approved = parked.approved;
    }

    const { policy } = this.context;
    const { exchange } = call;
    call.ruled = policy;
    if (ruling(policy, this.share.access, call) === "ask") {
      call.approved = fingerprintOf(call, target);
      if (call.approved === approved) exchange.approved = "once";
      else if (this.share.always.includes(lastingOf(call, target)) && !mustAsk(policy, call))
        exchange.approved = "always";
      else {
        const seal = await this.#ask(call, target);
        exchange.approved = "once";
        if (seal)
          request = { ...request, params: { ...request.params, _meta: { ...object(params._meta), [SEAL_KEY]: seal } } };
      }
    }
    return request;
  }

  #isAhead(call: Call): boolean {
    return (call.exchange.envelope.policy ?? 0) > this.context.revision;
  }

  async #renewPolicy(call: Call): Promise<void> {
    const { clock, policyChanged, renew } = this.context;
    for (let tries = 0; tries < RENEWALS; tries++) {
      await new Promise<void>((resolve) => {
        const wake = () => {
          cancel();
          unsubscribe();
          resolve();
        };
        const [cancel, unsubscribe] = [clock.callLater(1000, wake), policyChanged.subscribe(wake)];
        renew();
      });
      if (call.settled || !this.#isAhead(call)) return;
    }
    throw new Failure("unavailable", "The app could not get the company's current policy.", { advice: "Try again." });
  }

  #isPaused(call: Call): boolean {
    return this.context.paused && !call.housekeeping;
  }

  /** Throws a `Failure` if the call may not start now. */
  checkOpen(call: Call): void {
    if (this.share.waiting && !/^(initialize|ping|server\/discover|subscriptions\/listen)$/.test(call.method)) {
      throw new Failure(
        "paused",
        "This share waits for its user to confirm it, since who is signed in may have changed.",
        {
          advice: "Ask them to open the app's tab and press Continue.",
        },
      );
    }
    if (this.#isPaused(call)) {
      throw new Failure("paused", "The user has paused agents.", { advice: "Ask them to resume in the app." });
    }
    if (this.expired) throw new Failure("closed", "This share expired.");
    if (this.context.clock.now() >= call.deadline) throw call.overTime();
    call.target?.verify?.();
    const { policy } = this.context;
    if (!call.ruled || call.ruled === policy || ruling(policy, this.share.access, call) === "run") return;
    const { approved } = call.exchange;
    if (!approved || (approved === "always" && mustAsk(policy, call))) {
      throw new Failure("denied", "The company's policy changed, and this call now needs the user's approval.");
    }
  }

  #target(call: Call): ReturnType<Backend["target"]> {
    return this.backend.target(call.name, this.share.access !== "full", object(call.params.arguments));
  }

  /** Throws, unless the share may leave it to the server to say that there is no such tool. */
  #noTarget(thrown: unknown): undefined {
    const { access } = this.share;
    const hides = namesTools(this.context.policy);
    if (!(thrown instanceof Failure)) throw thrown;
    if (access === "full" && !hides) return;
    if (access !== "read" && !(thrown.code === "no_tool" && hides)) throw thrown;
    // The backend's reason may name tools that this share does not list.
    throw new Failure("no_tool", "This share has no such tool.", LIST_AGAIN);
  }

  /** Resolves to the seal of the preview that the user approved, if the tool has one. */
  async #ask(call: Call, target?: Target): Promise<string | undefined> {
    const { questions } = this.context;
    const input = target?.arguments ?? object(call.params.arguments);
    target?.check?.(input);
    const preview = target?.preview && (await target.preview(input));
    const inFrame = target?.inFrame && (await target.inFrame());
    if (call.settled) return;
    if (questions.waiting.filter(({ share }) => share === this.share).length >= MAX_WAITING) {
      throw new Failure("busy", `${MAX_WAITING} calls already wait for the user's approval.`);
    }
    call.say("Waiting for the user's approval");
    // The question gets a copy, so that whoever draws it cannot change what runs.
    const shown = structuredClone(target ? input : call.params);
    const { name: tool = call.method, title, description, inputSchema, annotations } = object(target?.tool);
    const about = { title: text(title ?? object(annotations).title), description: text(description) };
    const schema = isObject(inputSchema) ? structuredClone(inputSchema) : undefined;
    let canAlways = !!target && !object(target.tool._meta)[ONCE_KEY];
    // Fits the question to the policy. Throws if no answer could let the call run.
    const review = () => {
      ruling(this.context.policy, this.share.access, call);
      canAlways &&= !mustAsk(this.context.policy, call);
    };
    review();
    let overruled: unknown;
    const unsubscribe = this.context.policyChanged.subscribe(() => {
      try {
        review();
        Object.assign(call.question ?? {}, { canAlways });
      } catch (failure) {
        overruled = failure;
        call.question?.answer("deny");
      }
    });
    const decision = await new Promise<Decision>((resolve) => {
      call.question = questions.open(
        this.share,
        {
          kind: "call",
          tool: tool as string,
          ...about,
          ...inFrame,
          schema,
          arguments: shown,
          canAlways,
          ...(preview && { preview: structuredClone(preview) }),
        },
        resolve,
      );
    });
    unsubscribe();
    if (overruled) throw overruled;
    if (decision === "lapsed") {
      throw new Failure("lapsed", "The user did not answer in time.", { advice: "Ask them to watch the app first." });
    }
    if (decision === "deny") throw new Failure("denied", "The user did not allow this.");
    const now = target && (await this.#target(call).catch((thrown) => this.#noTarget(thrown)));
    if (target && fingerprintOf(call, now) !== call.approved) {
      throw new Failure("tool_changed", "The tool changed while the user was deciding.", LIST_AGAIN);
    }
    call.target = now;
    if (decision === "always" && canAlways && !call.settled) this.share.always.push(lastingOf(call, target));
    return preview?.seal;
  }

  /** The server's response as the host may see it. */
  release(call: Call, given: Message): Message {
    const isUnmarked = isFailure(given) && !READS.has(call.method) && !(FATE_KEY in marksOf(given));
    const response = isUnmarked ? asAppError(given) : given;
    let { result } = response;
    if (!isObject(result)) return response;
    if (result.resultType === "input_required" && (call.approved || "requestState" in result)) {
      const requestState = this.handles.mint(call, result.requestState, this.context.clock.now());
      return { ...response, result: { ...result, requestState } };
    }
    if (call.method === "tools/call") return { ...response, result: withStructure(result, clientOf(call)) };
    if (!/^(tools|prompts|resources(\/templates)?)\/list$/.test(call.method)) return response;
    const { tools } = result;
    const [{ policy }, { access }] = [this.context, this.share];
    if ((access === "read" || namesTools(policy)) && Array.isArray(tools)) {
      result = { ...result, tools: tools.filter((tool) => isListed(policy, access, tool)) };
    }
    // A host may have no stream on which to hear of a change, and each share has lists of its own.
    if (call.modern) result = { ...result, ttlMs: 0, cacheScope: "private" };
    return { ...response, result };
  }
}
