/** Pages lock a form against a second click, and count on the next page to unlock it. This one may stay. */

import { attribute, type Control, type Form } from "./controls.ts";

const raisedFlags = (holder: object) =>
  Object.keys(holder).filter((key) => Object.getOwnPropertyDescriptor(holder, key)?.value === true);

const attributesOf = (element: Element) =>
  new Map(element.getAttributeNames().map((name) => [name, attribute(element, name) as string]));

/** Notes the attributes and flags of a form, its button and its window as they are before the page's handlers run. */
export class Locks {
  readonly #attributes: [Element, Map<string, string>][];
  readonly #flags: [object, string[]][];

  constructor(view: Window, form: Form, button?: Control) {
    const elements = button ? [form, button] : [form];
    this.#attributes = elements.map((element) => [element, attributesOf(element)]);
    this.#flags = [view, ...elements].map((holder) => [holder, raisedFlags(holder)]);
  }

  /** Call it once the handlers have run. Returns a function that undoes what they did. */
  settle(): () => void {
    const raised = this.#flags.flatMap(([holder, before]) =>
      raisedFlags(holder).flatMap((key) => (before.includes(key) ? [] : { holder, key })),
    );
    return () => {
      for (const { holder, key } of raised) Reflect.set(holder, key, false);
      for (const [element, before] of this.#attributes) {
        const now = attributesOf(element);
        for (const name of now.keys()) if (!before.has(name)) element.removeAttribute(name);
        for (const [name, value] of before) if (now.get(name) !== value) element.setAttribute(name, value);
      }
    };
  }
}
