/** A share: the permission that the page's user gave. */

import type { Access, Doubt, Share } from "./api.ts";
import type { Clock } from "./clock.ts";
import { digest } from "./wire/tokens.ts";

/** What is saved of a share. */
export interface Terms {
  token: string;
  name: string;
  access: Access;
  expires: number;
  /** Fingerprints of the tools that the user allowed for good. */
  always: string[];
  waiting?: Doubt;
}

/** A `Share` with the parts that only the gate uses. */
export interface LiveShare extends Share, Omit<Terms, keyof Share> {
  expires: number;
  waiting?: Doubt;
  digest: string;
  /** The relay has not taken it yet, so its URL is not to be shown. */
  pending?: boolean;
}

/** What a share needs of its session. */
export interface ShareOwner {
  readonly relay: string;
  readonly clock: Clock;
  code(share: LiveShare): Promise<string>;
  extend(share: LiveShare, expires: number): Promise<void>;
  confirm(share: LiveShare): void;
  revoke(share: LiveShare): Promise<void>;
}

export function expiry(clock: Clock, seconds = 8 * 3600): number {
  if (!(seconds > 0 && seconds < 2 ** 32)) throw new RangeError("A share must last a positive number of seconds.");
  return clock.now() + seconds * 1000;
}

export function liveShare({ token, name, access, expires, always, waiting }: Terms, owner: ShareOwner): LiveShare {
  const hashed = digest(token);
  const share: LiveShare = {
    token,
    name,
    access,
    expires,
    always,
    waiting,
    digest: hashed,
    id: hashed.slice(0, 8),
    url: `${owner.relay}/${token}/mcp`,
    pairUrl: `${owner.relay}/pair#${token}`,
    code: () => owner.code(share),
    extend: async (seconds) => owner.extend(share, expiry(owner.clock, seconds)),
    confirm: () => owner.confirm(share),
    revoke: () => owner.revoke(share),
  };
  return share;
}
