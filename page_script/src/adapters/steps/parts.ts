/** Finds parts of a page, of JSON, of text and of an address. All take time in proportion to their input. */

import { attribute, type Control, controlsOf, type Form, isCheckable } from "../../forms/controls.ts";
import { linesOf } from "../../forms/text.ts";
import { parse } from "../../wire/exact.ts";
import { urlOf } from "../fetched.ts";
import { readPart } from "../reading.ts";
import { Misfit } from "../values.ts";
import type { Reading } from "./format.ts";

/** Some APIs start their JSON with this, so that it cannot run as a script. */
const GUARD = /^\ufeff?(\)\]\}',?|while\(1\);|for ?\(;;\);)?/;

export function select(root: ParentNode, selector: string): Element[] {
  try {
    return [...root.querySelectorAll(selector)];
  } catch {
    throw new Misfit(`The adapter's ${JSON.stringify(selector)} is not a CSS selector that this browser knows.`);
  }
}

/** Undefined if it is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return parse(text.replace(GUARD, ""));
  } catch {
    return undefined;
  }
}

/** What a form would send under `name`. Checkboxes that share it, and a multiple choice, give one list. */
function fieldValues(root: ParentNode, name: string): unknown[] {
  const all = (root as Element).localName === "form" ? controlsOf(root as Form) : select(root, "input,select,textarea");
  const controls = ([root, ...all] as Control[]).filter((one) => one.localName !== "form" && one.name === name);
  const values = controls.flatMap((one) => {
    if (one.options) return [...one.options].flatMap(({ selected, value }) => (selected ? value : []));
    return isCheckable(one) && !one.checked ? [] : one.value;
  });
  const isList = controls.some((one) => one.options && one.multiple);
  return isList || controls.filter(({ type }) => type === "checkbox").length > 1 ? [values] : values;
}

/** The values that a reading takes from an element of the page at `url`. */
export function valuesOf(node: ParentNode, reading: Reading, field: string | undefined, url: string): unknown[] {
  const element = node as Control;
  if (reading.attribute)
    return [(node.nodeType === 1 && attribute(element, reading.attribute)) ?? false].filter((one) => one !== false);
  if (field) return fieldValues(node, field);
  if (reading.text) return [readPart(node, url)];
  if (/^(input|select|textarea)$/.test(element.localName)) return [element.value];
  return [/^(script|pre)$/.test(element.localName) ? element.textContent : linesOf(node).join("\n")];
}

export function between(text: string, after = "", before?: string): string | undefined {
  const start = text.indexOf(after);
  const end = before ? text.indexOf(before, start + after.length) : text.length;
  return start < 0 || end < 0 ? undefined : text.slice(start + after.length, end);
}

export function partOfAddress(address: string, base: string, { segment, parameter }: Reading): string | undefined {
  const url = urlOf(address, base);
  if (parameter) return url?.searchParams.get(parameter) ?? undefined;
  const found = url?.pathname
    .split("/")
    .filter(Boolean)
    .at(segment as number);
  try {
    return found && decodeURIComponent(found);
  } catch {
    return undefined;
  }
}
