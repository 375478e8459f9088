/** How a reading writes a form's fields. */

import { attribute, type Control, type Form, isCheckable } from "../forms/controls.ts";
import { type Field, type Group, isMultiple, isSecret, isSwitch } from "../forms/fields.ts";
import { allFieldsOf, buttonLabel, buttonsOf, choiceNamer, choiceOf, choicesIn, namesOf, tidy } from "./labels.ts";

/** A longer list of choices is summarised. */
const MAX_CHOICES = 12;
const SAMPLE = 3;
/** A row that a script copies has a placeholder for its number. */
const TEMPLATE = /__(prefix|index|name)__/i;
const HINTED = /^(password|file|date|time|datetime-local|month|week|number|color)$/;

/** Stands for a space of a value while a line's own spaces are tidied. No parsed text has it. */
export const KEPT_SPACE = "\0";

/** A value exactly, since an agent may change a part of it and send it back. */
const literal = (value: unknown) =>
  JSON.stringify(value)
    .replace(/[^\S ]|\u200b/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replaceAll(" ", KEPT_SPACE);

function chosenIn(group: Group): string[] {
  const chosen = group[0].selectedOptions ?? group.filter((one) => one.checked);
  const nameOf = choiceNamer(choicesIn(group) ?? []);
  return [...chosen].map(choiceOf).flatMap((choice) => (choice.value ? nameOf(choice) : []));
}

function notationOf(group: Group, name: string): string {
  const [control] = group;
  const head = name + (control.required ? "*" : "");
  if (isSwitch(group)) return `{${head}=${control.checked}}`;
  const choices = choicesIn(group);
  if (choices) {
    const chosen = chosenIn(group);
    const names = choices.map(choiceNamer(choices)).map((one) => (one.includes("|") ? JSON.stringify(one) : one));
    const offered = names.length > MAX_CHOICES ? [...names.slice(0, SAMPLE), `… ${names.length} in all`] : names;
    const value = isMultiple(group) ? chosen : chosen[0];
    return `{${head}${value ? `=${JSON.stringify(value)}` : ""} of ${offered.join("|")}}`;
  }
  const kind = isSecret(control) ? ":password" : HINTED.test(control.type) ? `:${control.type}` : "";
  const value = control.value && !isSecret(control) && !control.files ? `=${literal(control.value)}` : "";
  return `{${head}${kind}${value}}`;
}

/** A control that cannot be filled still shows something. */
export function readOnly(control: Control): string {
  if (isCheckable(control)) return control.checked ? "☑" : control.name || control.disabled ? "☐" : "";
  if (control.options) return chosenIn([control]).join(", ");
  return control.value && !isSecret(control) && !control.files ? literal(control.value) : "";
}

/** The fields of one form, each of which is written once. */
export class FormNotation {
  readonly #buttons: Set<Control>;
  readonly #places = new Map<Control, { field: Field; group: Group }>();
  readonly #names: Map<Field, string>;
  readonly #written = new Set<Field | Group | string>();

  constructor(form: Form) {
    const fields = allFieldsOf(form).filter(({ key }) => !TEMPLATE.test(key));
    this.#names = namesOf(fields);
    this.#buttons = new Set(buttonsOf(form));
    for (const field of fields)
      for (const group of field.groups) for (const control of group) this.#places.set(control, { field, group });
  }

  /** Whether the control is one of several choices that are written together, with their labels. */
  isGathered(control: Control): boolean {
    const group = this.#places.get(control)?.group;
    return !!group && isCheckable(control) && !isSwitch(group) && !isInRows(group);
  }

  write(control: Control): string {
    const place = this.#places.get(control);
    if (!place) return TEMPLATE.test(control.name) ? "" : readOnly(control);
    const { field, group } = place;
    const name = this.#names.get(field) as string;
    const isFirst = !this.#written.has(group);
    this.#written.add(group).add(field);
    if (isInRows(group)) return `${isFirst ? `{${name}}` : ""}${control.checked ? "☑" : "☐"}${control.value}`;
    if (!isFirst) return "";
    const hint = tidy(attribute(control, "aria-label") ?? attribute(control, "placeholder"));
    const isNews = hint && !control.value && hint.toLowerCase() !== name.toLowerCase();
    return (isNews ? `${hint.slice(0, 60)} ` : "") + notationOf(group, name);
  }

  /** Undefined if the control does not send the form. */
  button(control: Control): string | undefined {
    if (!this.#buttons.has(control)) return;
    this.#written.add(buttonLabel(control));
    return `[${buttonLabel(control)}]`;
  }

  get isEmpty(): boolean {
    return !this.#names.size && !this.#buttons.size;
  }

  /** The fields and buttons that were out of sight. */
  get unwritten(): string[] {
    const labels = [...new Set([...this.#buttons].map(buttonLabel))];
    return [
      ...labels.flatMap((label) => (this.#written.has(label) ? [] : `[${label}]`)),
      ...[...this.#names].flatMap(([field, name]) => (this.#written.has(field) ? [] : name)),
    ];
  }
}

/** Boxes that choose the rows of a table stay in their rows. */
function isInRows([first, second]: Group): boolean {
  const row = isCheckable(first) && first.closest("tr");
  if (!row) return false;
  if (second) return row !== second.closest("tr");
  return first.hasAttribute("value") && row.cells.length > 2 && !!row.cells[0]?.contains(first);
}
