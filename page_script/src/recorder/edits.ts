/**
 * What the person typed and chose. Pickers and editors write to their control with no event, so the controls are also
 * compared before and after each press.
 */

import { type Control, isCheckable, isControl, isSame, type State } from "../forms/controls.ts";
import { defaultState, wasEntered } from "../forms/early.ts";
import { isToken } from "../forms/fields.ts";
import { GESTURES } from "../forms/gestures.ts";
import { EDITOR, type Fields, fileOf, grouped, isEditor, type Members, readState } from "./fields.ts";
import type { Log, Recorded } from "./log.ts";
import type { Passwords } from "./passwords.ts";
import { type Scope, targetOf } from "./scope.ts";

/** Milliseconds after a press in which a change is put down to it. */
const AFTER = 150;
/** A picker changes its own box and a hidden field. A press that changes more has opened a record. */
const MAX_INDIRECT = 2;
/** Assistive tools set these by script, in place of the browser's own picker. */
const PICKED = /^(select|file|date|time|month|week|range|color)/;

interface Change {
  before: State;
  after: State;
  indirect: boolean;
}

export class Edits {
  readonly #scope: Scope;
  readonly #log: Log;
  readonly #fields: Fields;
  readonly #passwords: Passwords;
  readonly #changes = new WeakMap<Control, Change>();
  /** Edits that have not been sent, by their field's first control. */
  readonly #pending = new Map<Element, Recorded>();
  /** What each control held at the last look. */
  #known = new Map<Control, State>();
  /** Set while a change may be the doing of a press. */
  #timer?: ReturnType<typeof setTimeout>;
  #pressed?: Element;

  constructor(scope: Scope, log: Log, fields: Fields, passwords: Passwords) {
    this.#scope = scope;
    this.#log = log;
    this.#fields = fields;
    this.#passwords = passwords;
    scope.on([...GESTURES, "focusin", "beforeinput", "paste", "drop"], (event) => this.#onPress(event));
    scope.on(["input", "change"], (event) => this.#onInput(event));
    scope.on(["drop", "paste"], (event: DragEvent & ClipboardEvent) => this.#onFiles(event));
    // A script may open the file chooser of an input that is in no document.
    const onChosen = scope.guarded((event: Event) => this.#onInput(event));
    scope.inEachWindow((view) =>
      scope.observe(view.HTMLInputElement.prototype, "click", (input) => {
        if (!input.isConnected) input.addEventListener("input", onChosen, { signal: scope.signal });
      }),
    );
  }

  /** Takes in what was entered before the recorder came. */
  adopt(): void {
    const controls = this.#controls().filter((one) => !isEditor(one));
    const entered = controls.filter((one) => one.type !== "hidden" && wasEntered(one));
    this.#known = new Map(entered.map((one) => [one, defaultState(one)]));
    this.#look(entered);
  }

  /** Sends the edits so far. Those in a sign-in form wait until `all` shows that it was none. */
  flush(all = false): void {
    if (this.#timer) this.#look();
    if (!this.#pending.size) return;
    const held = all ? undefined : this.#passwords.signInFields();
    for (const [element, edit] of [...this.#pending]) {
      if (!held?.has(element) && this.#pending.delete(element)) this.#log.add(edit);
    }
  }

  /** What the page does from now on, as with an answer or a form that was sent, is not the person's doing. */
  endPress(): void {
    if (this.#timer) this.#look();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #controls(): Control[] {
    return this.#scope
      .all<Control>(`input,select,textarea,${EDITOR}`)
      .filter((one) => isControl(one) || one.isContentEditable);
  }

  #onPress(event: Event): void {
    if (!event.isTrusted) return;
    if (event.type === "pointerdown" || (event as KeyboardEvent).key === "Enter") this.#passwords.learnFilled();
    this.#look();
    this.#pressed = targetOf(event);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      this.#scope.guarded(() => this.endPress()),
      AFTER,
    );
  }

  #onInput(event: Event): void {
    const target = targetOf(event) as Control;
    const control = (target.closest(EDITOR) as Control | null) ?? target;
    if (!isControl(control) && !control.isContentEditable) return;
    const isPicked = PICKED.test(control.type) && document.readyState === "complete";
    if (!event.isTrusted && (this.#timer || !isPicked) && !control.files) return;
    if (!this.#known.has(control)) this.#known.set(control, isEditor(control) ? "" : defaultState(control));
    // Typing what a field already holds still says that it is one to give.
    const isTyped = event.isTrusted && event.type === "input" && !isCheckable(control) && !!readState(control);
    this.#look([control], isTyped);
  }

  #onFiles(event: DragEvent & ClipboardEvent): void {
    const files = [...((event.dataTransfer ?? event.clipboardData)?.files ?? [])];
    const target = targetOf(event) as Control;
    if (!event.isTrusted || !files.length || target.files) return;
    const field = { key: `${this.#fields.keyOf(target)} files`, type: "file", before: [], value: files.map(fileOf) };
    this.#log.add({ kind: "edit", at: this.#log.now(), field });
  }

  /** Notes what has changed since the last look. The person is known to have changed `entered` themselves. */
  #look(entered: Control[] = [], evenIfSame = false): void {
    const known = this.#known;
    const controls = [...new Set([...this.#controls(), ...entered])];
    const now = new Map(controls.map((one) => [one, readState(one)]));
    this.#known = now;
    if (!this.#timer && !entered.length) return;
    const hasChanged = (one: Control) =>
      (evenIfSame && entered.includes(one)) || (known.has(one) && !isSame(known.get(one), now.get(one)));
    // An editor may take a key itself, and a checkbox has changed before its event comes.
    const isOwn = (one: Control) =>
      entered.includes(one) ||
      (!!this.#timer && (isEditor(one) ? !!now.get(one) : isCheckable(one)) && one.contains(this.#pressed ?? null));
    // A page that empties a box has taken what was typed there, and has not undone it.
    const isTaken = (one: Control) => now.get(one) === "" && this.#changes.get(one)?.indirect === false;
    const changed = grouped(controls).filter((members) => members.some(hasChanged));
    const direct = changed.filter((members) => members.some(isOwn));
    const others = changed.filter(
      (members) => !direct.includes(members) && !isToken(members[0]) && !isTaken(members[0]),
    );
    for (const members of direct) this.#note(members, known, false);
    if (this.#timer && others.length <= MAX_INDIRECT) for (const members of others) this.#note(members, known, true);
  }

  #note(members: Members, known: Map<Control, State>, byPage: boolean): void {
    for (const control of members) {
      const after = this.#known.get(control) as State;
      const was = known.get(control) ?? after;
      const last = this.#changes.get(control);
      const goesOn = last && isSame(last.after, was) && (byPage || !last.indirect || isCheckable(control));
      const indirect = byPage && (!goesOn || last.indirect);
      this.#changes.set(control, { before: goesOn ? last.before : was, after, indirect });
    }
    const changeOf = (control: Control) => this.#changes.get(control) as Change;
    const field = this.#fields.describe(members, (control) => changeOf(control).before);
    const { indirect } = changeOf(members[0]);
    if (this.#passwords.isSigningIn) {
      this.#pending.clear();
      this.#log.signIn();
    } else this.#pending.set(members[0], { kind: "edit", at: this.#log.now(), field, indirect });
  }
}
