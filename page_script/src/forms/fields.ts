/** A form's controls as named fields, and their values as JSON. */

import { safeNames } from "../schemas/names.ts";
import { rootOf } from "../webmcp/roots.ts";
import {
  attribute,
  type Control,
  controlsOf,
  type Form,
  isCheckable,
  isEnabled,
  type State,
  stateOf,
} from "./controls.ts";
import { lineOf } from "./text.ts";

/** The controls that share one value: a group of radio buttons or checkboxes, or else a single control. */
export type Group = [Control, ...Control[]];

export interface Field {
  /** Its name as an argument: the form's own name for it, unless a model provider would refuse that. */
  key: string;
  /** Several where the form repeats a name. The value is then a list with an item for each. */
  groups: [Group, ...Group[]];
}

/** What a control is taken to hold. */
export type Reader = (control: Control) => State;

export const DESCRIPTION = "toolparamdescription";

export const isNumeric = ({ type }: Control): boolean => type === "number" || type === "range";

/** Whether it is a hidden field that a server renews with each answer. Others may name the record on screen. */
export const isToken = ({ type, name }: Control): boolean =>
  type === "hidden" && /token|[cx]srf|nonce|viewstate|validation|timestamp/i.test(name);

const SECRET =
  /pass(w|phrase|code)|pwd|secret(?!ar)|token(?!s|iz)|(api|access|private).?key|cv[vc]|one-time-code|cc-(number|csc)/i;
/** A button that shows a password changes its field's type. */
const passwords = new WeakSet<Control>();

/** Whether a host must not learn what the control holds. */
export function isSecret(control: Control): boolean {
  if (control.type === "password") passwords.add(control);
  const isNamed = SECRET.test(`${control.name} ${attribute(control, "autocomplete")}`);
  return passwords.has(control) || (isNamed && !control.options && !isCheckable(control));
}

export const isSwitch = (group: Group): boolean => group[0].type === "checkbox" && !group[1];

export const isMultiple = (group: Group): boolean => !isSwitch(group) && /checkbox|multiple/.test(group[0].type);

/** The options or buttons that may be chosen. Undefined for a control that is typed into. */
export function choicesOf(group: Group): (Control | HTMLOptionElement)[] | undefined {
  if (group[0].options) return [...group[0].options].filter(isEnabled);
  if (isCheckable(group[0])) return group;
}

/** Each root's labels by their control, for the length of one job. `control.labels` searches the page each time. */
const labels = new Map<Node, Map<Element | null, Element>>();

export function labelOf(control: Control): string | undefined {
  const root = rootOf(control) as Document;
  if (!labels.has(root)) {
    labels.set(root, new Map([...root.querySelectorAll("label")].reverse().map((label) => [label.control, label])));
    queueMicrotask(() => labels.delete(root));
  }
  const label = labels.get(root)?.get(control);
  return (label && lineOf(label).replace(/[\s*:：]{1,5}$/, "")) || attribute(control, "aria-label") || undefined;
}

function isFillable(control: Control): boolean {
  if (!control.name.trim() || !isEnabled(control) || control.type === "file") return false;
  if (control.type === "hidden") return control.hasAttribute(DESCRIPTION);
  return !control.readOnly && (!control.options || [...control.options].some(isEnabled));
}

function groupsOf(controls: Group): Field["groups"] {
  const [{ type }] = controls;
  const distinct = new Set(controls.map(({ value }) => value)).size === controls.length;
  if (type === "radio" || (type === "checkbox" && distinct)) return [controls];
  return controls.map((control): Group => [control]) as Field["groups"];
}

/** The fields that an agent may fill, in the form's order. */
export function fieldsOf(form: Form): Field[] {
  const named = new Map<string, Group>();
  for (const control of controlsOf(form).filter(isFillable)) {
    const kind = `${control.type} ${control.name}`;
    named.get(kind)?.push(control) ?? named.set(kind, [control]);
  }
  const all = [...named.values()];
  const taken = new Set(["__proto__"]);
  // Controls of two types may share a name. The space has the later ones renamed.
  const names = all.map(([{ name }]) => (taken.size < taken.add(name).size ? name : `${name} 2`));
  return safeNames(names).map((key, at) => ({ key, groups: groupsOf(all[at] as Group) }));
}

function groupValue(group: Group, read: Reader): unknown {
  const [control] = group;
  if (isSwitch(group) || !choicesOf(group)) return read(control);
  const chosen = control.options ? (read(control) as string[]) : group.filter(read).map(({ value }) => value);
  return isMultiple(group) ? chosen : (chosen[0] ?? "");
}

/** What a field holds, in the shape of its argument, except that a number is its text. */
export function fieldValue({ groups }: Field, read: Reader = stateOf): unknown {
  return groups[1] ? groups.map((group) => groupValue(group, read)) : groupValue(groups[0], read);
}

export const isBlank = (value: unknown): boolean => (Array.isArray(value) ? value.every(isBlank) : !value);

/**
 * Whether a form shows a record to change, and not a blank for a new one. Markup does not say. A blank begins with
 * an empty text field or lacks something required, and a form of nothing but choices holds settings.
 */
export function showsRecord(form: Form, read: Reader): boolean {
  if (/^get$/i.test(attribute(form, "method") ?? "")) return false;
  const fields = fieldsOf(form);
  const first = ({ groups }: Field) => groups[0][0];
  const typed = fields.filter((field) => !choicesOf(field.groups[0]) && first(field).type !== "hidden");
  const leading = typed.find((field) => !isNumeric(first(field)));
  const isFilled = (field?: Field) => !!field && !isBlank(fieldValue(field, read));
  return (!typed.length || isFilled(leading)) && fields.every((field) => !first(field).required || isFilled(field));
}
