/** A share: the permission that the page's user gave. */

import type { Access, Doubt, Share } from "./api.ts";
import type { Clock } from "./clock.ts";
import { lower, type Policy } from "./wire/policy.ts";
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
  /** When it came under a company's policy, whose longest life counts from then. */
  since?: number;
}

/** A `Share` with the parts that only the gate uses. */
export interface LiveShare extends Share, Omit<Terms, keyof Share> {
  access: Access;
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
  readonly policy: Policy;
  code(share: LiveShare): Promise<string>;
  extend(share: LiveShare, expires: number): Promise<void>;
  confirm(share: LiveShare): void;
  revoke(share: LiveShare): Promise<void>;
}

export function expiry(clock: Clock, seconds = 8 * 3600): number {
  if (!(seconds > 0 && seconds < 2 ** 32)) throw new RangeError("A share must last a positive number of seconds.");
  return clock.now() + seconds * 1000;
}

/** Throws unless a share may have this level and this life. The message names the limit, and who decided. */
export function checkTerms(policy: Policy, access: Access, seconds: number): void {
  const { life = Infinity } = policy;
  const refusal = (limit: string) => RangeError(`${policy.by || "Your company"} allows ${limit}.`);
  if (lower(policy, access) !== access) throw refusal(`access up to "${policy.access}"`);
  if (seconds <= life) return;
  const [count, unit] = life % 3600 ? [life / 60, "minute"] : [life / 3600, "hour"];
  throw refusal(`a share to last ${+count.toPrecision(6)} ${unit}${count === 1 ? "" : "s"} from when it was made`);
}

/** Lowers and shortens a share to what the policy allows. True if that changed it. */
export function conform(share: LiveShare, policy: Policy, now: number): boolean {
  const { access, expires } = share;
  share.since = Math.min(share.since ?? Infinity, now);
  share.access = lower(policy, access);
  share.expires = Math.min(expires, share.latest);
  return share.access !== access || share.expires !== expires;
}

export function liveShare(terms: Terms, owner: ShareOwner): LiveShare {
  const { token, name, access, expires, always, waiting, since } = terms;
  const hashed = digest(token);
  const share: LiveShare = {
    token,
    name,
    access,
    expires,
    always,
    waiting,
    since,
    get latest() {
      return (share.since ?? Infinity) + (owner.policy.life ?? Infinity) * 1000;
    },
    digest: hashed,
    id: hashed.slice(0, 8),
    url: `${owner.relay}/${token}/mcp`,
    pairUrl: `${owner.relay}/pair#${token}`,
    code: () => owner.code(share),
    extend: async (seconds) => {
      const asked = expiry(owner.clock, seconds);
      const fits = seconds === undefined && share.latest > share.expires;
      return owner.extend(share, fits ? Math.min(asked, share.latest) : asked);
    },
    confirm: () => owner.confirm(share),
    revoke: () => owner.revoke(share),
  };
  return share;
}
