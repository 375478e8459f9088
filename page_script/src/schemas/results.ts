/** Makes a tool's result one that the official clients accept, or says truly why it cannot be. */

import { parse, stringify, TooLarge } from "../wire/exact.ts";
import { Failure, reasonOf, resultTooLarge } from "../wire/failures.ts";
import { isObject, type Json, object } from "../wire/jsonrpc.ts";
import { MAX_DEPTH } from "../wire/values.ts";
import { soundFields } from "./fields.ts";
import type { CheckedTool } from "./tools.ts";
import { typeOf } from "./validation.ts";

/** The types of picture that models take, by their first bytes. */
const PICTURES = Object.entries({ png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s });

/** The media type of a picture that starts with these bytes, each given as one character. */
export const pictureType = (start: string): string | undefined =>
  PICTURES.filter(([, magic]) => magic.test(start)).map(([name]) => `image/${name}`)[0];

/** The bytes of an `ArrayBuffer`, or of a view of one. */
export const bytesOf = (value: ArrayBuffer | ArrayBufferView): Uint8Array =>
  ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);

export function base64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode.apply(null, bytes.subarray(at, at + 8192) as never);
  return btoa(binary);
}

/** Binary data as base64, with the media type that it shows. Pages also give bytes, and `data:` URLs. */
function binary(given: unknown, field: string): [data: string, type?: string] {
  const text = object(given).byteLength === undefined ? given : base64(bytesOf(given as ArrayBuffer));
  try {
    const [prefix = "", type] = /^data:([^;,]*)[^,]{0,200};base64,/.exec(text as string) ?? [];
    const bytes = atob((text as string).slice(prefix.length));
    return [btoa(bytes), type || pictureType(bytes)];
  } catch {
    throw TypeError(`${field} is not base64`);
  }
}

function soundBlock(given: unknown, index: number): Json {
  const at = `content[${index}]`;
  const block = soundFields(object(given));
  const need = (value: unknown, field: string) => {
    if (value == null) throw TypeError(`${at} has no ${field}`);
    return typeof value === "string" ? value : stringify(value, true);
  };
  const address = (uri: unknown) => need(uri && `${uri}`, "uri");
  const { type } = block;
  if (type === "text") return { ...block, text: need(block.text, "text") };
  if (type === "image" || type === "audio") {
    const [data, shown] = binary(block.data, `${at}.data`);
    return { ...block, data, mimeType: need(block.mimeType ?? shown, "mimeType") };
  }
  if (type === "resource_link")
    return { ...block, uri: address(block.uri), name: need(block.name ?? address(block.uri), "name") };
  if (type !== "resource") throw TypeError(`${at} is of no type that MCP has`);
  const { text, blob, ...resource } = soundFields(object(block.resource));
  const body = blob == null ? { text: need(text, "text") } : { blob: binary(blob, `${at}.resource.blob`)[0] };
  return { ...block, resource: { ...resource, uri: address(resource.uri), ...body } };
}

/** What a result's text may stand for: the value whose JSON it is, or itself. */
function readings(content: Json[]): unknown[] {
  const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  try {
    return [parse(stringify(parse(text), true, MAX_DEPTH)), text];
  } catch {
    return [text];
  }
}

const asObject = (value: unknown) => (typeOf(value) === "object" ? (value as Json) : { result: value });

/** The commonest result, one text and nothing else, has nothing to mend. */
function isPlainText(result: Json): boolean {
  const { content } = result;
  const block = object(Array.isArray(content) && content.length === 1 && content[0]);
  const isText = block.type === "text" && typeof block.text === "string";
  return isText && Object.keys(block).length === 2 && Object.keys(result).length === 1;
}

/** Throws a `Failure` whose fate is `ran`. */
export function soundResult(given: Json, tool: CheckedTool): Json {
  if (!tool.definition?.outputSchema && isPlainText(given)) return given;
  // Neither of these is the call's answer yet.
  if ((given.resultType ?? "complete") !== "complete" || isObject(given.task)) return given;
  const { content: blocks = [], structuredContent, isError, ...rest } = soundFields(given);
  let content: Json[];
  let values: unknown[] = [];
  try {
    if (!Array.isArray(blocks)) throw TypeError("content is not a list");
    content = blocks.map(soundBlock);
    if (structuredContent != null) values = [parse(stringify(structuredContent, true, MAX_DEPTH))];
  } catch (thrown) {
    if (thrown instanceof TooLarge) throw resultTooLarge();
    throw new Failure("bad_result", `The result is malformed: ${reasonOf(thrown)}.`, { fate: "ran" });
  }
  const result = { ...rest, content, ...(isError != null && { isError: !!isError }) };
  if (!tool.definition?.outputSchema)
    return values.length ? { ...result, structuredContent: asObject(values[0]) } : result;

  if (!values.length && !isError) values = readings(content);
  const candidates = values.flatMap((value) => [asObject(value), { result: value }]);
  const fitting = candidates.find((candidate) => !tool.problemWith(candidate));
  if (fitting) return { ...result, structuredContent: fitting };
  if (isError) return result;
  const problem = tool.problemWith(candidates[0] as Json);
  console.warn(`Pagewire: a result of "${tool.definition.name}" breaks its outputSchema: ${problem}.`);
  throw new Failure("bad_result", `The result breaks the tool's outputSchema: ${problem}.`, {
    fate: "ran",
    advice: `It returned: ${stringify(values[0])}`,
  });
}
