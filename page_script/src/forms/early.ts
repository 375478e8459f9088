/** Finds what a person entered with no event to be heard: before Pagewire loaded, or on an earlier visit. */

import { recall, store } from "../storage.ts";
import { type Control, groupOf, isCheckable, isControl, isSame, type State, stateOf } from "./controls.ts";
import { nextTask } from "./waiting.ts";

/** What a control would hold after a reset. */
export function defaultState(control: Control): State {
  if (isCheckable(control)) return control.defaultChecked;
  const form = document.createElement("form");
  const copy = form.appendChild(control.cloneNode(true) as Control);
  HTMLFormElement.prototype.reset.call(form);
  return stateOf(copy);
}

function isMarked(control: Control, selector: string): boolean {
  try {
    return control.matches(selector);
  } catch {
    // An older browser lacks these selectors.
    return false;
  }
}

/** Whether the person or the browser's autofill, and not a script, took a control away from its default. */
export function wasEntered(control: Control): boolean {
  if (isCheckable(control) ? control.checked === control.defaultChecked : control.value === control.defaultValue)
    return false;
  if (isMarked(control, ":autofill")) return true;
  if (!control.value || !/^(text|search|url|tel|email|password)/.test(control.type))
    return groupOf(control).some((one) => isMarked(one, ":user-valid,:user-invalid"));
  // Those selectors wait until a text field is left. But only text that a person typed can be too short.
  const own = control.getAttribute("minlength");
  control.setAttribute("minlength", `${control.value.length + 1}`);
  const { tooShort } = control.validity;
  if (own === null) control.removeAttribute("minlength");
  else control.setAttribute("minlength", own);
  return tooShort;
}

/**
 * Calls `found` for each control that the browser filled again on the way back to this page. Nothing tells those from
 * the ones that scripts fill, so each visit leaves the names of the latter for the next.
 */
export function watchRestored(read: (control: Control) => State, found: (control: Control) => void): void {
  const slot = () => `pagewire:filled ${location.pathname}`;
  const changed = () =>
    [...document.querySelectorAll<Control>("form[toolname] [name]")].filter(
      (one) => isControl(one) && one.type !== "hidden" && !isSame(read(one), defaultState(one)),
    );
  const remember = () => {
    const names = changed().map(({ name }) => name);
    store("sessionStorage", slot(), names.join("\n"));
  };
  const search = () => {
    const filled = new Set(recall("sessionStorage", slot())?.split("\n"));
    for (const control of changed()) if (!filled.has(control.name)) found(control);
  };
  const [{ type = "" } = {}] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  // Only Firefox restores a form on a reload.
  if (
    type === "back_forward" ||
    Reflect.get(document, "wasDiscarded") ||
    (type === "reload" && "mozInnerScreenX" in self)
  ) {
    if (document.readyState === "complete") search();
    else addEventListener("pageshow", () => nextTask().then(search), { once: true });
  }
  document.addEventListener("visibilitychange", () => document.hidden && remember());
  addEventListener("pagehide", remember);
}
