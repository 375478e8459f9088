/** Which login this origin is in, as every one of its tabs sees it. */

import { recall, store } from "./storage.ts";
import { digest, randomId } from "./wire/tokens.ts";

const KEY = "pagewire:login:1";

/** Differs after every change of user, even if the same user comes back. Empty until a page declares one. */
export const currentLogin = (): string => recall("localStorage", KEY) ?? "";

const mark = (user: string | null): string => digest(JSON.stringify(user));

export const isLoginOf = (user: string | null): boolean => currentLogin().startsWith(mark(user));

export function declareUser(user: string | null): void {
  if (!isLoginOf(user)) store("localStorage", KEY, mark(user) + randomId());
}

/** The same whenever one user is logged in. Undefined after a logout. */
export const currentUser = (): string | undefined => (isLoginOf(null) ? undefined : currentLogin().slice(0, 22));
