/** A server that refuses a person's form draws it again with what they wrote. That is still their draft. */

import { recall, store } from "../storage.ts";
import { rootOf } from "../webmcp/roots.ts";
import { noteRefusals } from "./answer.ts";
import { attribute, type Control, controlsByKey, type Form, type State } from "./controls.ts";
import { messagesOf } from "./messages.ts";
import { addressOf } from "./request.ts";

const SLOT = "pagewire:submitted";

interface Submitted {
  form: string;
  /** The form's own values, by `controlsByKey`, where the person had put others. */
  own: [string, State][];
  /** The errors that the page showed before the person's first try. */
  standing: string[];
}

const firstErrors = new WeakMap<Form, string[]>();

const identityOf = (form: Form) => `${attribute(form, "toolname")} ${attribute(form, "action") || addressOf(form)}`;

const errorsAround = (form: Form) => messagesOf(rootOf(form)).errors;

/** Call it as the person submits. `ownOf` gives a control's own value if it holds a draft. */
export function noteSubmitted(form: Form, ownOf: (control: Control) => State | undefined): void {
  const own = [...controlsByKey(form)]
    .map(([key, one]) => [key, ownOf(one)])
    .filter(([, state]) => state !== undefined);
  const standing = firstErrors.get(form) ?? errorsAround(form);
  store("sessionStorage", SLOT, JSON.stringify({ form: identityOf(form), own, standing }));
}

/** The own values of the controls that a new form repeats from a refused one. */
export function returnedDrafts(form: Form): [Control, State][] {
  const text = recall("sessionStorage", SLOT);
  const submitted: Submitted | undefined = text && JSON.parse(text);
  if (!submitted || submitted.form !== identityOf(form)) return [];
  store("sessionStorage", SLOT);
  const standing = new Set(submitted.standing);
  const errors = errorsAround(form).filter((error) => !standing.has(error));
  if (!errors.length || messagesOf(rootOf(form)).good.length) return [];
  noteRefusals(errors);
  firstErrors.set(form, submitted.standing);
  const own = new Map(submitted.own);
  return [...controlsByKey(form)].flatMap(([key, one]) => (own.has(key) ? [[one, own.get(key) as State]] : []));
}
