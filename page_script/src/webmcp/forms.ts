/** Finds the page's `<form toolname>` elements, and keeps a tool for each. */

import { FormCall } from "../forms/call.ts";
import { attribute, controlsOf, defaultButton, type Form, isEnabled, member } from "../forms/controls.ts";
import { adoptReturned, gestures, keptState, notice, watchDrafts } from "../forms/drafts.ts";
import { fieldsOf, isSecret, isToken } from "../forms/fields.ts";
import { isLeaving } from "../forms/next-page.ts";
import { addressOf, setting } from "../forms/request.ts";
import { ROW, rowsOf, withRows } from "../forms/rows.ts";
import { schemaOf } from "../forms/schema.ts";
import { recall, store } from "../storage.ts";
import { fingerprint } from "../wire/access.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { randomId } from "../wire/tokens.ts";
import { permitted } from "./permits.ts";
import { roots, watchRoots } from "./roots.ts";
import type { ModelContext, PageTool } from "./types.ts";

interface Listed {
  form: Form;
  /** Where several forms have the name and differ, each by its label. */
  rows?: Map<string, Form>;
  tool: PageTool;
  /** The tool's definition as JSON. */
  text: string;
  removed: AbortController;
}

type Forms = [Form, ...Form[]];

const SELECTOR = "form[toolname]";
const ATTRIBUTES =
  "toolname tooltitle tooldescription toolparamdescription name type form required disabled readonly multiple min max step pattern minlength maxlength";

const SALT = "pagewire:form-salt";

const listed = new Map<string, Listed>();
/** The last call in line for each tool. */
const lines = new Map<string, Promise<unknown>>();
/** Forms that hold a call's values, which are no part of their definition. */
const lent = new Set<Form>();
/** Drafts that wait for their form to come back, by its name and action. */
const homeless = new Map<string, (form: Form) => Promise<void>>();
const warned = new Set<string>();
let calls = 0;
let onChange: (name: string) => void = () => {};

const identityOf = (form: Form) => `${attribute(form, "toolname")} ${attribute(form, "action")}`;

/** The controls whose values are sent and that the schema does not show, except tokens. */
const unlisted = (form: Form) =>
  controlsOf(form).filter(
    (one) =>
      (one.type === "hidden" ? !isToken(one) : one.readOnly || isSecret(one)) &&
      isEnabled(one) &&
      one.name &&
      keptState(one),
  );

/** What a call of the tool `name` sends beside its schema's fields, for the user's eyes only. A secret is masked. */
export function unlistedValues(name: string, input: Json): Json {
  const { form, rows } = listed.get(name) ?? {};
  const chosen = rows ? rows.get(`${input[ROW]}`) : form;
  const values = new Map<string, string[]>();
  for (const one of chosen ? unlisted(chosen) : []) {
    const value = isSecret(one) ? "••••" : one.value;
    if (!Object.hasOwn(input, one.name)) values.get(one.name)?.push(value) ?? values.set(one.name, [value]);
  }
  return Object.fromEntries([...values].map(([key, all]) => [key, all.length > 1 ? all : all[0]]));
}

/** Stands for those values and for where they go. Hosts see it, so it is salted against guessing. */
function digestOf(form: Form): string {
  const values = unlisted(form).map((control) => [control.name, keptState(control)]);
  if (values.length && !recall("sessionStorage", SALT)) store("sessionStorage", SALT, randomId());
  const button = defaultButton(form);
  const method = setting(form, button, "method");
  const action = setting(form, button, "action") || (/post/i.test(method) && addressOf(form));
  const target = [action, method, button?.name && button.value];
  return fingerprint([values.length && recall("sessionStorage", SALT), target, values]);
}

export const formTools = (): Map<string, PageTool> => new Map([...listed].map(([name, { tool }]) => [name, tool]));

export const isFormTool = (name: string): boolean => listed.has(name);

function findForms(): Map<string, Forms> {
  const found = new Map<string, Forms>();
  for (const form of roots().flatMap((root) => [...root.querySelectorAll<Form>(SELECTOR)])) {
    const name = attribute(form, "toolname") as string;
    if (/^[\w.-]{1,128}$/.test(name) && attribute(form, "tooldescription") !== null) {
      found.get(name)?.push(form) ?? found.set(name, [form]);
    } else if (warned.size < warned.add(name).size)
      console.warn(`Pagewire: the form "${name}" needs a tooldescription, and a toolname of [a-zA-Z0-9_.-]{1,128}.`);
  }
  return found;
}

/** Only its author knows that a GET changes nothing, and says so with this role. */
const isSearch = (form: Form) =>
  !/post|dialog/i.test(setting(form, defaultButton(form), "method")) &&
  !!Element.prototype.closest.call(form, "search,[role=search]");

