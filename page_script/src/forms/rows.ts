/** Forms of one name that send different things, as when each row of a list has its own. A call must say which. */

import { type Json, object } from "../wire/jsonrpc.ts";
import type { Form } from "./controls.ts";
import { lineOf } from "./text.ts";

/** The argument that chooses one. */
export const ROW = "which_row";
const MAX_LABEL = 150;

/** Each form by the text of the largest element that holds no other of them. */
export function rowsOf(forms: Form[]): Map<string, Form> {
  const counts = new Map<Element, number>();
  for (const form of forms)
    for (let node = form.parentElement; node; node = node.parentElement) counts.set(node, (counts.get(node) ?? 0) + 1);
  const rows = new Map<string, Form>();
  for (const form of forms) {
    let row: Element = form;
    while (row.parentElement && counts.get(row.parentElement) === 1) row = row.parentElement;
    const text = [...lineOf(row).replace(/^[| ]+|[| ]+$/g, "")].slice(0, MAX_LABEL).join("");
    rows.set(text && !rows.has(text) ? text : `${text} #${rows.size + 1}`.trim(), form);
  }
  return rows;
}

/**
 * One schema for all rows. A field whose present value differs between them is required, since no one default would
 * be true.
 */
export function withRows(schemas: Json[], labels: string[]): Json {
  const [{ properties, required, ...rest }] = schemas as [Json];
  const fields = Object.entries(properties as Record<string, Json>).map(([key, property]) => {
    const own = JSON.stringify(property.default);
    const isAlike = schemas.every((schema) => JSON.stringify(object(object(schema.properties)[key]).default) === own);
    return { key, isAlike, property: isAlike ? property : { ...property, default: undefined } };
  });
  return {
    ...rest,
    properties: {
      [ROW]: { type: "string", title: "Row", enum: labels },
      ...Object.fromEntries(fields.map(({ key, property }) => [key, property])),
    },
    required: [
      ...new Set([ROW, ...(required as string[]), ...fields.flatMap(({ key, isAlike }) => (isAlike ? [] : key))]),
    ],
  };
}
