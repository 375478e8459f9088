/** Finds a form in a page, fills it on top of its present values, and makes its request. It sends nothing. */

import type { Preview } from "../backend.ts";
import { type Sent, sentOf } from "../forms/answer.ts";
import { attribute, type Control, controlsOf, type Form, isCheckable } from "../forms/controls.ts";
import { type Field, isSecret } from "../forms/fields.ts";
import { checkFilled, invalid } from "../forms/fill.ts";
import { actionOf, type FormRequest, requestOf, setting } from "../forms/request.ts";
import { rowsOf } from "../forms/rows.ts";
import { isHidden, matches } from "../forms/text.ts";
import { isObject, type Json } from "../wire/jsonrpc.ts";
import { isActionLabel } from "./actions.ts";
import { encoded, legacyCharset } from "./charsets.ts";
import { type Fetched, titleOf } from "./fetched.ts";
import {
  allFieldsOf,
  buttonLabel,
  buttonsOf,
  controlOf,
  formsOf,
  formTitle,
  labelsOf,
  namesOf,
  plain,
} from "./labels.ts";
import { SIGN_OUT } from "./lapse.ts";
import { linkForm } from "./link-forms.ts";
import { joinPickers } from "./pickers.ts";
import { addToken, adoptAction, checkOverrides, scriptedAction } from "./scripted.ts";
import { sealOf } from "./seals.ts";
import { bestOf, fieldsNamed, listed, Misfit, mayTake, quoted, setField, setHidden, shownValue } from "./values.ts";

export { Misfit };

export interface Filling {
  /** The form itself, or its name in a reading, its id, its number or its title. */
  form?: Element | string;
  /** The button itself, or its label, its name or `name=value`. */
  button?: Element | string;
  values: Json;
  /** Hidden fields to set, or to add as the page's script would. */
  hidden?: Record<string, string>;
  /** A text that is one choice's value and another's label is refused, and not taken for the value. */
  mayMeanLabels?: boolean;
  /** Of several forms that fit, one that only reads is meant. Otherwise it is one that writes. */
  prefersReading?: boolean;
}

/** A field's change, as a person would read it. */
export interface Edit {
  key: string;
  label: string;
  before: string;
  after: string;
  /** Whether it replaced a text, and not a blank or a choice. */
  isRewritten: boolean;
}

export interface Filled {
  /** The page that holds the form. */
  source: Fetched;
  form: Form;
  button?: Control;
  request: FormRequest;
  /** A GET, whose answer is what it found. */
  reads: boolean;
  preview: Preview;
  sent: Sent;
  /** The changes that a later load of the form could show. */
  edits: Edit[];
  /** The passwords that were filled in. */
  secrets: string[];
}

/** The label of a button that saves nothing. */
export const PREVIEW = /^((show )?preview|show (changes|diff)|预览|显示预览)$/i;
const LEAVES = /^(cancel|back|取消|返回)$/i;

export const isPost = (form: Form, button?: Control): boolean =>
  /^post$/i.test(setting(form, button, "method")) || scriptedAction(form) !== undefined;

export const hasNoTarget = (form: Form): boolean =>
  !isPost(form) && ["action", "method"].every((name) => attribute(form, name) === null);

/** Whether a form is a POST, or a GET whose markup says that it changes something. */
export function mayWrite(form: Form, button = buttonsOf(form)[0]): boolean {
  const label = button ? buttonLabel(button) : "";
  const isForScript =
    matches(form, "[hx-put],[hx-patch],[hx-delete]") ||
    (hasNoTarget(form) && controlsOf(form).some(({ type }) => type === "textarea"));
  return (
    isForScript ||
    isPost(form, button) ||
    isActionLabel(label) ||
    /^(save|create|add|send|post)\b|^(保存|新建|添加|发送)/i.test(label)
  );
}

export function isConcealed(element: Element | null): boolean {
  return !!element && (isHidden(element) || isConcealed(element.parentElement));
}

function buttonsNamed(form: Form, wanted: Element | string): Control[] {
  if (typeof wanted !== "string") return [wanted as Control].filter((one) => one.form === form);
  return bestOf(
    buttonsOf(form),
    (one) => buttonLabel(one) === wanted,
    (one) => plain(buttonLabel(one)) === plain(wanted),
    (one) => one.name && (one.name === wanted || `${one.name}=${one.value}` === wanted),
  );
}

