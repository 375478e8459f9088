/** Turns whatever a page's function returns or throws into a tool result. */

import { base64, bytesOf, pictureType } from "../schemas/results.ts";
import { classOf, parse, stringify } from "../wire/exact.ts";
import { Failure, reasonOf, resultNotJson, resultTooLarge } from "../wire/failures.ts";
import { isObject, type Json, object, toolError } from "../wire/jsonrpc.ts";
import { MAX_RESULT } from "../wire/limits.ts";
import { decode, refusalOf, startOf, textOf } from "./responses.ts";

const BYTES = "application/octet-stream";
export const TEXTUAL = /^text\/|[/+](x-)?(nd)?(json|xml|yaml|javascript|csv|sql|www-form-urlencoded)\b|charset=/i;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what text lacks, unless it is UTF-16
const BINARY = /^%PDF-|^(?!\xff\xfe|\xfe\xff).*[\0-\x06]/s;
/** What Chromium, Firefox and WebKit say when a request fails, also by a redirect to another origin's sign-in. */
const FETCH_FAILED = /^(Failed to fetch|NetworkError when attempting to fetch resource\.|Load failed)$/;

const textResult = (text: string): Json => ({ content: [{ type: "text", text }] });

/** The object in `value`, if that is the JSON text of one. */
export function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" && value[0] === "{" ? parse(value) : value;
  } catch {
    return value;
  }
}

function isBlock(block: unknown): boolean {
  const { type, text, data, resource, uri } = object(block);
  const isKnown = typeof type === "string" && /^(text|image|audio|resource(_link)?)$/.test(type);
  return isKnown && (text ?? data ?? resource ?? uri) !== undefined;
}

const BLOCK_KEY = /^(type|text|data|mimeType|resource|uri|name|title|description|size|icons|annotations|_meta)$/;

/** Back ends return pages of rows as `{content: […], total}` too, and clients drop the keys that MCP lacks. */
function isResult({ content, isError, structuredContent, _meta, resultType, ...rest }: Json): boolean {
  if (!Array.isArray(content) || !content.every(isBlock)) return false;
  if ((isError ?? structuredContent ?? _meta ?? resultType) !== undefined) return true;
  return !Object.keys(rest).length && content.every((block) => Object.keys(block).every((key) => BLOCK_KEY.test(key)));
}

/** Text as text, a picture or a sound as such, and any other bytes as a resource. */
function ofBytes(bytes: Uint8Array, type: string, name = "result"): Json {
  if (bytes.length > MAX_RESULT) throw resultTooLarge();
  if (!bytes.length) return textResult("Done.");
  const start = startOf(bytes);
  const picture = pictureType(start);
  // Some servers add a character set to every type, and some name no type.
  const looksBinary = BINARY.test(start) && !/utf-16/i.test(type);
  const text = !picture && !looksBinary && (!type || TEXTUAL.test(type)) ? decode(bytes, type) : undefined;
  if (text !== undefined) return textResult(text);
  const mimeType = picture ?? (type.split(";")[0]?.trim().toLowerCase() || BYTES);
  const data = base64(bytes);
  if (picture || mimeType.startsWith("audio/"))
    return { content: [{ type: picture ? "image" : "audio", data, mimeType }] };
  // The response's own address may hold a secret.
  const uri = `attachment:${encodeURIComponent(name.replace(/\p{Cs}/gu, ""))}`;
  return { content: [{ type: "resource", resource: { uri, mimeType, blob: data } }] };
}

async function ofResponse(response: Response): Promise<Json> {
  const { headers, ok } = response;
  if (!ok) return toolError(refusalOf(response, await textOf(response)) as string);
  const name = /filename="?([^";]+)/i.exec(headers.get("content-disposition") ?? "")?.[1];
  const result = ofBytes(bytesOf(await response.arrayBuffer()), headers.get("content-type") ?? "", name);
  const { text } = object((result.content as Json[])[0]);
  if (typeof text !== "string") return result;
  const refusal = refusalOf(response, text);
  if (refusal) return toolError(refusal);
  const body = text.includes('"content"') && parsed(text);
  return isObject(body) && isResult(body) ? body : result;
}

/** A `Response` or a `Blob`, which is read. Rejects with a `Failure`. */
async function ofBody(body: Response | Blob): Promise<Json> {
  try {
    if (classOf(body) === "Response") return await ofResponse(body as Response);
    return ofBytes(bytesOf(await body.arrayBuffer()), body.type, (body as File).name);
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    throw new Failure("bad_result", `The result could not be read: ${reasonOf(thrown)}.`, { fate: "ran" });
  }
}

/** Throws or rejects with a `Failure` if the value cannot be sent as it is. */
export function resultOf(value: unknown): Json | Promise<Json> {
  if (typeof value === "string") return textResult(value);
  if (value === undefined) return textResult("Done.");
  try {
    const kind = classOf(value);
    if (/^(Response|Blob|File)$/.test(kind)) return ofBody(value as Blob);
    if (kind === "ReadableStream") return ofBody(new Response(value as ReadableStream));
    if (/^(ArrayBuffer|Uint8Array|DataView)$/.test(kind)) return ofBytes(bytesOf(value as ArrayBuffer), BYTES);
    if (/Error$|Exception$/.test(kind) || value instanceof Error) return toolError(reasonOf(value));
    if (isObject(value) && isResult(value)) return value;
    const result = textResult(stringify(value, true));
    return object(value).isError === true ? { ...result, isError: true } : result;
  } catch (thrown) {
    throw thrown instanceof Failure ? thrown : resultNotJson(thrown);
  }
}

export async function errorOf(thrown: unknown): Promise<Json> {
  if (classOf(thrown) === "Response") {
    const response = thrown as Response;
    const text = await textOf(response).catch(() => "");
    return toolError(refusalOf(response, text) ?? `HTTP ${response.status}: ${text}`);
  }
  const reason = reasonOf(thrown);
  return toolError(
    FETCH_FAILED.test(reason) ? `${reason} (the network is down, or the user must sign in again)` : reason,
  );
}
