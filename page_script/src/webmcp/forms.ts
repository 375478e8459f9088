/** Declarative `<form toolname>` tools, for browsers that lack them. */

import type { Json } from "../wire/jsonrpc.ts";
import type { ModelContext } from "./types.ts";

export const SUBMITTED = "The form was submitted.";

/** Also a select or a textarea, which lack only properties that may be empty here. */
type Control = HTMLInputElement & { options?: HTMLOptionsCollection };

// A control named "elements" or "reset" hides the form's own member of that name.
const member = <Key extends keyof HTMLFormElement>(form: HTMLFormElement, key: Key): HTMLFormElement[Key] =>
  Reflect.get(HTMLFormElement.prototype, key, form);

/** The controls that an agent may fill, by name. */
function fields(form: HTMLFormElement): Map<string, [Control, ...Control[]]> {
  const found = new Map();
  for (const control of member(form, "elements") as Iterable<Control>) {
    if (control.name && control.willValidate && !/submit|image|file/.test(control.type))
      found.set(control.name, [...(found.get(control.name) ?? []), control]);
  }
  return found;
}

function property(group: [Control, ...Control[]]): Json {
  const [control] = group;
  const { type, min, max, pattern } = control;
  const label = (part: Control) => part.labels?.[0]?.textContent?.trim();
  const choices = control.options ? [...control.options] : /radio|checkbox/.test(type) && group;
  const description = control.getAttribute("toolparamdescription") ?? (group[1] ? undefined : label(control));
  if (type === "checkbox" && !group[1]) return { type: "boolean", description };
  if (choices) {
    const open = choices.filter((choice) => !choice.disabled);
    const one = {
      type: "string",
      enum: open.map((choice) => choice.value),
      anyOf: open.map((choice) => ({ const: choice.value, title: "text" in choice ? choice.text : label(choice) })),
    };
    return /checkbox|multiple/.test(type) ? { type: "array", items: one, description } : { ...one, description };
  }
  if (/number|range/.test(type))
    return { type: "number", minimum: min ? +min : undefined, maximum: max ? +max : undefined, description };
  return { type: "string", format: type === "date" ? type : undefined, pattern: pattern || undefined, description };
}

function fill(control: Control, value: unknown, alone: boolean): void {
  const chosen = (choice: { value: string }) => [value].flat().includes(choice.value);
  if (control.options) for (const option of control.options) option.selected = chosen(option);
  else if (/radio|checkbox/.test(control.type)) {
    // React notices a click, and not an assignment.
    const wanted = alone && control.type === "checkbox" ? value : chosen(control);
    if (wanted !== control.checked && (wanted || control.type === "checkbox")) control.click();
    return;
  } else {
    // The prototype's setter gets past React's, which would hide the change from React itself.
    Reflect.set(Object.getPrototypeOf(control), "value", value, control);
    if (value && !control.value) throw Error(`${control.name} is not a valid ${control.type}.`);
  }
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

async function submit(form: HTMLFormElement, input: Json, signals: AbortSignal[]): Promise<unknown> {
  for (const [name, group] of fields(form))
    if (Object.hasOwn(input, name)) for (const control of group) fill(control, input[name], !group[1]);
  // Lets the page's framework take the values in before its submit handler reads them.
  await Promise.resolve();
  const controls = [...member(form, "elements")] as Control[];
  const invalid = controls.find((control) => control.willValidate && !control.validity.valid);
  if (invalid && !form.noValidate) throw Error(`${invalid.name}: ${invalid.validationMessage}`);
  const button = controls.find((control) => control.type === "submit");
  const done = new AbortController();
  const options = { capture: true, signal: done.signal };
  return new Promise((resolve, reject) => {
    const onSubmit = (event: Event) => {
      if (event.target !== form) return;
      done.abort();
      const unanswered = setTimeout(resolve, 0, SUBMITTED);
      const respondWith = (answer: unknown) => {
        clearTimeout(unanswered);
        resolve(answer);
      };
      Object.defineProperties(event, { agentInvoked: { value: true }, respondWith: { value: respondWith } });
    };
    addEventListener("submit", onSubmit, options);
    form.addEventListener("reset", () => reject(Error("The user reset the form.")), options);
    for (const signal of signals)
      signal.addEventListener("abort", () => reject(Error("The form went away before it was submitted.")), options);
    if (!form.hasAttribute("toolautosubmit")) return button?.focus();
    if (!button?.disabled) member(form, "requestSubmit").call(form, button);
    if (!done.signal.aborted) reject(Error("The form cannot be submitted as it is filled in."));
  }).finally(() => done.abort());
}

export function watchForms(context: ModelContext): void {
  const known = new Map<HTMLFormElement, { text: string; listed: AbortController; present: AbortController }>();
  const filling = new Set<HTMLFormElement>();
  const scan = () => {
    const forms = [...document.forms].filter((form) => form.hasAttribute("toolname"));
    for (const [form, { listed, present }] of known) {
      if (forms.includes(form)) continue;
      known.delete(form);
      listed.abort();
      present.abort();
    }
    for (const form of forms) {
      const groups = [...fields(form)];
      const tool = {
        name: form.getAttribute("toolname") as string,
        title: form.getAttribute("tooltitle") ?? undefined,
        description: form.getAttribute("tooldescription") as string,
        inputSchema: {
          type: "object",
          properties: Object.fromEntries(groups.map(([name, group]) => [name, property(group)])),
          required: groups.filter(([, group]) => group.some((control) => control.required)).map(([name]) => name),
          additionalProperties: false,
        },
      };
      const text = JSON.stringify(tool);
      const { present = new AbortController(), ...old } = known.get(form) ?? ({} as Record<string, undefined>);
      if (old.text === text) continue;
      old.listed?.abort();
      const listed = new AbortController();
      known.set(form, { text, listed, present });
      const execute = async (input: Json, { signal }: { signal: AbortSignal }) => {
        if (filling.has(form)) throw Error("Another call is using this form. Try again when it has ended.");
        filling.add(form);
        return submit(form, input, [signal, present.signal]).finally(() => filling.delete(form));
      };
      context.registerTool({ ...tool, execute }, listed);
    }
  };
  const attributeFilter =
    "toolname tooldescription toolparamdescription name type required disabled readonly min max".split(" ");
  new MutationObserver(scan).observe(document, { subtree: true, childList: true, attributeFilter });
  scan();
}
