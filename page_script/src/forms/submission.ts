/** Stands between a live form and the browser for the length of a call. */

import { listen, rootOf } from "../webmcp/roots.ts";
import { type Control, type Form, member } from "./controls.ts";
import { nextTask } from "./waiting.ts";

export interface Listener {
  /** The form is being submitted, and the page's handlers come next. */
  submitting(): void;
  /** The page answers the call itself. */
  responded(answer: unknown): void;
  /** No script took the form, so the browser is about to send it. Returns whether it may. */
  leaving(button?: Control): boolean;
}

const LINGER = 60_000;

const held = new Map<Form, Submission>();
const hooked = new WeakSet<object>();

/** `submit()` fires no event. */
function hookSubmit(prototype: Form): void {
  if (hooked.has(prototype)) return;
  hooked.add(prototype);
  const { submit } = prototype;
  prototype.submit = function (this: Form) {
    const submission = held.get(this);
    if (!submission || submission.listener?.leaving()) submit.call(this);
  };
}

export class Submission {
  /** Without one the form cannot be submitted, so a control that submits on change sends nothing while it is filled. */
  listener?: Listener;
  readonly #form: Form;
  readonly #ended = new AbortController();
  #plain = false;

  constructor(form: Form) {
    const view = member(form, "ownerDocument").defaultView as typeof window;
    const root = rootOf(form);
    this.#form = form;
    held.get(form)?.end();
    held.set(form, this);
    hookSubmit(view.HTMLFormElement.prototype);
    // The event does not leave a shadow root.
    listen(root.nodeType === 9 ? view : root, "submit", (event) => this.#onSubmit(event as SubmitEvent), {
      capture: true,
      signal: this.#ended.signal,
    });
  }

  /** Has the browser send the form, unseen by the page's handlers, which have had their turn. */
  submitPlainly(button?: Control): void {
    const form = this.#form;
    this.#plain = true;
    // A form ignores this while its last event is still being dispatched.
    nextTask().then(() => {
      member(form, "requestSubmit").call(form, button);
      this.#plain = false;
    });
  }

  /** With `linger`, a script that submits late is still stopped: the form no longer holds the call's values. */
  end(linger = false): void {
    const { signal } = this.#ended;
    if (linger) {
      for (const type of ["pointerdown", "keydown"])
        listen(member(this.#form, "ownerDocument"), type, () => this.end(), { capture: true, signal });
      setTimeout(() => this.end(), LINGER);
    } else if (!signal.aborted) {
      held.delete(this.#form);
      this.#ended.abort();
    }
  }

  #onSubmit(event: SubmitEvent): void {
    const { listener } = this;
    const { preventDefault, stopImmediatePropagation } = Event.prototype;
    if (event.target !== this.#form) return;
    if (!listener || this.#plain) {
      if (!this.#plain) preventDefault.call(event);
      stopImmediatePropagation.call(event);
      return;
    }
    const button = (event.submitter as Control | null) ?? undefined;
    const path = event.composedPath();
    const passed = new AbortController();
    const finish = () => {
      passed.abort();
      if (!event.defaultPrevented && !this.listener?.leaving(button)) preventDefault.call(event);
    };
    // Added now, these come after the page's own listeners, wherever one of them stops the event.
    for (const node of path)
      for (const capture of [true, false])
        listen(
          node,
          "submit",
          (heard) => heard === event && (event.cancelBubble || (!capture && node === path.at(-1))) && finish(),
          { capture, signal: passed.signal },
        );
    this.#ended.signal.addEventListener("abort", () => passed.abort());
    Object.defineProperties(event, {
      agentInvoked: { value: true, configurable: true },
      respondWith: { value: listener.responded, configurable: true },
      // No listener of ours runs after this, and its caller may still take the form.
      stopImmediatePropagation: {
        configurable: true,
        value: () => {
          stopImmediatePropagation.call(event);
          if (event.defaultPrevented) return;
          let taken = false;
          preventDefault.call(event);
          event.preventDefault = () => {
            taken = true;
          };
          queueMicrotask(() => {
            if (!taken && this.listener?.leaving(button)) this.submitPlainly(button);
          });
        },
      },
    });
    listener.submitting();
  }
}
