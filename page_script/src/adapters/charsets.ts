/** Encodes a form in a character set other than UTF-8. A parsed page has lost its own, and scripts have no encoder. */

import { invalid } from "../forms/fill.ts";
import type { FormRequest } from "../forms/request.ts";
import { randomId } from "../wire/tokens.ts";

const tables = new Map<string, Map<string, number[]>>();

/** Each character's bytes, found by decoding every sequence of one or two. */
function tableOf(charset: string): Map<string, number[]> {
  const table = tables.get(charset) ?? new Map<string, number[]>();
  if (table.size) return table;
  const decoder = new TextDecoder(charset);
  const note = (...bytes: number[]) => {
    const text = decoder.decode(Uint8Array.from(bytes));
    if (text.includes("\ufffd")) return false;
    if (!table.has(text)) table.set(text, bytes);
    return true;
  };
  for (let lead = 0; lead < 256; lead++)
    if (!note(lead)) for (let trail = 0x40; trail < 255; trail++) note(lead, trail);
  tables.set(charset, table);
  return table;
}

/** The first character set in `names` that the browser knows, unless forms are sent as UTF-8 under it. */
export function legacyCharset(names: string): string | undefined {
  for (const name of names.split(/[\s,]+/)) {
    try {
      const { encoding } = new TextDecoder(name);
      return encoding.startsWith("utf") ? undefined : encoding;
    } catch {
      // A browser passes over a name that it does not know.
    }
  }
}

/** `request`, which is in UTF-8 and has these entries, in `charset`. Throws a `Failure` if that lacks a character. */
export function encoded(request: FormRequest, data: FormData, charset: string): FormRequest {
  const bytesOf = (text: string, name: string) =>
    Uint8Array.from(
      [...text.replace(/\r\n?|\n/g, "\r\n")].flatMap((character) => {
        const bytes = character < "\x80" ? character.charCodeAt(0) : tableOf(charset).get(character);
        if (bytes === undefined) throw invalid(`${name} has "${character}", which the app's ${charset} lacks.`);
        return bytes;
      }),
    );
  const headers = request.headers as Record<string, string>;
  if (request.body instanceof FormData) {
    const boundary = `----${randomId().replace(/\W/g, "")}`;
    const parts = [...data].flatMap(([name, value]) => {
      const quote = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
      const isText = typeof value === "string";
      const file = isText
        ? ""
        : `; filename=${quote(value.name)}\nContent-Type: ${value.type || "application/octet-stream"}`;
      const head = `--${boundary}\nContent-Disposition: form-data; name=${quote(name)}${file}\n\n`;
      return [bytesOf(head, name), isText ? bytesOf(value, name) : value, "\r\n"];
    });
    const type = { "Content-Type": `multipart/form-data; boundary=${boundary}` };
    return { ...request, headers: { ...headers, ...type }, body: new Blob([...parts, `--${boundary}--\r\n`]) };
  }
  if (headers["Content-Type"] === "text/plain") return { ...request, body: bytesOf(`${request.body}`, "The form") };
  const escaped = (text: string, name: string) =>
    Array.from(bytesOf(text, name), (byte) =>
      byte < 128 ? encodeURIComponent(String.fromCharCode(byte)) : `%${byte.toString(16).toUpperCase()}`,
    ).join("");
  const pairs = [...data].map(([name, value]) =>
    [name, (value as File).name ?? value].map((part) => escaped(part, name)),
  );
  const query = pairs.map((pair) => pair.join("=")).join("&");
  return request.method === "GET"
    ? { ...request, url: new URL(`?${query}`, request.url).href }
    : { ...request, body: query };
}
