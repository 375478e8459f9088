/** Fills `{name}` in. Each function escapes values for one kind of place, and gives undefined if one is absent. */

import { invalid } from "../../forms/fill.ts";
import { isWellFormed, LongNumber } from "../../wire/exact.ts";
import { isObject, type Json } from "../../wire/jsonrpc.ts";

/** A value by its name. Undefined if it is absent. */
export type Lookup = (name: string) => unknown;

const PLACEHOLDER = /\{\{|\{([A-Za-z_]\w*)\}/g;
const WHOLE = /^\{([A-Za-z_]\w*)\}$/;
/** Proxies and servers may each decode a path once more, and some cut a segment at a semicolon. */
const SEPARATOR = /[/\\\p{Cc}]|%(25)*(2f|5c|00)/iu;
const DOTS = /^(\.|%(25)*2e){0,2}\s*(;|%(25)*3b|$)/i;
/** A browser would trim the spaces, and refuses the rest. */
const NOT_HEADER = /[^\t -~\xa0-\xff]|^[ \t]|[ \t]$/;

export const isRecord = (value: unknown): value is Json => isObject(value) && !(value instanceof LongNumber);

/** A member of a record or a list, and never one of its prototype. */
export const own = (holder: unknown, key: string): unknown =>
  (isRecord(holder) || (Array.isArray(holder) && key !== "length")) && Object.hasOwn(holder, key)
    ? (holder as Json)[key]
    : undefined;

/** The names that a template, or any string inside it, uses. */
export function namesIn(template: unknown): string[] {
  if (typeof template === "string") return [...template.matchAll(PLACEHOLDER)].flatMap(([, name]) => name ?? []);
  return isRecord(template) || Array.isArray(template) ? Object.values(template).flatMap(namesIn) : [];
}

/** Undefined for a list, a record and null. */
export function scalarText(value: unknown): string | undefined {
  if (value instanceof LongNumber) return value.text;
  return typeof value === "object" || value === undefined ? undefined : `${value}`;
}

/** Each plain value inside `value`, as text. */
export const textsIn = (value: unknown): string[] =>
  isRecord(value) || Array.isArray(value) ? Object.values(value).flatMap(textsIn) : [scalarText(value) ?? []].flat();

export function fillText(template: string, lookup: Lookup, escaped = (text: string, _name: string) => text) {
  if (namesIn(template).some((name) => lookup(name) === undefined)) return;
  return template.replace(PLACEHOLDER, (_, name?: string) => {
    if (!name) return "{";
    const text = scalarText(lookup(name));
    if (text === undefined) throw invalid(`${name} must be text or a number here.`);
    if (!isWellFormed(text)) throw invalid(`${name} holds half a character.`);
    return escaped(text, name);
  });
}

function checkSegment(text: string, name: string): string {
  if (SEPARATOR.test(text) || DOTS.test(text))
    throw invalid(`${name} goes into an address, so it cannot be empty, "." or "..", or hold a slash.`);
  return text;
}

export function fillPath(template: string, lookup: Lookup): string | undefined {
  const segments = template.split("/").map((segment) => {
    const [name] = namesIn(segment);
    const filled = fillText(segment, lookup, (text, own) => encodeURIComponent(checkSegment(text, own)));
    // Harmless parts may add up to one that is not.
    if (name && filled) checkSegment(fillText(segment, lookup) as string, name);
    return filled;
  });
  return segments.includes(undefined) ? undefined : segments.join("/");
}

export function fillHeader(template: string, lookup: Lookup): string | undefined {
  return fillText(template, lookup, (text, name) => {
    if (NOT_HEADER.test(text))
      throw invalid(`${name} goes into a header, so it must be one line of Latin text with no space at its ends.`);
    return text;
  });
}

/** An escape by code means the same in a name and between quotes. */
export function fillSelector(template: string, lookup: Lookup): string | undefined {
  return fillText(template, lookup, (text, name) => {
    if (!text || text.includes("\0")) throw invalid(`${name} cannot be empty, or hold a null character.`);
    return Array.from(text, (character) => `\\${character.codePointAt(0)?.toString(16)} `).join("");
  });
}

/** The keys of a JSON Pointer. */
export function fillPointer(template: string, lookup: Lookup): string[] | undefined {
  const keys = template.split("/").map((key) => fillText(key.replaceAll("~1", "/").replaceAll("~0", "~"), lookup));
  return keys.includes(undefined) ? undefined : (keys.slice(1) as string[]);
}

/** The first record, with the changes that the others make to it. */
function startOf(templates: unknown, lookup: Lookup): Json | undefined {
  const [first, ...others] = [templates].flat().map((template) => {
    const record = fillData(template, lookup);
    if (record !== undefined && !isRecord(record)) throw invalid(`${namesIn(template)} is not a record.`);
    return record;
  });
  const changes = others.filter((change) => change !== undefined);
  if (!first && changes.length) throw invalid(`It needs the record ${namesIn(templates)[0]}, to change it.`);
  const added = changes.flatMap((change) => Object.keys(change)).find((key) => own(first, key) === undefined);
  if (added !== undefined)
    throw invalid(
      `The record has no field ${JSON.stringify(added)}.`,
      `It has ${Object.keys(first as Json).join(", ")}.`,
    );
  return first && Object.fromEntries([first, ...changes].flatMap((record) => Object.entries(record)));
}

/** JSON of the template's shape. `present` is what a record already has in this place. */
export function fillData(template: unknown, lookup: Lookup, present?: unknown): unknown {
  if (typeof template === "string") {
    const name = WHOLE.exec(template)?.[1];
    return name && typeof lookup(name) !== "string" ? lookup(name) : fillText(template, lookup);
  }
  // What is empty only because its values are absent is absent too: `[]` would clear the app's list.
  if (Array.isArray(template)) {
    const items = template.map((item) => fillData(item, lookup)).filter((item) => item !== undefined);
    return items.length || !template.length ? items : undefined;
  }
  if (!isRecord(template)) return template;
  const { "...": records = [], ...rest } = template;
  if (!Object.keys(template).length) return {};
  const start = startOf(records, lookup) ?? (isRecord(present) ? present : undefined);
  const members = Object.entries(rest)
    .map(([key, member]) => [key, fillData(member, lookup, own(start, key))])
    .filter(([, member]) => member !== undefined);
  return start || members.length ? Object.fromEntries([...Object.entries(start ?? {}), ...members]) : undefined;
}
