/** Finds the field that a name means, and puts a value into it. */

import { type Control, type Form, isCheckable, stateOf, write } from "../forms/controls.ts";
import { type Field, type Group, isMultiple, isSecret, isSwitch } from "../forms/fields.ts";
import { invalid, statesFor } from "../forms/fill.ts";
import { Failure } from "../wire/failures.ts";
import { isObject, object } from "../wire/jsonrpc.ts";
import { MIB } from "../wire/limits.ts";
import { type Choice, choiceNamer, choiceOf, choicesIn, controlOf, labelsOf, namesOf, plain } from "./labels.ts";
import { MASK } from "./secrets.ts";

const MAX_FILE = 2 * MIB;
const MAX_LISTED = 40;
const OFFICE = "application/vnd.openxmlformats-officedocument";
/** The types that a browser gives common files by their names. Apps check them. */
const TYPES = new Map([
  ...["png", "jpeg", "gif", "webp"].map((ending) => [ending, `image/${ending}`] as const),
  ...["csv", "html", "xml"].map((ending) => [ending, `text/${ending}`] as const),
  ...["json", "pdf", "zip"].map((ending) => [ending, `application/${ending}`] as const),
  ["txt", "text/plain"],
  ["jpg", "image/jpeg"],
  ["svg", "image/svg+xml"],
  ["docx", `${OFFICE}.wordprocessingml.document`],
  ["xlsx", `${OFFICE}.spreadsheetml.sheet`],
]);

/** The page lacks the form, the field or the button that was asked for. */
export class Misfit extends Failure {
  constructor(reason: string, advice?: string) {
    super("invalid", reason, { advice });
  }
}

export const quoted = (text: unknown): string => JSON.stringify(`${text}`.slice(0, 100));

export function listed(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "") || "none";
}

/** The items that pass the first test that any passes. */
export function bestOf<Item>(items: Item[], ...tests: ((item: Item) => unknown)[]): Item[] {
  for (const test of tests) {
    const found = items.filter(test);
    if (found.length) return found;
  }
  return [];
}

/** The fields that `name` may mean. */
export function fieldsNamed(fields: Field[], name: string): Field[] {
  const [shown, wanted] = [namesOf(fields), plain(name)];
  return bestOf(
    fields,
    (field) => shown.get(field) === name,
    (field) => field.key === name,
    (field) => plain(labelsOf(field)[0] ?? "\0") === wanted,
    (field) => [controlOf(field).name, ...labelsOf(field)].some((label) => plain(label) === wanted),
    (field) => plain(controlOf(field).name).endsWith(`[${wanted}]`),
  );
}

/** False for a field of choices that has none like `given`. */
export const mayTake = ({ groups }: Field, given: unknown): boolean =>
  isSwitch(groups[0]) ||
  Array.isArray(given) ||
  (choicesIn(groups[0])?.some(({ value, label }) => [value, label].map(plain).includes(plain(`${given ?? ""}`))) ??
    true);

/** A select that a script fills as the user types holds only the present choice. */
const isOpenEnded = (control: Control) =>
  !!control.options && control.getAttributeNames().some((name) => /^data-.*(ajax|autocomplete|remote)/.test(name));

function chosen(group: Group, choices: Choice[], given: unknown, name: string, mayMeanLabels: boolean): string {
  const text = `${given ?? ""}`;
  const found = bestOf(
    choices,
    ({ label, value }) => `${label} (value ${value})` === text,
    // The label "2" may be that of one choice, and the value "2" that of the next.
    ({ label, value }) => value === text || (mayMeanLabels && label === text && !!text),
    ({ label }) => label === text,
    ({ label }) => plain(label) === plain(text),
    ({ value }) => plain(value) === plain(text),
  );
  const values = new Set(found.map(({ value }) => value));
  if (values.size === 1) return found[0]?.value as string;
  if (values.size) {
    const names = found.map(({ label, value }) => JSON.stringify(`${label} (value ${value})`));
    throw invalid(`${name} has several choices ${quoted(text)}.`, `Give one of ${listed(names)}.`);
  }
  if (isOpenEnded(group[0])) {
    group[0].append(Object.assign(group[0].ownerDocument.createElement("option"), { value: text, text }));
    return text;
  }
  const near = bestOf(choices, ({ label }) => plain(label).includes(plain(text)), Boolean);
  const offered = listed(near.map(({ label, value }) => quoted(label || value)));
  throw invalid(`${name} has no choice ${quoted(text)}.`, `It has ${offered}.`);
}

function switched({ value }: Control, given: unknown, name: string): boolean {
  const text = `${(Array.isArray(given) && !given[1] ? given[0] : given) ?? ""}`;
  if (text === "false" || !text) return false;
  if (text === value || /^(true|on|yes|1)$/i.test(text)) return true;
  if (/^(false|off|no|0)$/i.test(text)) return false;
  throw invalid(`${name} is a checkbox, and takes true or false.`);
}