/** With `exactly`, the form must have every field and the button. Otherwise the nearest is found. */
export function findForm(page: ParentNode, filling: Filling, exactly = false): Form {
  const { form, button, values, prefersReading = false } = filling;
  if (form && typeof form !== "string") {
    if (form.localName !== "form") throw new Misfit("That part of the page is not a form.");
    return form as Form;
  }
  const names = formsOf(page);
  const all = [...names.keys()];
  const nameOf = (one: Form) => `${names.get(one)} (${[...new Set(buttonsOf(one).map(buttonLabel))].join(", ")})`;
  const list = (some: Form[]) => listed(some.map(nameOf));
  if (!all.length) throw new Misfit("The page has no form.");
  const named = !form
    ? all
    : bestOf(
        all,
        (one) => names.get(one) === form,
        (one) => [attribute(one, "id"), attribute(one, "name")].includes(form.replace(/^#/, "")),
        (one) => one === all[Number(form) - 1],
        (one) => all.length < 50 && plain(formTitle(one, page)) === plain(form),
      );
  if (!named.length) throw new Misfit(`The page has no form ${quoted(form)}.`, `It has ${list(all)}.`);
  const keys = Object.keys(values);
  const scores = named.map((one) => {
    const fields = keys.length ? allFieldsOf(one) : [];
    const found = keys.filter((key) => fieldsNamed(fields, key).length).length;
    return found + (button && buttonsNamed(one, button).length ? 1 : 0);
  });
  const best = scores.reduce((most, score) => Math.max(most, score));
  if (exactly && best < keys.length + (button ? 1 : 0)) throw new Misfit("No form of the page has all of that.");
  const fitting = bestOf(
    named.filter((_, at) => scores[at] === best),
    (one) => !SIGN_OUT.test(attribute(one, "action") ?? ""),
    Boolean,
  );
  const found = bestOf(
    fitting,
    (one) => mayWrite(one) !== prefersReading && !isConcealed(one),
    (one) => mayWrite(one) !== prefersReading,
    (one) => !isConcealed(one),
    Boolean,
  );
  // Pages repeat a form above and below a list.
  const sends = (one: Form) => JSON.stringify([attribute(one, "action"), isPost(one), [...new FormData(one)]]);
  const [first] = found as [Form];
  if (found.every((one) => one === first || sends(one) === sends(first))) return first;
  if (!best && (keys.length || button))
    throw new Misfit(`No form of the page has ${quoted(keys[0] ?? button)}.`, `Its forms are ${list(named)}.`);
  const rows = [...rowsOf(found)].map(([row, one]) => `${nameOf(one)} at ${quoted(row)}`);
  throw invalid("Several forms of the page fit.", `Name one as "form": ${listed(rows)}.`);
}

function findButton(form: Form, wanted?: Element | string): Control | undefined {
  const all = buttonsOf(form);
  const found = wanted ? buttonsNamed(form, wanted) : bestOf(all, (one) => !isConcealed(one), Boolean);
  const [first] = found;
  const labels = () => listed([...new Set(all.map(buttonLabel))].map(quoted));
  if (!first) {
    if (!wanted) return;
    const name = typeof wanted === "string" ? ` ${quoted(wanted)}` : " like that";
    throw new Misfit(`The form has no button${name}.`, `It has ${labels()}.`);
  }
  const sends = (one: Control) => `${one.name && `${one.name}=${one.value}`} ${attribute(one, "formaction")}`;
  // "Save and add another" is a kind of "Save". "Reject" is no kind of "Approve".
  const isKind = (one: Control) =>
    buttonLabel(one) === buttonLabel(first)
      ? sends(one) === sends(first)
      : buttonLabel(one).startsWith(buttonLabel(first));
  const isAside = (one: Control) => [PREVIEW, LEAVES].some((words) => words.test(buttonLabel(one)));
  const saves = !wanted && /^(save|保存)/i.test(buttonLabel(first));
  if (found.every((one) => isKind(one) || (saves && isAside(one))) || (!wanted && !isPost(form, first))) return first;
  const choices = wanted ? listed(found.map(({ name, value }) => quoted(`${name}=${value}`))) : labels();
  throw new Misfit("Several buttons of the form fit.", `Name one as "button": ${choices}.`);
}

function fieldNamed(fields: Field[], name: string, value: unknown): Field {
  const [field, ...others] = bestOf(fieldsNamed(fields, name), (one) => mayTake(one, value), Boolean);
  const shown = namesOf(fields);
  const list = (some: Field[]) => listed(some.map((one) => shown.get(one) as string));
  if (!field) throw new Misfit(`The form has no field ${quoted(name)} that can be filled.`, `It has ${list(fields)}.`);
  if (others.length)
    throw invalid(`Several fields are called ${quoted(name)}.`, `Name one: ${list([field, ...others])}.`);
  return field;
}

function requestFor(source: Fetched, form: Form, button?: Control): FormRequest {
  const charset = legacyCharset(`${attribute(form, "accept-charset") ?? ""} ${source.charset}`);
  Element.prototype.removeAttribute.call(form, "accept-charset");
  const action = actionOf(form, button, source.url);
  action.hash = "";
  const needsToken = isPost(form, button) && action.origin === location.origin;
  const token = needsToken ? addToken(form, source.page as ParentNode) : {};
  // Some apps answer by going back to the page that they take the form to be on.
  const request = { ...(requestOf(form, button, action) as FormRequest), referrer: source.url };
  const data = new FormData(form, button);
  const hasFile = [...data.values()].some((value) => (value as File).name);
  if (hasFile && !(request.body instanceof FormData)) throw invalid("The form's own encoding cannot carry a file.");
  Object.assign(request.headers as object, token);
  return charset ? encoded(request, data, charset) : request;
}

/** Changes `source.page`. Throws a `Failure`, which is a `Misfit` if the page lacks something that was named. */
export function fillForm(source: Fetched, filling: Filling): Filled {
  const { page, url } = source;
  if (!page) throw new Misfit("That address gives no page, so it has no form.");
  const { form: named, button: label, values } = filling;
  const mayBeLink = typeof label === "string" && typeof named !== "object" && !Object.keys(values).length;
  const form = (mayBeLink && linkForm(page, label, named)) || findForm(page, filling);
  adoptAction(form);
  const fields = allFieldsOf(form);
  const given = new Map<Field, unknown>();
  for (const [name, value] of Object.entries(filling.values)) {
    const field = fieldNamed(fields, name, value);
    if (given.has(field)) throw invalid(`${controlOf(field).name} is given twice.`);
    given.set(field, value);
  }
  const button = findButton(form, filling.button);
  const texts = [...given.values()].flat().map((value) => (isObject(value) ? value.name : value));
  const reads = !isPost(form, button);
  const sent = sentOf(form, texts, reads, true);
  // On screen, what the user has typed is sent too, and so is a change.
  const before = fields.map((field) => shownValue(field, !source.text));
  for (const [field, value] of given) setField(field, value, filling.mayMeanLabels);
  const edits: Edit[] = [];
  const changes = fields.flatMap((field, at) => {
    const [old = "", after] = [before[at], shownValue(field)];
    const isChanged = old !== after || (given.has(field) && isSecret(controlOf(field)));
    if (!isChanged) return [];
    const control = controlOf(field);
    const change = { label: labelsOf(field)[0] ?? control.name, before: old, after };
    const isRewritten = !!old && !control.options && !isCheckable(control);
    if (!isSecret(control) && !control.files) edits.push({ key: field.key, isRewritten, ...change });
    return change;
  });
  checkOverrides(fields, given);
  joinPickers(form);
  for (const [name, value] of Object.entries(filling.hidden ?? {})) setHidden(form, controlsOf(form), name, value);
  // A script would have switched off, or filled, a required field that is out of sight.
  for (const control of controlsOf(form))
    if (control.required && isConcealed(control) && !isConcealed(form)) control.required = false;
  checkFilled(form, [], {}, false, button);
  const request = requestFor(source, form, button);
  const shown = {
    page: titleOf(page),
    url,
    form: formTitle(form, page),
    button: button ? buttonLabel(button) : "",
    changes,
  };
  const seal = sealOf(shown, request.method, actionOf(form, button, url), form);
  const secrets = [...given.keys()].map(controlOf).flatMap((one) => (one.type === "password" ? one.value : []));
  return { source, form, button, request, reads, preview: { ...shown, seal }, sent, edits, secrets };
}
