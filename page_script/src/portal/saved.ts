/** What one load of a portal leaves for the next. It lives where the tab's shares do, and so as long. */

import { attempt, recall, store } from "../storage.ts";
import { isObject, object } from "../wire/jsonrpc.ts";

const KEY = "pagewire:portal:1";

/** As whom the shares act in one app. */
export interface Binding {
  /** Differs for each person. It is a digest, and no credential. */
  key: string;
  /** The page said who it is, as against its engine or the signs of a sign-in. */
  declared: boolean;
  /** Made anew with each binding. Approvals bind it, so none outlives its login. */
  epoch: string;
  /** That login has ended, so even the same person's next one needs their word. */
  ended?: boolean;
}

/** Each part names an app by its key. */
export interface Saved {
  logins: Record<string, Binding>;
  /** Logins were lost while shares lived on, so an app with no binding may have had one. */
  doubted: boolean;
  /** The address of each open tab. */
  tabs: Record<string, string>;
  shown?: string;
  /** A digest of the portal's user, whose tabs they are. */
  owner?: string;
}

/** Undefined if nothing was left, or it cannot be read. */
export function readSaved(): Saved | undefined {
  const saved = object(attempt(() => JSON.parse(recall("sessionStorage", KEY) ?? "")));
  const isSound = isObject(saved.logins) && isObject(saved.tabs) && Object.values(saved.logins).every(isObject);
  return isSound ? (saved as unknown as Saved) : undefined;
}

export const writeSaved = (saved: Saved): void => store("sessionStorage", KEY, JSON.stringify(saved));