function describe(name: string, forms: Forms): void {
  const [form] = forms;
  const old = listed.get(name);
  if (old?.form !== form) {
    old?.removed.abort();
    adoptReturned(form);
    homeless.get(identityOf(form))?.(form);
    homeless.delete(identityOf(form));
  } else if (forms.some((one) => lent.has(one))) return;
  for (const one of forms) notice(controlsOf(one));
  const digests = forms.map(digestOf);
  // Copies that send the same, as when a transition shows the old and the new for a moment, are served by the first.
  const rows = new Set(digests).size > 1 ? rowsOf(forms) : undefined;
  const schemaFor = (one: Form) => schemaOf(fieldsOf(one), keptState);
  const definition = {
    name,
    title: attribute(form, "tooltitle") ?? undefined,
    description: attribute(form, "tooldescription") || name,
    inputSchema: rows ? withRows(forms.map(schemaFor), [...rows.keys()]) : schemaFor(form),
    annotations: (rows ? forms : [form]).every(isSearch) ? { readOnlyHint: true } : undefined,
    // An approval binds the whole definition, and so cannot be used for another record that looks the same.
    _meta: { "pagewire/form": rows ? fingerprint(digests) : digests[0] },
  };
  const text = JSON.stringify(definition);
  const tool: PageTool =
    old?.text === text ? old.tool : { ...definition, execute: (input, options) => call(name, input, options?.signal) };
  listed.set(name, { form, rows, tool, text, removed: old?.form === form ? old.removed : new AbortController() });
  if (old?.text !== text) onChange(name);
}

/** Reads the forms again. A script changes a value with no event, so do it before a definition is relied on. */
export function refreshForms(): void {
  gestures.settle();
  readForms();
}

function readForms(): void {
  const found = findForms();
  for (const [name, { removed }] of listed) {
    if (found.has(name)) continue;
    listed.delete(name);
    removed.abort();
    onChange(name);
  }
  for (const [name, forms] of found) describe(name, forms);
}

function listedAs(name: string): Listed {
  const found = listed.get(name);
  if (!found) throw new Failure("no_tool", `The form "${name}" has left the page.`);
  return found;
}

/** Calls of one form take turns. */
async function call(name: string, input: Json, signal = new AbortController().signal): Promise<unknown> {
  refreshForms();
  const { form, text: approved } = listedAs(name);
  const before = lines.get(name);
  if (before && attribute(form, "toolautosubmit") === null)
    throw new Failure("busy", "Another call waits for the user to submit this form.");
  const turn = Promise.allSettled([before]).then(async () => {
    if (before) await permitted(signal);
    if (isLeaving()) throw new Failure("busy", "The page is loading another.", { advice: "Call again." });
    if (signal.aborted) throw new Failure("cancelled", "The call was cancelled.");
    const { form: first, rows, removed, text } = listedAs(name);
    const { [ROW]: row, ...rest } = input;
    const form = rows ? rows.get(`${row}`) : first;
    if (!form || (text !== approved && !keepsAlike(approved, text, input)))
      throw new Failure("tool_changed", "The form's other values changed while the call waited.", {
        advice: "List the tools again.",
      });
    const identity = identityOf(form);
    lent.add(form);
    try {
      return await new FormCall(form, rows ? rest : input, signal, {
        removed: removed.signal,
        isAlone: () => calls === 1,
        async onSuccessor(work) {
          const next = member(form, "isConnected")
            ? form
            : rows
              ? listed.get(name)?.rows?.get(`${row}`)
              : listed.get(name)?.form;
          if (next && identityOf(next) === identity) await work(next);
          else if (!rows) homeless.set(identity, work);
        },
      }).run();
    } finally {
      lent.delete(form);
      refreshForms();
    }
  });
  lines.set(name, turn);
  calls++;
  return turn.finally(() => {
    calls--;
    if (lines.get(name) === turn) lines.delete(name);
  });
}

/** Whether two definitions have the same fields, and send the same for those that `input` leaves out. */
function keepsAlike(one: string, other: string, input: Json): boolean {
  const kept = (text: string) => {
    const { inputSchema, _meta } = JSON.parse(text);
    const properties = Object.entries<Json>(inputSchema.properties);
    return JSON.stringify([
      _meta,
      properties.map(([key, one]) => (Object.hasOwn(input, key) ? key : [key, one.default])),
    ]);
  };
  return kept(one) === kept(other);
}

/** Most changes of a page are far from any tool form, and cost only this. */
function concernsForms({ target, addedNodes, removedNodes, attributeName }: MutationRecord): boolean {
  const { closest, querySelector } = Element.prototype;
  const near = `${SELECTOR},[form]`;
  const isElement = (node: Node) => node.nodeType === 1;
  return (
    attributeName === "toolname" ||
    (isElement(target) && !!closest.call(target, near)) ||
    [...addedNodes, ...removedNodes].some(
      (node) => isElement(node) && (closest.call(node, near) || querySelector.call(node, near)),
    )
  );
}

/** Calls `changed` whenever `formTools` does. With `context`, the tools are also registered there. */
export function watchForms(changed: () => void, context?: ModelContext): void {
  const registered = new Map<string, AbortController>();
  onChange = (name) => {
    const tool = listed.get(name)?.tool;
    const registration = new AbortController();
    registered.get(name)?.abort();
    registered.set(name, registration);
    // A tool that a script registered keeps its name.
    if (tool) context?.registerTool(tool, registration)?.catch(() => {});
    changed();
  };
  const observer = new MutationObserver(
    (records) => (records.length > 200 || records.some(concernsForms)) && readForms(),
  );
  let due = false;
  // A page may have thousands of roots, which come and go together.
  const refreshSoon = () => {
    if (due) return;
    due = true;
    queueMicrotask(() => {
      due = false;
      readForms();
    });
  };
  watchRoots((root, gone) => {
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ATTRIBUTES.split(" ") });
    watchDrafts(root, gone);
    gone.addEventListener("abort", () => listed.size && refreshSoon());
    if (root.querySelector(SELECTOR)) refreshSoon();
  });
}
