/** Makes a step's request. It sends nothing. */

import { attribute, controlsOf, type Form } from "../../forms/controls.ts";
import { invalid } from "../../forms/fill.ts";
import { ACCEPT } from "../../forms/request.ts";
import { clip } from "../../forms/text.ts";
import { LongNumber, stringify } from "../../wire/exact.ts";
import { type Json, object } from "../../wire/jsonrpc.ts";
import { digest } from "../../wire/tokens.ts";
import { baseOf, type Fetched, parsePage } from "../fetched.ts";
import { type Filled, fillForm, isConcealed } from "../form.ts";
import { SECRET_NAME } from "../secrets.ts";
import type { SiteRequest } from "../site.ts";
import { bestOf, fileOf, listed, Misfit, quoted } from "../values.ts";
import { type Step, stepWrites } from "./format.ts";
import { ownLines } from "./listing.ts";
import { select } from "./parts.ts";
import type { Source } from "./reader.ts";
import type { Scope } from "./scope.ts";
import {
  fillData,
  fillHeader,
  fillPath,
  fillSelector,
  fillText,
  isRecord,
  namesIn,
  own,
  scalarText,
} from "./templates.ts";

const MAX_SAID = 500;
const ACCEPT_DATA = { Accept: "application/json, text/plain, */*" };

/** A server would take a file of these types for the request's fields. */
const FORM_TYPE = /^\s*(application\/x-www-form-urlencoded|multipart\/)/;

export const isFile = (value: unknown): boolean =>
  isRecord(value) &&
  typeof value.name === "string" &&
  (value.text ?? value.base64) !== undefined &&
  Object.entries(value).every(([key, part]) => /^(name|text|base64|type)$/.test(key) && typeof part === "string");

const filled = (template: Json | undefined, scope: Scope) => object(fillData(template, scope.lookup));

/** The fields whose names the caller chose, through an argument under "...". */
export const chosenIn = (template: Json | undefined, { input }: Scope): [string, unknown][] =>
  namesIn(template?.["..."]).flatMap((name) => Object.entries(object(own(input, name))));

/** A list repeats its field, null leaves it out, and a record is JSON text. */
function pairsOf(template: Json | undefined, scope: Scope, withFiles = false): [string, string | File][] {
  for (const [name, value] of chosenIn(template, scope)) {
    if (name === "_method") throw invalid('"_method" would change what the request does.');
    if ([value].flat().includes(null))
      throw invalid(`${quoted(name)} cannot be null here.`, "Leave it out, or give empty text.");
  }
  return Object.entries(filled(template, scope)).flatMap(([name, given]) => {
    const values = [given].flat().filter((value) => value !== null);
    const sent = (value: unknown) =>
      withFiles && isFile(value) ? fileOf(value, name) : (scalarText(value) ?? stringify(value));
    return values.map((value): [string, string | File] => [name, sent(value)]);
  });
}

const encodedPairs = (template: Json | undefined, scope: Scope) =>
  `${new URLSearchParams(pairsOf(template, scope) as string[][])}`;

export function needed<Value>(value: Value | undefined, template: unknown, scope: Scope): Value {
  if (value !== undefined) return value;
  const absent = namesIn(template).filter((name) => scope.isKnown(name) && scope.lookup(name) === undefined);
  throw invalid(`It needs ${absent.join(" and ") || "a step that was left out"}.`);
}

const addressOf = (path: string, scope: Scope) =>
  scope.site.resolve(needed(fillPath(path, scope.lookup), path, scope), scope.base);

function withQuery(url: URL, { query }: Step, scope: Scope): URL {
  const [empty] = chosenIn(query, scope).find(([, value]) => Array.isArray(value) && !value.length) ?? [];
  if (empty) throw invalid(`${quoted(empty)} cannot be an empty list here.`);
  // Not every server reads `+` in a query as a space.
  const added = encodedPairs(query, scope).replaceAll("+", "%20");
  if (added) url.search += `${url.search && "&"}${added}`;
  return url;
}

function headersOf(usual: HeadersInit | undefined, step: Step, scope: Scope): Headers {
  const headers = new Headers(usual);
  for (const [name, template] of Object.entries({ ...(step.send && scope.adapter.headers), ...step.headers })) {
    const value = fillHeader(template, scope.lookup);
    if (value === undefined) continue;
    if (SECRET_NAME.test(name)) scope.hide(value);
    try {
      headers.set(name, value);
    } catch {
      throw new Misfit(`The adapter's header ${name} is not one line of Latin text.`);
    }
  }
  return headers;
}

/** The body, and its type unless the browser names that. */
function bodyOf(step: Step, scope: Scope): [BodyInit?, string?] {
  if (step.form) return [encodedPairs(step.form, scope), "application/x-www-form-urlencoded"];
  if (step.file) {
    const file = fileOf(needed(fillData(step.file, scope.lookup), step.file, scope), "The request");
    if (FORM_TYPE.test(file.type)) throw invalid(`A file cannot have the type ${quoted(file.type)}.`);
    return [file];
  }
  if (step.json !== undefined) {
    const data = fillData(step.json, scope.lookup);
    return [
      stringify(data === undefined && isRecord(step.json) ? {} : needed(data, step.json, scope)),
      "application/json",
    ];
  }
  if (!step.multipart) return [];
  const data = new FormData();
  for (const [name, value] of pairsOf(step.multipart, scope, true)) data.append(name, value);
  return [data];
}

