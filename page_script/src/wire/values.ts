/** Which values may cross between a host and a server. */

import { isWellFormed, LongNumber } from "./exact.ts";
import { Failure } from "./failures.ts";
import { error, INVALID_PARAMS, isObject, type Json, type Message, object } from "./jsonrpc.ts";

/** The official Python client reads no deeper than 200 levels, with the message around the value. */
export const MAX_DEPTH = 190;
/** The most bytes of text that a result may hold twice. */
const MAX_COPY = 4096;
const JSON_BUT_NO_OBJECT = /^\s*(["[]|(-?(0|[1-9]\d*)([.eE][-+.\deE]*)?|true|false|null)\s*$)/;

/** What in `value` would not arrive as it is, in words that follow its name. Undefined if all of it would. */
export function flawIn(value: unknown, depth = 0): string | undefined {
  if (typeof value === "string") return isWellFormed(value) ? undefined : " holds half a character";
  if (typeof value !== "object" || !value) return;
  if (value instanceof LongNumber) {
    const size = /[.e]/i.test(value.text) ? "long" : "large";
    return ` is ${value.text.slice(0, 40)}, a number too ${size} to be exact in this app`;
  }
  if (depth > MAX_DEPTH) return " is nested too deeply";
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) {
      const flaw = flawIn(value[at], depth + 1);
      if (flaw) return `[${at}]${flaw}`;
    }
    return;
  }
  for (const key of Object.keys(value)) {
    // Copying an object turns this key into its prototype, whose fields no schema has checked.
    const flaw =
      key === "__proto__"
        ? " is a name that a page cannot keep"
        : flawIn(key) || flawIn((value as Json)[key], depth + 1);
    if (flaw) return `.${key.slice(0, 100)}${flaw}`;
  }
}

/** Why a host's request may not be given to a server. Undefined if it may. */
export function refusalOfValues({ method, params }: Message): Failure | undefined {
  if (isObject(params?.arguments ?? {}) && !flawIn(params)) return;
  const { _meta, ...rest } = object(params);
  // The token only goes back to the host, as it was written.
  const { progressToken, ...meta } = object(_meta);
  const flaw = isObject(rest.arguments ?? {}) ? flawIn({ ...rest, _meta: meta }) : ".arguments must be an object";
  if (!flaw) return;
  return new Failure("invalid", `Invalid arguments: ${flaw.replace(/^\.(arguments\.)?/, "")}.`, {
    advice: flaw.endsWith("in this app") ? "Send it as a string, if the tool takes one." : undefined,
    rpcCode: method === "tools/call" ? undefined : INVALID_PARAMS,
  });
}

/** A host's answer to a server's question, or an error in its place if it would not arrive as it is. */
export function checkedAnswer(answer: Message): Message {
  const flaw = flawIn(answer.result);
  return flaw ? error(answer.id, INVALID_PARAMS, `The host's answer was refused: result${flaw}.`) : answer;
}

/**
 * A tool's result, with `structuredContent` if its text is JSON but no object. Gemini CLI would make that field from
 * the text, and then reject it. `client` is the host's `clientInfo`.
 */
export function withStructure(result: Json, client: unknown): Json {
  const blocks = Array.isArray(result.content) ? result.content : [];
  const { text } = object(blocks[0]);
  if (result.structuredContent != null || typeof text !== "string" || !JSON_BUT_NO_OBJECT.test(text)) return result;
  // Some hosts show the model this field alone, so it must hold every text or be absent. Gemini CLI never shows it.
  const texts = blocks.map((block) => object(block).text).filter((other) => typeof other === "string");
  const isShort = texts.reduce((size, other) => size + other.length, 0) <= MAX_COPY;
  const needsOne = /gemini/i.test(object(client).name as string);
  if (!isShort && !needsOne) return result;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return result;
  }
  // Clients hold even an error's structured result against the tool's `outputSchema`.
  if (result.isError || !isShort || new TextEncoder().encode(texts.join("")).length > MAX_COPY)
    return needsOne ? { ...result, structuredContent: { note: "The result is in content." } } : result;
  const isSame = typeof value !== "string" && !/\d{16}/.test(text) && !flawIn(value) && JSON.stringify(value) === text;
  return { ...result, structuredContent: { result: texts.length > 1 ? texts : isSame ? value : text } };
}
