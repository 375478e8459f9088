/** Controls and editors as the fields of a recording. */

import { attribute, type Control, isCheckable, isControl, type State, stateOf } from "../forms/controls.ts";
import { brief, choiceLabel, fieldLabel, isRequired, shownText } from "./labels.ts";
import { isPassword, type Passwords } from "./passwords.ts";

const MAX_CHOICES = 500;

export const EDITOR = '[contenteditable]:not([contenteditable="false"])';

/** A control, a set of radio buttons or checkboxes with one name, or an editor. */
export type Members = [Control, ...Control[]];

type Reader = (control: Control) => State;

export const isEditor = (element: Control): boolean => !isControl(element);

export const readState: Reader = (control) =>
  isEditor(control) ? shownText(control).replace(/\n$/, "") : stateOf(control);

export const fileOf = ({ name = "", type, size }: Partial<File>): object => ({ name, type, size });

export function grouped(controls: Control[]): Members[] {
  const named = new Map<unknown, Map<unknown, Members>>();
  for (const control of controls) {
    const key = isCheckable(control) && control.name ? `${control.type} ${control.name}` : control;
    const groups = named.get(control.form) ?? new Map<unknown, Members>();
    named.set(control.form, groups);
    groups.get(key)?.push(control) ?? groups.set(key, [control]);
  }
  return [...named.values()].flatMap((groups) => [...groups.values()]);
}

export class Fields {
  readonly #keys = new WeakMap<object, string>();
  readonly #prefix: string;
  readonly #passwords: Passwords;
  #count = 0;

  constructor(prefix: string, passwords: Passwords) {
    this.#prefix = prefix;
    this.#passwords = passwords;
  }

  keyOf(element: object): string {
    if (!this.#keys.has(element)) this.#keys.set(element, `${this.#prefix} ${this.#count++}`);
    return this.#keys.get(element) as string;
  }

  describe(members: Members, before: Reader, now: Reader = readState): object {
    const [control] = members;
    const isGroup = !!members[1] || control.type === "radio";
    const shown = (read: Reader) => {
      if (isGroup) return members.filter(read).map(({ value }) => value);
      const state = read(control);
      if (control.files) return (state as File[]).map(fileOf);
      return isPassword(control) ? this.#passwords.standIn(state as string) : state;
    };
    const [was, value] = [shown(before), shown(now)];
    const options = isGroup ? members : [...(control.options ?? [])];
    const chosen = new Set<unknown>([was, value].flat());
    let room = MAX_CHOICES - chosen.size;
    const choices = options
      .filter((one) => chosen.has(one.value) || room-- > 0)
      .map((one) => ({ value: one.value, label: "label" in one ? brief(one.label) : choiceLabel(one) }));
    return {
      key: this.keyOf(control),
      name: attribute(control, "name") ?? "",
      id: control.id,
      label: fieldLabel(members),
      type: isEditor(control) ? "editor" : isPassword(control) ? "password" : control.type,
      required: isRequired(control),
      choices,
      before: was,
      value,
    };
  }
}