function linkOf({ follow = {} }: Step, scope: Scope): URL {
  const source = needed(follow.from ? scope.answerOf(follow.from) : scope.last, "", scope);
  const link = needed(scope.reader.read(follow, { source }), follow, scope);
  if (typeof link !== "string") throw new Misfit("What it found is not one address.");
  return scope.site.resolve(link, source.page ? baseOf(source.page, source.url) : source.url);
}

/** Of a step that gets, follows or sends. */
export function requestOf(step: Step, scope: Scope): SiteRequest {
  const url = step.follow ? linkOf(step, scope) : addressOf(step.get ?? (step.path as string), scope);
  const [body, type] = bodyOf(step, scope);
  const usual = { ...(step.send ? ACCEPT_DATA : ACCEPT), ...(type && { "Content-Type": type }) };
  // An app may lead back to the referrer afterwards, and the page on screen is no part of the task.
  const referrer = step.send ? undefined : (scope.last?.url ?? "");
  return {
    url: withQuery(url, step, scope),
    method: step.send,
    headers: headersOf(usual, step, scope),
    body,
    referrer,
  };
}

function selectorOf(form: Element): string {
  const key = ["id", "name", "action"].find((one) => attribute(form, one));
  return key ? `form[${key}=${quoted(attribute(form, key)?.split(/[?;]/)[0])}]` : "form";
}

function formIn({ page, url }: Source, { submit = "" }: Step, scope: Scope): Form {
  const found = page ? select(page, needed(fillSelector(submit, scope.lookup), submit, scope)) : [];
  const forms = bestOf(
    found.filter(({ localName }) => localName === "form") as Form[],
    (one) => !isConcealed(one),
    Boolean,
  );
  const [first] = forms;
  if (!first) {
    const others = listed((page ? select(page, "form") : []).map(selectorOf));
    // The app may have a reason, such as a record that does not exist.
    const said = page ? clip(scope.masker()(ownLines(page, url).join("\n")), MAX_SAID) : "";
    throw new Misfit(
      `The page has no form ${JSON.stringify(submit)}.`,
      `It has ${others}.${said && ` It says:\n${said}`}`,
    );
  }
  // Pages repeat a form above and below a list.
  const sends = (one: Form) => stringify([Element.prototype.getAttribute.call(one, "action"), [...new FormData(one)]]);
  if (forms.some((one) => sends(one) !== sends(first)))
    throw new Misfit(`The page has ${forms.length} different forms ${JSON.stringify(submit)}.`);
  return first;
}

/** Puts the step's `extra` fields in place of the form's own. Returns the changes that a person should see. */
function addExtra(form: Form, step: Step, scope: Scope): Filled["preview"]["changes"] {
  const before = new FormData(form);
  const pairs = pairsOf(step.extra, scope);
  const names = Object.keys(filled(step.extra, scope));
  for (const control of controlsOf(form)) if (names.includes(control.name)) control.disabled = true;
  for (const [name, value] of pairs) {
    const input = Object.assign(form.ownerDocument.createElement("input"), { type: "hidden", name, value });
    Node.prototype.appendChild.call(form, input);
  }
  const [after, mask] = [new FormData(form), names.length ? scope.masker() : String];
  const shown = (data: FormData, name: string) => mask(data.getAll(name).join(", "));
  return names
    .map((label) => ({ label, before: shown(before, label), after: shown(after, label) }))
    .filter((change) => change.before !== change.after && !SECRET_NAME.test(change.label));
}

/** The values that go into a form's address or headers. Its approval shows them in place of the arguments. */
function besideForm({ path, query, headers }: Step, scope: Scope): Filled["preview"]["changes"] {
  const names = new Set(namesIn([path, query, headers]));
  return [...names].flatMap((label) => {
    const value = scope.lookup(label);
    const isShown = value !== undefined && Object.hasOwn(scope.input, label);
    return isShown ? { label, before: "", after: scalarText(value) ?? stringify(value) } : [];
  });
}

/** Fields hold text, and only as text does a long number keep its digits. */
function fieldsOf({ fields }: Step, scope: Scope): Json {
  const plain = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(plain) : value instanceof LongNumber ? value.text : value;
  return Object.fromEntries(Object.entries(filled(fields, scope)).map(([name, value]) => [name, plain(value)]));
}

/** Of a step that submits. */
export function formOf(step: Step, scope: Scope): Filled {
  const answer = needed(step.from ? scope.answerOf(step.from) : scope.last, "", scope) as Fetched;
  // Filling changes a page, which later steps and readings must find as the app gave it.
  const source = { ...answer, page: answer.page && parsePage(answer.text) };
  const form = formIn(source, step, scope);
  if (step.path !== undefined) {
    Element.prototype.setAttribute.call(form, "action", addressOf(step.path, scope).href);
    // A form that only a script sends often names no method.
    if (stepWrites(step)) Element.prototype.setAttribute.call(form, "method", "post");
  }
  const extra = [...addExtra(form, step, scope), ...besideForm(step, scope)];
  const button = step.button && needed(fillText(step.button, scope.lookup), step.button, scope);
  const made = fillForm(source, { form, button, values: fieldsOf(step, scope) });
  if (!made.reads && !stepWrites(step))
    throw new Misfit("The adapter says that the form only reads, but it is a POST.");
  const { request, preview } = made;
  const url = withQuery(new URL(request.url), step, scope).href;
  const changes = [...preview.changes, ...extra];
  return {
    ...made,
    request: { ...request, url, headers: headersOf(request.headers, step, scope) },
    preview: { ...preview, changes, seal: digest(stringify([preview.seal, extra])) },
  };
}
