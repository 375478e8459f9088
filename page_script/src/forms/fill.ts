/** Turns arguments into what each control is to hold. A value that a control would change is refused. */

import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { type Control, controlsOf, type Form, isSame, member, type State, type States, stateOf } from "./controls.ts";
import {
  choicesOf,
  type Field,
  fieldValue,
  type Group,
  isMultiple,
  isNumeric,
  isSecret,
  isSwitch,
  type Reader,
} from "./fields.ts";
import { clip } from "./text.ts";

export const invalid = (reason: string, advice?: string): Failure => new Failure("invalid", reason, { advice });

const quoted = (value: unknown) => clip(JSON.stringify(value), 200);

function textFor(control: Control, value: unknown, key: string): string {
  const text = String(value ?? "");
  const { type, minLength, maxLength } = control;
  // A copy cleans a value as the control would, out of the page's sight.
  const copy = control.cloneNode() as Control;
  copy.value = text;
  if (/\p{Cs}/u.test(text)) throw invalid(`${key} has half of a surrogate pair, which a form cannot send.`);
  if (isNumeric(control) && text ? !copy.value || +copy.value !== +text : copy.value !== text)
    throw invalid(copy.value ? `${key} would become ${quoted(copy.value)}.` : `${key} is not a valid ${type}.`);
  // A browser checks lengths only when a person types.
  if (maxLength >= 0 && text.length > maxLength) throw invalid(`${key} takes at most ${maxLength} characters.`);
  if (text && text.length < minLength) throw invalid(`${key} needs at least ${minLength} characters.`);
  return copy.value;
}

function groupStates(group: Group, value: unknown, key: string): [Control, State][] {
  const [control] = group;
  if (isSwitch(group)) return [[control, value === true]];
  const choices = choicesOf(group);
  if (!choices) return [[control, textFor(control, value, key)]];
  const items = (isMultiple(group) ? value : [value]) as string[];
  const offered = new Set(choices.map((choice) => choice.value));
  for (const item of items)
    if (!offered.delete(item)) throw invalid(`${key} has no choice ${quoted(item)}, or was given it twice.`);
  if (control.options) return [[control, items]];
  const wanted = new Set(items);
  return group.map((one) => [one, wanted.delete(one.value)]);
}

/** What the controls of `field` must hold for it to send `value`, which fits its schema. Throws a `Failure`. */
export const statesFor = ({ key, groups }: Field, value: unknown): States =>
  new Map(groups.flatMap((group, at) => groupStates(group, groups[1] ? (value as unknown[])[at] : value, key)));

/** The fields that `input` names and that hold something else. */
export const differing = (fields: Field[], input: Json): Field[] =>
  fields.filter(
    (field) =>
      Object.hasOwn(input, field.key) &&
      [...statesFor(field, input[field.key])].some(([control, state]) => !isSame(stateOf(control), state)),
  );

/** What the fields that `input` leaves out would send, as JSON text by key. */
export const keptValues = (fields: Field[], input: Json, read: Reader): Map<string, string> =>
  new Map(
    fields
      .filter(({ key }) => !Object.hasOwn(input, key))
      .map((one) => [one.key, JSON.stringify(fieldValue(one, read))]),
  );

/** The first of those fields that no longer holds what it did. */
export const drifted = (fields: Field[], kept: Map<string, string>, read: Reader): Field | undefined =>
  fields.find((one) => kept.has(one.key) && kept.get(one.key) !== JSON.stringify(fieldValue(one, read)));

/** What to tell an agent whose value for `field` the page's own script replaced. */
export function changedByPage(field: Field): Failure {
  const value = isSecret(field.groups[0][0]) ? "another value" : quoted(fieldValue(field));
  return invalid(`The page changed ${field.key} to ${value}.`, "If that is right, call again with it.");
}

/**
 * Throws a `Failure` unless the filled form holds `input` exactly, and passes its own validation. With `partly`, the
 * other fields are left for a person to finish.
 */
export function checkFilled(form: Form, fields: Field[], input: Json, partly = false, button?: Control): void {
  const keys = new Map(fields.flatMap(({ key, groups }) => groups.flat().map((control) => [control, key])));
  const known = new Set(keys.values());
  const absent = Object.keys(input).find((key) => !known.has(key));
  if (absent) throw invalid(`The form does not take ${absent} together with the other values.`);
  const [changed] = differing(fields, input);
  if (changed) throw changedByPage(changed);
  const validates = !member(form, "noValidate") && !button?.formNoValidate;
  for (const control of controlsOf(form)) {
    const key = keys.get(control) ?? control.name;
    if (validates && (!partly || Object.hasOwn(input, key)) && control.willValidate && !control.validity.valid)
      throw invalid(`${key}: ${control.validationMessage}`);
    const wraps = control.getAttribute("wrap") === "hard" && Object.hasOwn(input, key);
    const sent = wraps && new FormData(form).getAll(control.name).map((text) => `${text}`.replaceAll("\r", ""));
    if (sent && !sent.includes(control.value)) throw invalid(`${key} would be sent with line breaks added.`);
  }
}
