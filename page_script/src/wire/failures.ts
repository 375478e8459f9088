/** Why a request failed, and whether it ran. Programs read the code and the fate; the sentence is for people. */

import { classOf, stringify, TooLarge } from "./exact.ts";
import { INTERNAL_ERROR, isObject, type Json, type Message, object, type Reply, toolError } from "./jsonrpc.ts";
import { MAX_RESULT, MIB } from "./limits.ts";

/** `not_run`: the tool never started. `ran`: the app's server answered, perhaps with an error. `unknown`: neither. */
export type Fate = "not_run" | "unknown" | "ran";

/** docs/hosts.md says what each means. */
export type Code =
  | "app_error"
  | "bad_result"
  | "bad_state"
  | "busy"
  | "cancelled"
  | "closed"
  | "denied"
  | "internal"
  | "invalid"
  | "lapsed"
  | "limit"
  | "lost"
  | "no_tool"
  | "paused"
  | "read_only"
  | "tool_changed"
  | "unavailable";

export const FATE_KEY = "pagewire/fate";
const CODE_KEY = "pagewire/code";

const FATE_SENTENCES: Record<Fate, string> = {
  not_run: "The call did not run.",
  unknown: "The call may have run: check before you repeat it.",
  ran: "The call ran.",
};

type Request = Pick<Message, "method" | "params">;

interface Details {
  fate?: Fate;
  advice?: string;
  /** The host broke the protocol, so even a tool call is answered with a JSON-RPC error. */
  rpcCode?: number;
}

/** A request that did not succeed. `reason` and `advice` are whole sentences that leave the fate unsaid. */
export class Failure extends Error {
  readonly code: Code;
  readonly reason: string;
  readonly fate: Fate;
  readonly advice?: string;
  readonly rpcCode?: number;

  constructor(code: Code, reason: string, { fate = "not_run", advice, rpcCode }: Details = {}) {
    super([reason, FATE_SENTENCES[fate], advice].filter(Boolean).join(" "));
    this.code = code;
    this.reason = reason;
    this.fate = fate;
    this.advice = advice;
    this.rpcCode = rpcCode;
  }

  withFate(fate: Fate): Failure {
    return new Failure(this.code, this.reason, { ...this, fate });
  }

  /** The answer to `request`. A tool call fails as a tool error, because hosts show those to the model. */
  reply(request: Request, modern = false): Reply {
    const { code, fate, message, rpcCode } =
      this.fate === "not_run" && isContinuation(request) ? this.withFate("unknown") : this;
    if (request.method === "tools/list") {
      // The official Python client may list the tools after a call succeeded, and raise this as the call's error.
      const text = `${this.reason} ${this.advice ?? ""}`.trim();
      return { error: { code: rpcCode ?? INTERNAL_ERROR, message: text, data: { [CODE_KEY]: code } } };
    }
    const marks = { [FATE_KEY]: fate, [CODE_KEY]: code };
    return request.method === "tools/call" && !rpcCode
      ? { result: { ...toolError(message), _meta: marks, ...(modern && { resultType: "complete" }) } }
      : { error: { code: rpcCode ?? INTERNAL_ERROR, message, data: marks } };
  }
}

/** A request that brings the host's input continues a call that has begun. */
export const isContinuation = ({ params }: Request): boolean =>
  params?.requestState != null || Object.keys(object(params?.inputResponses)).length > 0;

export const isFailure = ({ result, error }: Reply): boolean => error != null || result?.isError === true;

/** The object in a response that holds the fate and the code: `error.data`, or a result's `_meta`. */
export const marksOf = ({ result, error }: Reply): Json => object(error ? error.data : result?._meta);

/** A response that names no fate is a server's own answer, so its call ran. */
export function fateOf(response: Reply): Fate {
  const fate = isFailure(response) && marksOf(response)[FATE_KEY];
  return fate === "not_run" || fate === "unknown" ? fate : "ran";
}

/** Marks a server's own error as `ran`, whatever it claims: a tool may pass on the failure of a call that it made. */
export function asAppError<Response extends Reply>(response: Response): Response {
  const [part, key] = response.error ? (["error", "data"] as const) : (["result", "_meta"] as const);
  const body = object(response[part]);
  if (!isFailure(response) || !isObject(body[key] ?? {})) return response;
  const marks = { ...object(body[key]), [FATE_KEY]: "ran", [CODE_KEY]: "app_error" };
  return { ...response, [part]: { ...body, [key]: marks } };
}

/** The message of whatever was thrown. */
export function reasonOf(thrown: unknown): string {
  try {
    const { message } = object(thrown);
    if (message && typeof message === "string") return message;
    return (typeof thrown === "object" ? thrown && stringify(thrown) : String(thrown ?? "")) || "No reason was given";
  } catch {
    return `An unreadable ${classOf(thrown)} was thrown`;
  }
}

export const resultTooLarge = (): Failure =>
  new Failure("bad_result", `The result is over the limit of ${MAX_RESULT / MIB} MiB.`, {
    fate: "ran",
    advice: "Ask for less at a time.",
  });

export const resultNotJson = (thrown: unknown): Failure =>
  thrown instanceof TooLarge
    ? resultTooLarge()
    : new Failure("bad_result", `The result is not JSON: ${reasonOf(thrown)}.`, { fate: "ran" });

/** Why a call failed. Undefined if it did not. */
export const codeOf = (response: Message): Code | undefined =>
  isFailure(response) ? (marksOf(response)[CODE_KEY] as Code | undefined) : undefined;
