/** Which login this origin is in, as every one of its tabs sees it. */

import { recall, store } from "./storage.ts";
import { digest, randomId } from "./wire/tokens.ts";

const KEY = "pagewire:login:1";
const ATTEMPT = "pagewire:signing-in:1";
/** How many milliseconds a page gets, after its user's last step towards a sign-in, to declare who that was. */
const SIGNING_IN = 5000;

/** Differs after every change of user, even if the same user comes back. Empty until a page declares one. */
export const currentLogin = (): string => recall("localStorage", KEY) ?? "";

const mark = (user: string | null): string => digest(JSON.stringify(user));

export const isLoginOf = (user: string | null): boolean => currentLogin().startsWith(mark(user));

export function declareUser(user: string | null): void {
  if (!isLoginOf(user)) store("localStorage", KEY, mark(user) + randomId());
  store("localStorage", ATTEMPT);
}

/** The cookies may be someone else's before any page says so. An origin that declares no user has other guards. */
export function noteAttempt(): void {
  if (currentLogin()) store("localStorage", ATTEMPT, `${Date.now()}`);
}

export const isSigningIn = (): boolean => Math.abs(Date.now() - Number(recall("localStorage", ATTEMPT))) < SIGNING_IN;

/** The same whenever one user is logged in. Undefined after a logout. */
export const currentUser = (): string | undefined => (isLoginOf(null) ? undefined : currentLogin().slice(0, 22));
