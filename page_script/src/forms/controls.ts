/** Reads and writes a form's controls, in the live page or in a parsed one. */

export type Form = HTMLFormElement;

/** Also a select, a textarea or a button, which lack only properties that may be empty here. */
export type Control = HTMLInputElement & Partial<Pick<HTMLSelectElement, "options" | "selectedOptions">>;

/** What a control holds: its text, whether it is checked, its selected values, or its files. */
export type State = string | boolean | string[] | File[];

export type States = Map<Control, State>;

/** A control named "elements" or "action" hides the form's own member of that name. */
export const member = <Key extends keyof Form>(form: Form, key: Key): Form[Key] =>
  Reflect.get(HTMLFormElement.prototype, key, form);

export const attribute = (element: Element, name: string): string | null =>
  Element.prototype.getAttribute.call(element, name);

const elementsOf = (form: Form) => [...member(form, "elements")] as Control[];

export const isControl = ({ localName, type }: Control): boolean =>
  /^(input|select|textarea)$/.test(localName) && !/submit|image|reset|button/.test(type);

export const isCheckable = ({ type }: Control): boolean => type === "checkbox" || type === "radio";

export const isEnabled = (element: Element): boolean => !element.matches(":disabled");

/** The controls that hold a value. */
export const controlsOf = (form: Form): Control[] => elementsOf(form).filter(isControl);

/** A radio button with the others of its name, or any other control alone. */
export const groupOf = (control: Control): Control[] =>
  control.type === "radio" && control.form
    ? controlsOf(control.form).filter(({ name }) => name === control.name)
    : [control];

/** The button that Enter would press. */
export const defaultButton = (form: Form): Control | undefined =>
  elementsOf(form).find(({ type }) => type === "submit");

/** Each control under a key that its counterpart in another copy of the form has too. */
export function controlsByKey(form: Form): Map<string, Control> {
  const counts = new Map<string, number>();
  return new Map(
    controlsOf(form).map((control) => {
      const kind = `${control.type} ${control.name} ${isCheckable(control) ? control.value : ""}`;
      const count = (counts.get(kind) ?? 0) + 1;
      counts.set(kind, count);
      return [`${count} ${kind}`, control];
    }),
  );
}

export function stateOf(control: Control): State {
  if (control.selectedOptions) return [...control.selectedOptions].map(({ value }) => value);
  if (control.files) return [...control.files];
  return isCheckable(control) ? control.checked : control.value;
}

export const statesOf = (form: Form): States => new Map(controlsOf(form).map((one) => [one, stateOf(one)]));

export function isSame(one: State | undefined, other: State | undefined): boolean {
  if (!Array.isArray(one) || !Array.isArray(other)) return one === other;
  const items = new Set<unknown>(one);
  return items.size === new Set<unknown>(other).size && other.every((item) => items.has(item));
}

/**
 * No person can do this, so no event means it. A framework would keep the choice and send it later, unless it hears
 * of a choice whose value is empty. Vue reads that from `_value`.
 */
function clearRadio(control: Control): void {
  const names = ["value", "_value"];
  const own = names.map((name) => Object.getOwnPropertyDescriptor(control, name));
  Reflect.set(Object.getPrototypeOf(control), "checked", false, control);
  for (const name of names) Object.defineProperty(control, name, { value: "", configurable: true, writable: true });
  for (const type of ["click", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  names.forEach((name, at) => {
    if (own[at]) Object.defineProperty(control, name, own[at]);
    else Reflect.deleteProperty(control, name);
  });
}

/** Changes a control as a person would, so that the page's framework hears of it. Returns whether it had to. */
export function write(control: Control, state: State): boolean {
  if (isSame(stateOf(control), state)) return false;
  if (control.options) {
    const wanted = new Set<unknown>(state as string[]);
    const options = [...control.options];
    control.options.selectedIndex = -1;
    // Of two options with one value, an enabled one is taken, since a disabled one is not sent.
    for (const option of [...options.filter(isEnabled), ...options])
      if (wanted.delete(option.value)) option.selected = true;
  } else if (control.files) {
    const transfer = new DataTransfer();
    for (const file of state as File[]) transfer.items.add(file);
    control.files = transfer.files;
  } else if (isCheckable(control)) {
    // React notices a click, and not an assignment.
    if (state || control.type === "checkbox") control.click();
    else clearRadio(control);
    return true;
  } else {
    // The prototype's setter gets past React's, which would hide the change from React itself.
    Reflect.set(Object.getPrototypeOf(control), "value", state, control);
  }
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
  return true;
}
