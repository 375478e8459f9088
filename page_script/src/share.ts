/** A share: the permission that the page's user gave. */

import type { Access, Share } from "./api.ts";
import { digest } from "./wire/tokens.ts";

/** What is saved of a share. */
export interface Terms {
  token: string;
  name: string;
  access: Access;
  expires: number;
  /** Fingerprints of the tools that the user allowed for good. */
  always: string[];
}

export interface Grant extends Share, Omit<Terms, keyof Share> {
  expires: number;
  digest: string;
}

/** What a share needs of its session. */
export interface Owner {
  code(share: Grant): Promise<string>;
  extend(share: Grant, expires: number): Promise<void>;
  revoke(share: Grant): Promise<void>;
}

export function expiry(seconds = 8 * 3600): number {
  if (!(seconds > 0 && seconds < 2 ** 32)) throw new RangeError("A share must last a positive number of seconds.");
  return Date.now() + seconds * 1000;
}

export function grant({ token, name, access, expires, always }: Terms, relay: string, owner: Owner): Grant {
  const hashed = digest(token);
  const share: Grant = {
    token,
    name,
    access,
    expires,
    always,
    digest: hashed,
    id: hashed.slice(0, 8),
    url: `${relay}/${token}/mcp`,
    pairUrl: `${relay}/pair#${token}`,
    code: () => owner.code(share),
    extend: async (seconds) => owner.extend(share, expiry(seconds)),
    revoke: () => owner.revoke(share),
  };
  return share;
}
