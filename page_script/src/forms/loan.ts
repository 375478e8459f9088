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
import { asAgent, forgetDraft, hasDraft, keptState, markDraft } from "./drafts.ts";
import { fieldsOf } from "./fields.ts";
import { differing, statesFor } from "./fill.ts";
import { nextTask } from "./waiting.ts";

async function put(control: Control, state: State): Promise<void> {
  // A framework takes one change in before it can be given the next.
  if (asAgent(() => write(control, state))) await Promise.resolve();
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

  async fill(input: Json): Promise<void> {
    const form = this.#form;
    try {
      for (const [key, control] of controlsByKey(form))
        if (this.#drafts.has(key)) await put(control, this.#kept.get(key) as State);
      // The page may answer one change by replacing or clearing a field that was filled before it.
      for (let pass = 0; pass < 2; pass++) {
        const fields = differing(fieldsOf(form), input);
        for (const field of fields) {
          for (const [control, state] of statesFor(field, input[field.key])) {
            this.#written.add(control);
            await put(control, state);
          }
        }
        if (fields.length || !pass) await nextTask();
      }
    } finally {
      this.#filled = statesOf(form);
    }
  }

  /** Takes the call's values out, except where the page has put others. With `saved`, they are the record's now. */
  async clear(saved: boolean): Promise<void> {
    if (!member(this.#form, "isConnected")) return;
    for (const [key, control] of controlsByKey(this.#form)) {
      const kept = this.#kept.get(key);
      if (saved || kept === undefined || (control.type === "hidden" && !this.#written.has(control))) continue;
      // The person may have typed meanwhile.
      if (hasDraft(control)) markDraft(control, kept);
      else if (isSame(stateOf(control), this.#filled.get(control))) await put(control, kept);
    }
  }

  /** Puts the draft into the form, or into the copy that took its place. */
  async returnDraft(form: Form): Promise<void> {
    const before = statesOf(form);
    const drafted = [...controlsByKey(form)].filter(([key, control]) => this.#drafts.has(key) && !hasDraft(control));
    for (const [key, control] of drafted) await put(control, this.#drafts.get(key) as State);
    for (const [, control] of drafted) markDraft(control, before.get(control) as State);
  }
}
