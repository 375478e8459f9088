/** The JSON Schema of a form's fields. What a field sends when a call leaves it out is its `default`. */

import type { Json } from "../wire/jsonrpc.ts";
import { attribute, type Control, stateOf } from "./controls.ts";
import {
  choicesOf,
  DESCRIPTION,
  type Field,
  fieldValue,
  type Group,
  isBlank,
  isMultiple,
  isNumeric,
  isSecret,
  isSwitch,
  labelOf,
  type Reader,
} from "./fields.ts";
import { lineOf } from "./text.ts";

const SHAPES: Record<string, string> = {
  "datetime-local": "YYYY-MM-DDThh:mm",
  time: "hh:mm",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
};

const numberIn = (text: string) => (text && Number.isFinite(+text) ? +text : undefined);

function numberSchema(control: Control): Json {
  const isRange = control.type === "range";
  const minimum = numberIn(control.min) ?? (isRange ? 0 : undefined);
  const step = numberIn(control.step || "1");
  // Steps count from the minimum, or else from the first value. JSON Schema's count from zero.
  const base = numberIn(control.min) ?? numberIn(control.defaultValue) ?? 0;
  return {
    type: "number",
    minimum,
    maximum: numberIn(control.max) ?? (isRange ? 100 : undefined),
    multipleOf: step && step > 0 && base % step === 0 ? step : undefined,
  };
}

function groupSchema(group: Group, isEmpty: boolean, asNumber: boolean): Json {
  const [control] = group;
  if (isSwitch(group)) return { type: "boolean" };
  const choices = choicesOf(group);
  if (choices) {
    const titles = new Map(choices.map((one) => [one.value, "text" in one ? one.label : labelOf(one)]));
    const anyOf = [...titles].map(([value, title]) => ({ const: value, title }));
    const one = { type: "string", enum: [...titles.keys()], anyOf };
    return isMultiple(group) ? { type: "array", items: one } : one;
  }
  // Null clears it.
  if (asNumber)
    return {
      ...numberSchema(control),
      nullable: (!isEmpty && !control.required && control.type === "number") || undefined,
    };
  const { type, pattern, required, minLength, maxLength } = control;
  return {
    type: "string",
    // The format would rule out "", which clears a date.
    format: type === "date" && (isEmpty || required) ? type : undefined,
    // HTML's pattern is for the whole value, and not for an empty one.
    pattern: pattern ? `^(?:${pattern})${required ? "" : "?"}$` : undefined,
    minLength: required && minLength > 0 ? minLength : undefined,
    maxLength: maxLength >= 0 ? maxLength : undefined,
  };
}

/** A field's name for people, and what the page wrote about it for agents. */
function wordsOf({ groups }: Field): [label?: string, description?: string | null] {
  const controls = groups.flat();
  const [control] = groups[0];
  const own = controls.map((one) => attribute(one, DESCRIPTION)).find(Boolean);
  if (!controls[1] && control.type !== "radio")
    return [labelOf(control), own ?? attribute(control, "aria-description")];
  const fieldset = control.closest("fieldset");
  const around = controls.every((one) => fieldset?.contains(one)) ? fieldset : null;
  const legend = around?.querySelector("legend");
  const label = groups[1] ? groups.flatMap(([one]) => labelOf(one) ?? []).join("; ") : "";
  return [label || (legend ? lineOf(legend) : undefined), around?.getAttribute(DESCRIPTION) ?? own];
}

/** Past 15 digits a number may be rounded. */
const fitsNumber = (text: unknown) => /^-?[\d.]{1,15}$/.test(text as string);

/** `value` as a default of the field's type. Undefined if it is not one that a call could give. */
function defaultOf({ groups }: Field, value: unknown, asNumber: boolean): unknown {
  const items = [value].flat(2);
  if (asNumber) return groups[1] ? items.map(Number) : Number(value);
  const offered = new Set<unknown>(groups.flatMap((group) => choicesOf(group) ?? []).map((one) => one.value));
  return !offered.size || isSwitch(groups[0]) || items.every((item) => offered.has(item)) ? value : undefined;
}

function property(field: Field, value: unknown): Json {
  const { key, groups } = field;
  const [{ type, name }] = groups[0];
  const isEmpty = isBlank(value);
  const isShown = !groups.some(([control]) => isSecret(control)) && !isEmpty;
  // A number field is text while only text can show what it holds.
  const asNumber = isNumeric(groups[0][0]) && (!isShown || [value].flat().every(fitsNumber));
  let schema = groupSchema(groups[0], isEmpty, asNumber);
  if (groups[1]) {
    const text = JSON.stringify(schema);
    const alike = groups.every((group) => JSON.stringify(groupSchema(group, isEmpty, asNumber)) === text);
    const items = alike ? schema : { type: schema.type, items: schema.items && { type: "string" } };
    schema = { type: "array", items, minItems: groups.length, maxItems: groups.length };
  }
  const [label = key === name ? undefined : name, written] = wordsOf(field);
  const kept = isShown ? defaultOf(field, value, asNumber) : undefined;
  const shape = SHAPES[type] ?? (type === "date" && !schema.format && "YYYY-MM-DD");
  const notes = [shape && `(${shape})`, !isEmpty && kept === undefined && "(Left out, it keeps its present value.)"];
  const description = [written ?? label, ...notes].filter(Boolean).join(" ") || undefined;
  // An approval leads with the title, or else with the name.
  const isSpare = description === label && label?.toLowerCase() === key.toLowerCase();
  return { ...schema, title: isSpare ? undefined : label, description, default: kept };
}

/** A field is required only while it is empty. */
export function schemaOf(fields: Field[], read: Reader = stateOf): Json {
  const required: string[] = [];
  const properties = fields.map((field) => {
    const lacks = (group: Group) =>
      group.some((one) => one.required) && isBlank(fieldValue({ ...field, groups: [group] }, read));
    if (field.groups.some(lacks)) required.push(field.key);
    return [field.key, property(field, fieldValue(field, read))];
  });
  return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
}
