/** Signs that someone signs in or out, for a page that has not said who. */

import { reportSign } from "./trace.ts";

/** An address whose last part signs someone in or out. */
const ACTION = /(?<![a-z])((log|sign)[-_]?(in|out|on|off)|switch[-_]?(user|account))(\.\w+)?\/?$/i;
/** The words on a control that does. */
const LABEL = /^\s*((log|sign)[ -]?(in|out)( (as|with) .*)?|退出登录|登录|登出|注销)\s*$/i;
/** An address on the way through a sign-in. */
const PLACE = /(?<![a-z])((log|sign)[-_]?(in|out|on|off)|o?auth(enticate|orize)?|sso|saml|oidc|cas)(?![a-z])/i;

const withoutQuery = (address: string): string => address.replace(/[?#].*/, "");

export const isSignInAction = (address: unknown): boolean => ACTION.test(withoutQuery(`${address}`));

export const isSignInPlace = (address: string): boolean => PLACE.test(withoutQuery(address));

/** A new password is someone else's, and a tool's form is filled by the agent. */
const isSecret = (field: Partial<HTMLInputElement>): boolean =>
  !!field.matches?.("[type=password]:not([autocomplete=new-password], [toolname] *), [autocomplete=one-time-code]");

const secretFields = () => [...document.querySelectorAll("input")].filter(isSecret);

/** A form that has several password fields is for changing one. */
export const asksForPassword = (): boolean =>
  secretFields().some((field) => field.offsetWidth && !field.form?.querySelectorAll("[type=password]")[1]);

/** Calls `onAttempt` for the signs that come before the server has heard of a sign-in. */
export function watchForAttempts(signal: AbortSignal, onAttempt: () => void): void {
  const options = { signal, capture: true };
  const on = (type: string, isSign: (target: HTMLInputElement & HTMLFormElement) => unknown) =>
    addEventListener(type, (event) => isSign(event.composedPath()[0] as never) && onAttempt(), options);
  on("input", isSecret);
  on("click", (target) => LABEL.test(target.closest?.("a, button, [role=menuitem]")?.textContent ?? ""));
  on("submit", (form) => isSignInAction(form.getAttribute("action")));
}

/**
 * Reports the signs that this page shows, and calls `onSign` after each.
 * If the page before it `asked` for a password too, that is part of the site's design and no sign.
 */
export function watchForSigns(signal: AbortSignal, asked: boolean, onSign: () => void): void {
  const report = () => {
    reportSign();
    onSign();
  };
  watchForAttempts(signal, report);
  // A password manager or a script may fill a field without an event.
  addEventListener("pagehide", () => secretFields().some((field) => field.value) && report(), {
    signal,
    capture: true,
  });
  const onLoad = () => !asked && asksForPassword() && report();
  if (document.readyState === "complete") onLoad();
  else addEventListener("load", onLoad, { signal });
  const requests = new PerformanceObserver((list) => {
    const isCall = (entry: PerformanceEntry) =>
      /fetch|xml|beacon/.test((entry as PerformanceResourceTiming).initiatorType);
    if (list.getEntries().some((entry) => isCall(entry) && isSignInAction(entry.name))) report();
  });
  requests.observe({ type: "resource" });
  signal.addEventListener("abort", () => requests.disconnect());
  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener(
    "navigate",
    (event) =>
      isSignInAction((event as Event & { destination: { url: string } }).destination.url.replace(/#!?\//, "/")) &&
      report(),
    { signal },
  );
}
