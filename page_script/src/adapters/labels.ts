/** What a page's forms, fields, choices and buttons are called. */

import { attribute, type Control, controlsOf, type Form, isEnabled, member } from "../forms/controls.ts";
import { choicesOf, type Field, fieldsOf, type Group, isToken, labelOf } from "../forms/fields.ts";
import { rowsOf } from "../forms/rows.ts";
import { lineOf, matches } from "../forms/text.ts";
import { digest } from "../wire/tokens.ts";
import { SECRET_NAME } from "./secrets.ts";

const CONTROLS = "input:not([type=hidden]),select,textarea";
const MAX_LABEL = 80;

export const tidy = (text: string | null | undefined): string => (text ?? "").replace(/[\s\u200b]+/g, " ").trim();

/** A label as it is compared: without case, spacing and the marks that follow it. */
export const plain = (text: string): string =>
  tidy(text.normalize("NFKC"))
    .replace(/[\s*:…]{1,5}$/, "")
    .toLowerCase();

export const controlOf = (field: Field): Control => field.groups[0][0];

/** A form's fields, with those for files. */
export function allFieldsOf(form: Form): Field[] {
  const files = controlsOf(form).filter((one) => one.type === "file" && one.name && isEnabled(one));
  return [...fieldsOf(form), ...files.map((one): Field => ({ key: one.name, groups: [[one]] }))];
}

/** The name by which a reading shows each field: the form's own, or its alias where two fields share that. */
export function namesOf(fields: Field[]): Map<Field, string> {
  const taken = new Set<string>();
  const first = (name: string) => taken.size < taken.add(name).size;
  return new Map(fields.map((field) => [field, first(controlOf(field).name) ? controlOf(field).name : field.key]));
}

/** The words that stand just before a control, as in the cell to its left. */
function wordsBefore(control: Control): string | undefined {
  let node: Element | null = control;
  for (let steps = 0; node && steps < 3 && !matches(node, "form,tr"); steps++, node = node.parentElement) {
    let before = node.previousElementSibling;
    // A row's heading names each control in the cells after it.
    while (before?.localName === "td" && before.querySelector(CONTROLS)) before = before.previousElementSibling;
    if (!before) continue;
    const isLabel = matches(before, "label:not([for]),th,td,dt,legend") && !before.querySelector(CONTROLS);
    if (isLabel) return lineOf(before).replace(/[\s*:：]{1,5}$/, "");
    if (!matches(before, "input[type=hidden],br,script")) return;
  }
}

/** Whatever people may call a field, the best first. */
export function labelsOf(field: Field): string[] {
  const [control, other] = field.groups[0];
  const legend = other && control.closest("fieldset")?.querySelector("legend");
  const named = control.ownerDocument.getElementById(attribute(control, "aria-labelledby") ?? "");
  const own = other ? legend && lineOf(legend) : labelOf(control);
  const hints = ["placeholder", "title"].map((name) => attribute(control, name));
  return [own, named && lineOf(named), wordsBefore(control), ...hints].map(tidy).filter(Boolean);
}

export interface Choice {
  value: string;
  label: string;
}

export function choiceOf(one: Control | HTMLOptionElement): Choice {
  const after = one.nextSibling?.nodeType === 3 ? one.nextSibling.textContent : "";
  return { value: one.value, label: tidy("text" in one ? one.label : (labelOf(one) ?? after)) };
}

export const choicesIn = (group: Group): Choice[] | undefined => choicesOf(group)?.map(choiceOf);

/** Names one of `choices` by its label, and by its value too where the label could mean another. */
export function choiceNamer(choices: Choice[]): (choice: Choice) => string {
  const meanings = new Map<string, Set<string>>();
  for (const { label, value } of choices)
    for (const text of [label, value]) meanings.set(text, (meanings.get(text) ?? new Set<string>()).add(value));
  return ({ label, value }) => {
    if (!value) return '""';
    return !label ? value : (meanings.get(label)?.size ?? 1) > 1 ? `${label} (value ${value})` : label;
  };
}

