/** A tool's arguments: their schema for hosts, and their values in a call. */

import { invalid } from "../../forms/fill.ts";
import { LongNumber, stringify } from "../../wire/exact.ts";
import type { Json } from "../../wire/jsonrpc.ts";
import { fileOf } from "../values.ts";
import type { AdapterTool, Argument } from "./format.ts";
import { isFile } from "./requests.ts";
import { isRecord, own } from "./templates.ts";

const TEXT = { type: "string" };
const FILE = {
  type: "object",
  properties: { name: TEXT, text: TEXT, base64: TEXT, type: TEXT },
  required: ["name"],
  additionalProperties: false,
};

function schemaOf({ list, optional, title, description, default: usual, ...rules }: Argument): Json {
  const isUpload = rules.type === "file";
  // A bound such as 2^63 is rounded, since no argument that large gets through.
  const one = isUpload ? FILE : JSON.parse(stringify(rules));
  const hint = isUpload ? `${description ?? ""} A file: its name, and its text or base64.`.trim() : description;
  const shown = [usual].flat().some((value) => value instanceof LongNumber) ? undefined : usual;
  const notes = Object.entries({ title, description: hint, default: shown }).filter(([, note]) => note !== undefined);
  return { ...(list ? { type: "array", items: one } : one), ...Object.fromEntries(notes) };
}

export function inputSchemaOf(tool: AdapterTool): Json {
  const all = Object.entries(tool.arguments ?? {});
  const required = all.flatMap(([name, argument]) => (argument.optional || "default" in argument ? [] : name));
  const properties = Object.fromEntries(all.map(([name, argument]) => [name, schemaOf(argument)]));
  return { type: "object", properties, ...(required.length && { required }), additionalProperties: false };
}

/** Every argument, as undefined if it is absent. The script has checked the shape and the numbers of `input`. */
export function argumentsOf(tool: AdapterTool, input: Json): Json {
  const entries = Object.entries(tool.arguments ?? {}).map(([name, argument]) => {
    const value = own(input, name) ?? argument.default;
    for (const one of [value ?? []].flat()) {
      if (argument.type === "file") fileOf(one, name);
      const parts = argument.type === "object" ? Object.values(one as Json).flat() : [];
      if (parts.some((part) => Array.isArray(part) || (isRecord(part) && !isFile(part))))
        throw invalid(`${name} takes plain values, files and lists of these.`);
    }
    return [name, value];
  });
  return Object.fromEntries(entries);
}
