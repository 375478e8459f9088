/** Keeps passwords in the page, and tells a sign-in from a task that sets someone's password. */

import { attribute, type Control, controlsOf, isCheckable } from "../forms/controls.ts";
import { isSecret } from "../forms/fields.ts";
import type { Scope } from "./scope.ts";

/** What is sent in a password's place, with a number. `mobile_shell/teach/inference/recording.py` knows it too. */
const STAND_IN = "pagewirepassword";
/** A shorter text would be found all over a page. It is hidden only while its field holds it. */
const SHORTEST_KEPT = 4;
/** A company, a user's name, a captcha and the password. */
const MAX_SIGN_IN_FIELDS = 4;

const NAME = "(?:pass(?:word|wd|phrase)|pwd)\\d?";
/** A value under a password's name, in JSON or in a query. */
const NAMED = new RegExp(`(${NAME}"\\s*:\\s*")((?:[^"\\\\]|\\\\.)+)|(${NAME}=)([^&#\\s"'<>]+)`, "gi");
const IS_NAME = new RegExp(`${NAME}$`, "i");

/** A hidden field is a token, which inference must trace. */
export const isPassword = (control: Control): boolean =>
  control.localName === "input" && control.type !== "hidden" && isSecret(control);

const isShown = (control: Control) => control.getClientRects().length > 0;

/** The fields that go with a control: those of its form, or else of the nearest box that has others. */
function neighbours(control: Control): Control[] {
  if (control.form) return controlsOf(control.form);
  let box = control.parentElement;
  while (box?.parentElement && !box.querySelectorAll("input")[1]) box = box.parentElement;
  return [...(box?.querySelectorAll<Control>("input,select,textarea") ?? [control])];
}

export class Passwords {
  readonly #scope: Scope;
  readonly #standIns = new Map<string, string>();
  /** Each way of writing a password, with the stand-in for it. */
  readonly #spellings = new Map<string, string>();
  readonly #asks = new WeakSet<Control>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  standIn(password: string): string {
    if (!password || password.startsWith(STAND_IN)) return password;
    if (!this.#standIns.has(password)) this.#standIns.set(password, `${STAND_IN}${this.#standIns.size + 1}x`);
    return this.#standIns.get(password) as string;
  }

  /** The value, unless its name says that it is a password. */
  underName(name: string, value: string): string {
    return IS_NAME.test(name) ? this.standIn(value) : value;
  }

  /** The password fields that hold something. */
  filled(): Control[] {
    return this.#scope.all<Control>("input").filter((one) => isPassword(one) && one.value && isShown(one));
  }

  get isSigningIn(): boolean {
    return this.filled().some((one) => this.#signsIn(one));
  }

  /** The fields of the sign-in forms on screen. */
  signInFields(): Set<Element> {
    return new Set(
      this.#scope
        .all<Control>("input")
        .flatMap((one) => (isPassword(one) && this.#signsIn(one) ? neighbours(one) : [])),
    );
  }

  #signsIn(control: Control): boolean {
    const purpose = attribute(control, "autocomplete") ?? "";
    // A button that shows a password changes its field's type.
    if (control.type === "password" || purpose.includes("one-time-code")) this.#asks.add(control);
    if (!this.#asks.has(control) || !isShown(control)) return false;
    const fields = neighbours(control).filter((one) => !isCheckable(one) && isShown(one));
    // Some sign-in forms say "new-password" to keep the browser from filling them.
    const most = purpose.includes("new-password") ? 2 : MAX_SIGN_IN_FIELDS;
    return fields.length <= most && fields.filter(isPassword).length === 1;
  }

  /** From now on `hide` knows this password. */
  learn(password: string, into = this.#spellings): void {
    const query = `${new URLSearchParams({ "": password })}`.slice(1);
    const bytes = String.fromCharCode(...new TextEncoder().encode(password.slice(0, 1000)));
    const spellings = [password, JSON.stringify(password).slice(1, -1), query, btoa(bytes)];
    for (const one of [...spellings, encodeURIComponent(wellFormed(password))]) into.set(one, this.standIn(password));
  }

  /** Call it when what the fields hold may be sent, or taken away. */
  learnFilled(): void {
    for (const { value } of this.filled()) if (value.length >= SHORTEST_KEPT) this.learn(value);
  }

  /** Whether a text may hold a password that the page has hashed or encrypted, and that nothing could find there. */
  mayDisguise(text: string): boolean {
    return this.filled().length > 0 && !this.hider()(text.replace(NAMED, " $2$4 ")).includes(STAND_IN);
  }

  /** A function that puts stand-ins in the place of the passwords in a text. */
  hider(): (text: string) => string {
    const spellings = new Map(this.#spellings);
    for (const { value } of this.filled()) this.learn(value, spellings);
    const choices = [...spellings.keys()]
      .sort((one, other) => other.length - one.length)
      .map((one) => one.replace(/[^\w\s]/g, (mark) => (mark < "\x7f" ? `\\${mark}` : mark)));
    // An address of the app may well have a folder that is named like its password, as "admin" is.
    const known = new RegExp(`(?<![a-zA-Z0-9](?<!%..))(?:${choices.join("|")})(?![a-zA-Z0-9/])`, "g");
    return (text) => {
      const plain = choices.length ? text.replace(known, (found) => spellings.get(found) as string) : text;
      return wellFormed(plain).replace(
        NAMED,
        (_, key, value, name, encoded) => (key ?? name) + this.standIn(value ?? encoded),
      );
    };
  }
}

const wellFormed = (text: string) => text.replace(/\p{Cs}/gu, "\ufffd");