export function buttonsOf(form: Form): Control[] {
  const images = Element.prototype.querySelectorAll.call(form, "input[type=image]");
  const all = [...member(form, "elements"), ...images] as Control[];
  const buttons = all.filter((one) => /^(submit|image)$/.test(one.type) && isEnabled(one));
  // A bare icon among labelled buttons is a script's, as in an editor's toolbar.
  const meant = buttons.filter(
    (one) => one.localName === "input" || one.name || one.hasAttribute("type") || lineOf(one),
  );
  return meant.length ? meant : buttons;
}

export function buttonLabel(button: Control): string {
  const own = button.localName === "input" ? button.value : lineOf(button);
  const hints = ["aria-label", "title", "alt", "name"].map((name) => attribute(button, name));
  return ([own, ...hints].map(tidy).find(Boolean) ?? "Submit").slice(0, MAX_LABEL);
}

/** The hidden fields that may say what a form is about, as `name=value`. */
export const subjectOf = (form: Form): string[] =>
  controlsOf(form)
    .filter((one) => one.type === "hidden" && !isToken(one) && !SECRET_NAME.test(one.name))
    .map(({ name, value }) => `${name}=${value}`);

function stemOf(form: Form): string {
  const path = (attribute(form, "action") ?? "").replace(/[?#;].*/s, "");
  const names = [attribute(form, "id"), attribute(form, "name"), /([a-z][a-z_-]*)(\.\w+)?\/?$/i.exec(path)?.[1]];
  return names.find((name) => name && /^[\w.-]{1,40}$/.test(name)) ?? "form";
}

/**
 * Each form of a page by a name that holds when the page is fetched again. Like forms, as in the rows of a list, are
 * told apart by what they send, because their places may change.
 */
export function formsOf(page: ParentNode): Map<Form, string> {
  const forms = [...page.querySelectorAll("form")];
  const alike = new Map<string, Form[]>();
  for (const form of forms) alike.get(stemOf(form))?.push(form) ?? alike.set(stemOf(form), [form]);
  const names = new Map(forms.map((form) => [form, ""]));
  for (const [stem, group] of alike) {
    const counts = new Map<string, number>();
    const count = (key: string) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) as number;
    const partsOf = (form: Form) => [
      (attribute(form, "action") ?? "").replace(/[^?&=]+=[^&]*/g, (pair) =>
        SECRET_NAME.test(pair.split("=")[0] as string) ? "" : pair,
      ),
      ...new Set([...subjectOf(form), ...controlsOf(form).map(({ name }) => name)]),
    ];
    const parts = group.map((form) => (group[1] ? partsOf(form) : []));
    for (const part of parts.flat()) count(part);
    group.forEach((form, at) => {
      // What all of them send is left out, since it may be the time of day.
      const own = parts[at]?.filter((part) => !part.includes("=") || (counts.get(part) as number) < group.length);
      const name = group[1] ? `${stem}-${digest(`${own}`).replace(/[\W_]/g, "").slice(0, 5)}` : stem;
      const repeats = count(`\0${name}`);
      names.set(form, repeats > 1 ? `${name}-${repeats}` : name);
    });
  }
  return names;
}

/** What a person would call a form: its row among like forms, its own title, or the heading above it. */
export function formTitle(form: Form, page: ParentNode): string {
  const fieldNames = (one: Form) => `${controlsOf(one).map(({ name }) => name)}`;
  const [stem, names] = [stemOf(form), fieldNames(form)];
  const alike = [...page.querySelectorAll("form")].filter((one) => stemOf(one) === stem && fieldNames(one) === names);
  const row = alike[1] && [...rowsOf(alike)].find(([, one]) => one === form)?.[0];
  const places = [...page.querySelectorAll("h1,h2,h3,form")];
  const above = places.slice(0, places.indexOf(form)).findLast((one) => !matches(one, "form") && lineOf(one));
  const heading = above && lineOf(above);
  return row || tidy(attribute(form, "aria-label") ?? attribute(form, "title") ?? heading).slice(0, 150) || stem;
}
