/** MCP's optional fields. One of the wrong type makes an official client reject the whole list or result. */

import { isObject, type Json } from "../wire/jsonrpc.ts";

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const flag: Test = (value) => typeof value === "boolean";
const oneOf = (words: RegExp) => (value: unknown) => text(value) && words.test(value as string);
const listOf = (test: Test) => (value: unknown) => Array.isArray(value) && value.every(test);
const isSound = (value: Json) => Object.keys(soundFields(value)).length === Object.keys(value).length;

const TESTS: Record<string, Test> = {
  title: text,
  description: text,
  mimeType: text,
  size: Number.isInteger,
  _meta: isObject,
  annotations: isObject,
  execution: isObject,
  taskSupport: oneOf(/^(required|optional|forbidden)$/),
  icons: listOf((icon) => isObject(icon) && text(icon.src) && isSound(icon)),
  sizes: listOf(text),
  theme: oneOf(/^(light|dark)$/),
  readOnlyHint: flag,
  destructiveHint: flag,
  idempotentHint: flag,
  openWorldHint: flag,
  audience: listOf(oneOf(/^(user|assistant)$/)),
  priority: (value) => typeof value === "number" && value >= 0 && value <= 1,
  lastModified: oneOf(/^\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+(Z|[-+]\d\d:\d\d)$/),
};

/** A tool, a block or a result, without the optional fields that have the wrong type. */
export function soundFields(item: Json): Json {
  const sound = { ...item };
  for (const [key, value] of Object.entries(item)) {
    if (!Object.hasOwn(TESTS, key)) continue;
    if (!TESTS[key]?.(value)) delete sound[key];
    else if (key === "annotations" || key === "execution") sound[key] = soundFields(value as Json);
  }
  return sound;
}
