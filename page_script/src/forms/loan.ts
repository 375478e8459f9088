/** A live form, lent to one call: the person's draft is set aside, and comes back when the call's values go. */

import type { Json } from "../wire/jsonrpc.ts";
import {
  type Control,
  controlsByKey,
  type Form,
  isSame,
  member,
  type State,
  type States,
  stateOf,
  statesOf,
  write,
} from "./controls.ts";
import { asAgent, forgetDraft, hasDraft, keptState, markDraft, notice } from "./drafts.ts";
import { fieldsOf } from "./fields.ts";
import { differing, statesFor } from "./fill.ts";
import { nextTask } from "./waiting.ts";

async function put(changes: [Control, State][]): Promise<void> {
  // A radio button is cleared last, since checking another of its group does that better.
  const clears = ([{ type }, state]: [Control, State]) => +(type === "radio" && !state);
  for (const [control, state] of changes.sort((one, other) => clears(one) - clears(other))) {
    notice([control]);
    // A framework takes one change in before it can be given the next.
    if (asAgent(() => write(control, state))) await Promise.resolve();
  }
}

export class Loan {
  readonly #form: Form;
  /** By `controlsByKey`, since the page may draw the form anew. */
  readonly #kept = new Map<string, State>();
  readonly #drafts = new Map<string, State>();
  readonly #written = new Set<Control>();
  #filled: States = new Map();

  constructor(form: Form) {
    this.#form = form;
    for (const [key, control] of controlsByKey(form)) {
      this.#kept.set(key, keptState(control));
      if (hasDraft(control)) this.#drafts.set(key, stateOf(control));
      forgetDraft(control);
    }
  }

  get holdsDraft(): boolean {
    return this.#drafts.size > 0;
  }

  #drafted(form: Form): [string, Control][] {
    return [...controlsByKey(form)].filter(([key]) => this.#drafts.has(key));
  }

  async fill(input: Json): Promise<void> {
    const form = this.#form;
    try {
      await put(this.#drafted(form).map(([key, control]) => [control, this.#kept.get(key) as State]));
      // The page may answer one change by replacing or clearing a field that was filled before it.
      for (let pass = 0; pass < 2; pass++) {
        const fields = differing(fieldsOf(form), input);
        const changes = fields.flatMap((field) => [...statesFor(field, input[field.key])]);
        for (const [control] of changes) this.#written.add(control);
        await put(changes);
        if (fields.length || !pass) await nextTask();
      }
    } finally {
      this.#filled = statesOf(form);
    }
  }

  /** Takes the form's own values, for the fields that the call changed, from a copy that the server drew after it. */
  learn(copy: Form): void {
    const fresh = controlsByKey(copy);
    for (const [key, control] of controlsByKey(this.#form)) {
      const other = fresh.get(key);
      if (other && this.#written.has(control)) this.#kept.set(key, stateOf(other));
    }
  }

  /** Takes the call's values out, except where the page has put others. With `saved`, they are the record's now. */
  async clear(saved: boolean): Promise<void> {
    if (!member(this.#form, "isConnected")) return;
    const changes: [Control, State][] = [];
    for (const [key, control] of controlsByKey(this.#form)) {
      const kept = this.#kept.get(key);
      if (kept === undefined || (control.type === "hidden" && !this.#written.has(control))) continue;
      // A password would be sent again, and no approval would show it.
      if (saved && (kept || control.type !== "password")) continue;
      // The person may have typed meanwhile.
      if (hasDraft(control)) markDraft(control, kept);
      else if (isSame(stateOf(control), this.#filled.get(control))) changes.push([control, kept]);
    }
    await put(changes);
  }

  /** Puts the draft into the form, or into the copy that took its place. */
  async returnDraft(form: Form): Promise<void> {
    const before = statesOf(form);
    const drafted = this.#drafted(form).filter(([, control]) => !hasDraft(control));
    await put(drafted.map(([key, control]) => [control, this.#drafts.get(key) as State]));
    for (const [, control] of drafted) markDraft(control, before.get(control) as State);
  }
}
