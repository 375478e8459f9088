/** Who is signed in to a session's relay, and what their company allows. */

import type { Ended } from "./api.ts";
import { NO_POLICY } from "./wire/policy.ts";
import type { Person, Refusal, Standing } from "./wire/standing.ts";

const ENDINGS: Record<string, string> = {
  revoked: "An administrator revoked this share.",
  blocked: "An administrator blocked this share's owner.",
  disabled: "The account of this share's owner was disabled.",
  expired: "This share reached the longest life that the company allows.",
  other: "The person who made this share signed out.",
};

export const ending = (why: string): string =>
  Object.hasOwn(ENDINGS, why) ? (ENDINGS[why] as string) : "The relay ended this share.";

export const SIGN_IN = "This relay needs you to sign in with your company account.";

/** On a relay with no issuer, it has no person, and a policy that allows everything. */
export class Account {
  credential: string | undefined;
  /** Whose the shares are. It outlasts a sign-in. */
  owner: Person | undefined;
  policy = NO_POLICY;
  refusal: Refusal | undefined;
  ended: Ended[] = [];

  get person(): Person | undefined {
    return this.credential && !this.refusal ? this.owner : undefined;
  }

  isAnother(standing?: Standing): boolean {
    return !!standing && !!this.owner && standing.person.id !== this.owner.id;
  }

  /** True if anything changed. */
  take(standing?: Standing): boolean {
    const state = () => JSON.stringify([this.owner, this.policy, this.refusal]);
    const before = state();
    const policy = standing?.policy ?? NO_POLICY;
    this.owner = standing?.person;
    this.refusal = undefined;
    // The gate tells a new policy by its identity.
    if (JSON.stringify(policy) !== JSON.stringify(this.policy)) this.policy = policy;
    return before !== state();
  }

  /** It leaves out the credential, which outlives sessions. */
  snapshot(): Standing | undefined {
    return this.owner && { person: this.owner, policy: this.policy };
  }
}
