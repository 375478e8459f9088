/** Judges an answer that is JSON or plain text, and came with a status of success. */

import { isObject, object } from "../wire/jsonrpc.ts";
import { proseOf, soundsGood } from "./words.ts";

export type Outcome = "accepted" | "refused" | "unknown";

/** Longer text is the thing that was asked for, and no message. */
const MAX_MESSAGE = 2000;

const hasContent = (part: unknown) => !!part && (typeof part !== "object" || Object.keys(part).length > 0);

/** `values` are those that were sent. An answer that repeats one says nothing by it, even if it is "failed". */
export function judgeData(text: string, values: string[], isSure: boolean): Outcome {
  const praises = (words: unknown) => soundsGood(proseOf(`${words}`, values));
  const sent = new Set(values);
  const parts: [key: string, value: unknown][] = [];
  let data: unknown;
  try {
    data = JSON.parse(text, (key, value) => {
      parts.push([key, value]);
      return value;
    });
  } catch {
    return isSure || !text.trim() || text.length > MAX_MESSAGE || praises(text) ? "accepted" : "unknown";
  }
  const isOwn = ([, value]: [string, unknown]) => typeof value === "object" || !sent.has(`${value}`);
  const own = Object.entries(object(data)).filter(isOwn);
  const { ok, success, status, error, errors } = Object.fromEntries(own);
  if (ok === false || success === false || [error, errors].some(hasContent) || /^(error|fail)/i.test(`${status}`))
    return "refused";
  if (isSure || ok === true || success === true || /^(ok|success)$/i.test(`${status}`)) return "accepted";
  const named = (name: RegExp, among = own) => among.flatMap(([key, value]) => (name.test(key) && value) || []);
  if (named(/errors$/i, parts).length) return "unknown";
  const messages = named(/^(err_?)?(msg|message)$|^(detail|reason)$/i).filter((one) => typeof one === "string");
  if (messages.length) return messages.every(praises) ? "accepted" : "unknown";
  if (named(/^(err_?)?(code|no)$|^(ret|status)$/i).some((code) => /^(?!2\d\d$)-?\d+$/.test(`${code}`)))
    return "unknown";
  const showsRecord =
    named(/^(uu)?id$|_id$|[a-z]Id$/, parts).length ||
    !parts.every(isOwn) ||
    parts.some(([, value]) => Array.isArray(value) && isObject(value[0]));
  const objects = (value: unknown) => value === false || (!!value && typeof value === "string" && !praises(value));
  return showsRecord || !parts.some(([, value]) => objects(value)) ? "accepted" : "unknown";
}
