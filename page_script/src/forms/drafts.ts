/**
 * Tells what a person typed and has not sent from what the page put into its controls. A control's default alone
 * cannot: scripts fill a form without setting it, and React sets it on every keystroke.
 */

import { listen, type Root, roots } from "../webmcp/roots.ts";
import {
  attribute,
  type Control,
  controlsOf,
  type Form,
  groupOf,
  isControl,
  isSame,
  type State,
  stateOf,
} from "./controls.ts";
import { defaultState, wasEntered, watchRestored } from "./early.ts";
import { isSecret, showsRecord } from "./fields.ts";
import { GESTURES, Gestures } from "./gestures.ts";
import { noteSubmitted, returnedDrafts } from "./returned.ts";

interface Draft {
  before: State;
  /** Undefined while the page's own handlers may still be formatting it. */
  typed?: State;
}

const drafts = new WeakMap<Control, Draft>();
/** What each control held when the person last reached for it. */
const seen = new WeakMap<Control, State>();
/** Rich-text editors that the person has typed into. */
const edited = new WeakSet<Element>();
let writing = false;

/** Runs `work`, whose events are not the person's. */
export function asAgent<Result>(work: () => Result): Result {
  gestures.settle();
  writing = true;
  try {
    return work();
  } finally {
    writing = false;
  }
}

/** Takes what a control holds for a draft that no event told of. */
const adopt = (control: Control, before = defaultState(control)) =>
  drafts.set(control, { before, typed: stateOf(control) });

export const gestures = new Gestures((control) => keptState(control), adopt);

/** Call it for a form that is new to the page. */
export function adoptReturned(form: Form): void {
  const page = form.ownerDocument;
  if (page.readyState === "loading") page.addEventListener("DOMContentLoaded", () => adoptReturned(form));
  else for (const [control, own] of returnedDrafts(form)) adopt(control, own);
}

/** A draft that the page has overwritten is none any more. */
function draftOf(control: Control): Draft | undefined {
  if (!seen.has(control)) {
    seen.set(control, stateOf(control));
    if (!drafts.has(control) && wasEntered(control)) adopt(control);
  }
  const draft = drafts.get(control);
  if (draft?.typed === undefined || isSame(draft.typed, stateOf(control))) return draft;
  drafts.delete(control);
}

/** What a control holds apart from the person's draft. Only a person chooses files. */
export const keptState = (control: Control): State =>
  control.files ? [] : (draftOf(control)?.before ?? stateOf(control));

export const hasDraft = (control: Control): boolean => !isSame(keptState(control), stateOf(control));

/** Whether loading another page would lose something that the person wrote. */
export const pageHasDraft = (): boolean =>
  roots().some(
    (root) =>
      (root as ShadowRoot).host?.localName !== "pagewire-badge" &&
      [...root.querySelectorAll<Control>("input,select,textarea,[contenteditable]")].some((one) =>
        isControl(one) ? hasDraft(one) : edited.has(one) && one.textContent,
      ),
  );

/** Says that the control holds a draft now, and `before` without it. */
export function markDraft(control: Control, before: State): void {
  const draft: Draft = { before };
  drafts.set(control, draft);
  setTimeout(() => {
    draft.typed = stateOf(control);
  });
}

export const forgetDraft = (control: Control): boolean => drafts.delete(control);

export function notice(controls: Control[]): void {
  for (const control of controls) seen.set(control, keptState(control));
}

function onEvent(event: Event): void {
  const { type } = event;
  const target = event.target as Control;
  if (writing || !target.localName) return;
  if (type === "submit" || type === "reset") {
    const form = event.target as Form;
    gestures.end();
    if (type === "submit" && attribute(form, "toolname") !== null && !("agentInvoked" in event && event.agentInvoked))
      noteSubmitted(form, (one) => (hasDraft(one) && !one.files && !isSecret(one) ? keptState(one) : undefined));
    // What is left in a form for new records is still the person's, and not for a call to send again.
    if (
      form.localName === "form" &&
      (type === "reset" || attribute(form, "toolname") === null || showsRecord(form, keptState))
    )
      controlsOf(form).forEach(forgetDraft);
    return;
  }
  if (type === "input" && target.isContentEditable) edited.add(target);
  const control = ((target.closest("label") as HTMLLabelElement | null)?.control ?? target) as Control;
  if (!isControl(control)) return;
  const group = groupOf(control);
  if (type === "input") {
    // Pickers, and widgets that stand in for a select, tell of the person's choice with an event of their own.
    if (!event.isTrusted && !control.options && !control.matches(":focus")) return;
    for (const one of group) {
      const first = one.type === "checkbox" ? !one.checked : seen.get(one);
      const before = drafts.get(one)?.before ?? first;
      if (before !== undefined) markDraft(one, before);
    }
  } else if (type === "focusout") {
    if (hasDraft(control)) markDraft(control, keptState(control));
  } else notice(group);
}

export function watchDrafts(root: Root, signal: AbortSignal): void {
  if (root === document) watchRestored(keptState, adopt);
  const onGesture = ({ isTrusted, target }: Event) =>
    isTrusted && (target as Node).nodeType === 1 && gestures.heard(target as Element);
  for (const type of GESTURES) listen(root, type, onGesture, { capture: true, passive: true, signal });
  for (const type of ["pointerdown", "focusin", "beforeinput", "input", "focusout", "submit", "reset"])
    listen(root, type, onEvent, { capture: true, passive: true, signal });
}
