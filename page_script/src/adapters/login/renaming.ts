/** Tells a write that changed the user's own name from one that made them someone else. */

import { attribute, type Control, controlsOf } from "../../forms/controls.ts";
import type { Fetched } from "../fetched.ts";

const SWITCHES = /imperson|hijack|masquerade|switch|become|sudo|(log|sign)[-_]?in/i;
/** A form that only asks whom to become has fewer fields for text than a person's record. */
const MIN_FIELDS = 3;

const holds = (values: string[], name: string): boolean => {
  const words = new Set(values.flatMap((value) => value.split(/\s+/)));
  return !!name && name.split(/\s+/).every((word) => words.has(word));
};

/** Whether a write from or to one of these pages may have made the user someone else. */
export const maySwitch = (...answers: (Fetched | undefined)[]): boolean =>
  answers.some((answer) => {
    const actions = [...(answer?.page?.querySelectorAll("form") ?? [])].map((form) => attribute(form, "action"));
    return SWITCHES.test(`${answer?.url} ${actions}`);
  });

/** Whether `page` has a form that held the name `before`, and was filled so that it holds `after`. */
export function renames(page: ParentNode, url: string, before: string, after: string): boolean {
  return [...page.querySelectorAll("form")].some((form) => {
    const fields = controlsOf(form).filter(({ type }: Control) => /^(text|email)$/.test(type));
    const was = fields.map((field) => attribute(field, "value") ?? "");
    const now = fields.map(({ value }) => value);
    const isRecord = fields.length >= MIN_FIELDS && !SWITCHES.test(`${url} ${attribute(form, "action")}`);
    return isRecord && holds(was, before) && holds(now, after) && !(holds(was, after) && holds(now, before));
  });
}