/** `given` in the shape that `statesFor` takes. */
function shaped(group: Group, given: unknown, name: string, mayMeanLabels: boolean): unknown {
  if ([given].flat().some(isObject)) throw invalid(`${name} takes no file, and no other object.`);
  if (isSwitch(group)) return switched(group[0], given, name);
  const choices = choicesIn(group);
  if (choices && isMultiple(group)) {
    const items = given === "" ? [] : [given ?? []].flat();
    return [...new Set(items.map((item) => chosen(group, choices, item, name, mayMeanLabels)))];
  }
  if (Array.isArray(given)) throw invalid(`${name} takes one value, and no list.`);
  return choices ? chosen(group, choices, given, name, mayMeanLabels) : `${given ?? ""}`.replace(/\r\n?/g, "\n");
}

export function fileOf(given: unknown, field: string): File {
  const { name, text, base64, type } = object(given);
  const content = text ?? base64;
  if (typeof name !== "string" || !name || typeof content !== "string")
    throw invalid(`${field} takes a file: {"name", "text"} or {"name", "base64"}, and perhaps its "type".`);
  let bytes: BlobPart = content;
  try {
    if (content !== text) bytes = Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0));
  } catch {
    throw invalid(`The file for ${field} is not valid base64.`);
  }
  const usual = TYPES.get(name.replace(/.*\./s, "").toLowerCase()) ?? (content === text ? "text/plain" : "");
  const file = new File([bytes], name, { type: `${type ?? usual}` });
  if (file.size > MAX_FILE) throw new Failure("limit", `The file for ${field} is over ${MAX_FILE / MIB} MiB.`);
  return file;
}

/** Throws a `Failure` if the field cannot hold `given` as it is. */
export function setField(field: Field, given: unknown, mayMeanLabels = false): void {
  const { groups } = field;
  const control = controlOf(field);
  const { name } = control;
  if (control.type === "file") {
    const files = [given ?? []].flat().map((one) => fileOf(one, name));
    if (files[1] && !control.multiple) throw invalid(`${name} takes one file.`);
    write(control, files);
    return;
  }
  if (groups[1] && (!Array.isArray(given) || given.length !== groups.length))
    throw invalid(`The form has ${groups.length} fields ${name}, so it takes a list of ${groups.length} values.`);
  if (`${given}`.includes(MASK) && control.value && !control.value.includes(MASK))
    throw invalid(
      `The value for ${name} has "${MASK}", which would replace a secret that readings leave out.`,
      "Ask the user to edit it.",
    );
  const values = groups.map((group, at) =>
    shaped(group, groups[1] ? (given as unknown[])[at] : given, name, mayMeanLabels),
  );
  for (const [one, state] of statesFor({ key: name, groups }, groups[1] ? values : values[0]))
    if (isCheckable(one)) one.checked = state as boolean;
    else write(one, state);
}

/** Sets a hidden field, or adds one as the page's script would. */
export function setHidden(form: Form, controls: Control[], name: string, value: string): void {
  const own = controls.find((one) => one.type === "hidden" && one.name === name);
  const input = own ?? Node.prototype.appendChild.call(form, form.ownerDocument.createElement("input"));
  Object.assign(input, { type: "hidden", name, value });
}

function shownGroup(group: Group, asLoaded: boolean): string {
  const [control] = group;
  const isOn = (one: Control) => (asLoaded ? one.defaultChecked : one.checked);
  if (isSwitch(group)) return isOn(control) ? "☑" : "☐";
  const nameOf = choiceNamer(choicesIn(group) ?? []);
  const labels = (some: (Control | HTMLOptionElement)[]) =>
    some
      .map(choiceOf)
      .map((one) => (one.value ? nameOf(one) : one.label))
      .join(", ");
  if (isCheckable(control)) return labels(group.filter(isOn));
  if (control.options) {
    const options = [...control.options];
    const marked = options.filter((one) => (asLoaded ? one.defaultSelected : one.selected));
    return labels(marked.length || control.multiple || !asLoaded ? marked : options.slice(0, 1));
  }
  if (control.files)
    return asLoaded ? "" : (stateOf(control) as File[]).map(({ name, size }) => `${name} (${size} B)`).join(", ");
  const text = asLoaded ? control.defaultValue : control.value;
  return text && isSecret(control) ? "••••••" : text;
}

/** What a field holds, or held when its page loaded, for a person to read. */
export const shownValue = ({ groups }: Field, asLoaded = false): string =>
  groups.map((group) => shownGroup(group, asLoaded)).join("; ");
