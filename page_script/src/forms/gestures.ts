/** Pickers and stand-ins for a select write to their control with no event. A person's click or key gives them away. */

import { attribute, type Control, controlsOf, type Form, isSame, type State, stateOf } from "./controls.ts";
import { isToken } from "./fields.ts";

export const GESTURES = ["pointerdown", "pointerup", "click", "keydown", "keyup"];
/** Milliseconds after a gesture in which a change is put down to it. */
const AFTER = 100;

export class Gestures {
  readonly #ownOf: (control: Control) => State;
  readonly #entered: (control: Control, own: State) => void;
  /** The tool form that the person last worked in. Its widgets often open outside it. */
  #form?: Form;
  #before?: [control: Control, state: State, own: State][];
  #isInside = false;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(ownOf: (control: Control) => State, entered: (control: Control, own: State) => void) {
    this.#ownOf = ownOf;
    this.#entered = entered;
  }

  /** Call it before the page's handlers run. */
  heard(target: Element): void {
    const form = Element.prototype.closest.call(target, "form") as Form | null;
    const isInside = !!form && attribute(form, "toolname") !== null;
    if (isInside !== this.#isInside || (isInside && form !== this.#form)) this.settle();
    this.#isInside = isInside;
    if (isInside) this.#form = form;
    if (!this.#form) return;
    this.#before ??= controlsOf(this.#form).map((one) => [one, stateOf(one), this.#ownOf(one)]);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.settle(), AFTER);
  }

  settle(): void {
    const changed = (this.#before ?? []).filter(([one, state]) => !isToken(one) && !isSame(state, stateOf(one)));
    this.#before = undefined;
    // A click on "Edit" fills the form too, but with a record: that changes its id, or several fields from outside.
    const isSeveral = new Set(changed.map(([{ name }]) => name)).size > 1;
    if (changed.some(([{ type }]) => type === "hidden") || (isSeveral && !this.#isInside)) this.#form = undefined;
    else for (const [control, , own] of changed) this.#entered(control, own);
  }

  /** What the page does with a form that was submitted or reset is not the person's. */
  end(): void {
    this.settle();
    this.#form = undefined;
  }
}
