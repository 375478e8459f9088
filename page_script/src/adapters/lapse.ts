/** Tells from an answer that the user's login has lapsed. */

import { attribute } from "../forms/controls.ts";
import { asksToSignIn } from "../webmcp/responses.ts";
import { Failure, type Fate } from "../wire/failures.ts";
import type { Fetched } from "./fetched.ts";

export const SIGN_OUT =
  /(?<![a-z])(log[-_ ]?(out|off)|sign[-_ ]?out)(?![a-z])|^\s*(退出(登录|系统)?|登出|注销|abmelden|(se )?déconne(xion|cter)|cerrar sesión)\s*$/i;
export const SIGN_IN = /^\s*((log|sign)[- ]?(in|on)|登录|登入|anmelden|connexion|se connecter|iniciar sesión)\s*$/i;
/** Longer text is about signing out, and no control for it. */
const MAX_LABEL = 30;

export const signInNeeded = (fate: Fate = "not_run", reason = "The app asks for a sign-in."): Failure =>
  new Failure("unavailable", reason, { fate, advice: "Ask the user to sign in to the app again." });

function offers(page: ParentNode, words: RegExp): boolean {
  return [...page.querySelectorAll("a,button,form,input[type=submit]")].some((control) => {
    const label = control.localName === "form" ? "" : (attribute(control, "value") ?? control.textContent).trim();
    const address = attribute(control, "href") ?? attribute(control, "action") ?? "";
    return (label.length < MAX_LABEL && words.test(label)) || words.test(address);
  });
}

/** Whether the page is one for visitors: it offers a sign-in, and no sign-out. */
export const isAnonymous = (page: ParentNode): boolean => offers(page, SIGN_IN) && !offers(page, SIGN_OUT);

export function hasLapsed(answer: Fetched): boolean {
  const { status, redirected, page, text } = answer;
  if (status === 401) return true;
  if (!page) return false;
  if (asksToSignIn(answer as unknown as Response, text)) {
    if (redirected) return true;
    // An app may ask a signed-in user for a password, or have a box for signing in on each public page.
    const isPublic = status < 400 && isAnonymous(document) && page.querySelectorAll("a[href]").length > 10;
    return !offers(page, SIGN_OUT) && !isPublic;
  }
  // Other apps show a visitor less, or say that a private page does not exist.
  return isAnonymous(page) && (status >= 400 || offers(document, SIGN_OUT));
}
