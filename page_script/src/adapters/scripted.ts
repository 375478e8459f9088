/** What a page's script would add to a form as it sends it, as far as the markup says. */

import { attribute, controlsOf, type Form } from "../forms/controls.ts";
import { type Field, isSwitch } from "../forms/fields.ts";
import { invalid } from "../forms/fill.ts";
import { word } from "../forms/words.ts";
import { buttonsOf, controlOf } from "./labels.ts";
import { cookies, SECRET_NAME } from "./secrets.ts";
import { setHidden } from "./values.ts";

const CSRF = /[cx]srf|authenticity|verification/i;
const NULL = word("null");

/** Where a script posts a form that has no action or method of its own. Undefined if the markup does not say. */
export function scriptedAction(form: Form): string | undefined {
  const posted = attribute(form, "hx-post");
  if (posted !== null) return posted;
  if (["action", "method"].some((name) => attribute(form, name) !== null)) return;
  const [address, other] = buttonsOf(form).flatMap(({ attributes }) =>
    [...attributes].filter(({ name }) => /^data-((update|save|submit|post|action)-url|action)$/.test(name)),
  );
  return !other && address?.value.startsWith("/") ? address.value : undefined;
}

/** Makes such a form an ordinary one. */
export function adoptAction(form: Form): void {
  const action = scriptedAction(form);
  if (action === undefined) return;
  for (const pair of Object.entries({ method: "post", action })) Element.prototype.setAttribute.call(form, ...pair);
}

/** Throws a `Failure` if a text was given beside a ticked "null" box, which the script would clear and the server obeys. */
export function checkOverrides(fields: Field[], given: Map<Field, unknown>): void {
  const boxes = fields.filter((field) => !given.has(field) && isSwitch(field.groups[0])).map(controlOf);
  const ticked = boxes.filter(({ checked, name }) => checked && NULL.test(name));
  for (const [field, value] of ticked.length ? given : []) {
    const control = controlOf(field);
    const row = control.closest("tr") ?? control.parentElement;
    const box = ticked.find((one) => Node.prototype.contains.call(row, one));
    if (box && row !== control.form && value !== "" && !isSwitch(field.groups[0]))
      throw invalid(
        `${box.name} is ticked, so the app may ignore ${control.name}.`,
        `Give ${box.name} too: false to have the value saved.`,
      );
  }
}

/** Gives a form that holds no CSRF token the page's. Returns the header for it, if it goes in one. */
export function addToken(form: Form, page: ParentNode): Record<string, string> {
  if (controlsOf(form).some(({ type, name, value }) => type === "hidden" && value && SECRET_NAME.test(name))) return {};
  const metas = [...page.querySelectorAll<HTMLMetaElement>("meta[name][content]")];
  const meta = (name: RegExp) => metas.find((one) => name.test(one.name))?.content;
  const token = meta(/^_?[cx]srf([-_]?token)?$/i);
  if (token) return { [meta(/[cx]srf[-_]?header/i) ?? "X-CSRF-Token"]: token };
  const inputs = [...page.querySelectorAll<HTMLInputElement>("input[type=hidden]")];
  const field = inputs.find(({ name, value }) => value && CSRF.test(name));
  if (field) setHidden(form, controlsOf(form), field.name, field.value);
  // By convention the header is named after the cookie. That may be another app's, since ports share their cookies.
  const cookie = [...cookies()].find(([name]) => /^[cx]srf-?token$/i.test(name));
  return cookie && !field ? { [`X-${cookie[0]}`]: cookie[1] } : {};
}
