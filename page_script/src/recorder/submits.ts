/** Forms that are submitted, by an event or by `form.submit()`. */

import { attribute, type Control, controlsOf, type Form } from "../forms/controls.ts";
import { defaultState } from "../forms/early.ts";
import { actionOf, setting } from "../forms/request.ts";
import { isSignInAction } from "../signin.ts";
import { type Fields, fileOf, grouped } from "./fields.ts";
import { brief, shownText, spokenName } from "./labels.ts";
import type { Log, Recorded } from "./log.ts";
import type { Scope } from "./scope.ts";

export const entriesOf = (data: FormData): unknown[] =>
  [...data].map(([name, value]) => [name, typeof value === "string" ? value : fileOf(value)]);

export interface SubmitHooks {
  /** Runs as a submission begins, before the page's handlers. */
  starting(): void;
  /** Runs when the browser itself sends the form. */
  sent(form: Form): void;
}

export function watchSubmits(scope: Scope, log: Log, fields: Fields, hooks: SubmitHooks): void {
  const add = (form: Form, event: Recorded) => {
    if (!event.prevented) hooks.sent(form);
    if (event.method === "post" && isSignInAction(event.action)) log.signIn();
    else log.add(event);
  };
  const describe = (form: Form, button: Control | undefined, at: number): Recorded => {
    const method = setting(form, button, "method").toLowerCase();
    const label = button && (brief(shownText(button)) || brief(button.value) || spokenName(button));
    return {
      kind: "submit",
      at,
      id: attribute(form, "id") ?? "",
      name: attribute(form, "name") ?? "",
      action: actionOf(form, button).href,
      method: method === "post" ? method : "get",
      enctype: setting(form, button, "enctype").toLowerCase(),
      button: button ? { name: button.name, value: button.value, label } : null,
      fields: grouped(controlsOf(form).filter(({ name }) => name)).map((one) => fields.describe(one, defaultState)),
      entries: entriesOf(new FormData(form, button?.form === form ? button : undefined)),
      prevented: method === "dialog",
    };
  };

  scope.on(["submit"], (event: SubmitEvent) => {
    const form = event.target as Form;
    if (form.localName !== "form") return;
    hooks.starting();
    const button = (event.submitter as Control | null) ?? undefined;
    // A script that takes the form over may empty it at once.
    const first = describe(form, button, log.now());
    const over = new AbortController();
    const finish = scope.guarded(() => {
      if (over.signal.aborted) return;
      over.abort();
      // An event that a script made up submits nothing.
      const isSent = event.isTrusted && !event.defaultPrevented;
      add(form, isSent ? describe(form, button, first.at) : { ...first, prevented: true });
    });
    // These come after the page's own listeners, wherever one of those stops the event.
    const path = event.composedPath();
    const last = (seen: Event) =>
      seen === event && (event.cancelBubble || seen.currentTarget === path.at(-1)) && finish();
    for (const node of path) EventTarget.prototype.addEventListener.call(node, "submit", last, over);
    addEventListener("pagehide", finish, { capture: true, signal: over.signal });
    setTimeout(finish);
  });

  scope.inEachWindow((view) =>
    scope.observe(view.HTMLFormElement.prototype, "submit", (form) => {
      hooks.starting();
      add(form, describe(form, undefined, log.now()));
    }),
  );
}
