/** Who is signed in to a session's relay, and what their company allows. */

import type { Ended } from "./api.ts";
import type { GateContext } from "./gate/context.ts";
import type { Link } from "./link.ts";
import { conform, type LiveShare } from "./shares.ts";
import type { Json } from "./wire/jsonrpc.ts";
import { MAX_SHARES } from "./wire/limits.ts";
import { NO_POLICY } from "./wire/policy.ts";
import { type Person, type Refusal, readStanding, type Standing } from "./wire/standing.ts";

const ENDINGS: Record<string, string> = {
  revoked: "An administrator revoked this share.",
  blocked: "An administrator blocked this share's owner.",
  disabled: "The account of this share's owner was disabled.",
  expired: "This share reached the longest life that the company allows.",
  other: "The person who made this share signed out.",
};

export const ending = (why: string): string =>
  Object.hasOwn(ENDINGS, why) ? (ENDINGS[why] as string) : "The relay ended this share.";

const SIGN_IN = "This relay needs you to sign in with your company account.";

/** The part of a session that follows its sign-in. On a relay with no issuer it has no person. */
export abstract class Account {
  policy = NO_POLICY;
  /** Why the relay refuses the sign-in. The link is then closed until `signIn`. */
  refusal: Refusal | undefined;
  held = false;
  ended: Ended[] = [];
  protected credential: string | undefined;
  /** As last heard. It outlasts a sign-in, and says whose the shares are. */
  protected standing: Standing | undefined;
  abstract readonly link: Link;
  abstract readonly context: GateContext;
  abstract readonly shares: LiveShare[];
  abstract changed: () => void;

  protected abstract end(share: LiveShare, reason: string): void;
  protected abstract endAll(reason: string): void;
  protected abstract renewIdentity(): void;
  protected abstract sharesChanged(): void;
  protected abstract save(): void;

  get person(): Person | undefined {
    return this.credential && !this.refusal ? this.standing?.person : undefined;
  }

  /** Goes on with a new credential. If it is another person's, the shares end. */
  signIn(credential: string): void {
    const { refusal, link } = this;
    this.credential = credential;
    this.refusal = undefined;
    // A refusal of the earlier credential may be on its way.
    link.redial();
    if (refusal) link.start();
    link.announce();
    this.changed();
  }

  /** Ends every share, and forgets the person. */
  signOut(): void {
    this.endAll(ending("other"));
    this.credential = undefined;
    this.#startOver();
    if (this.refusal) this.refused("none", "");
  }

  welcomed(payload: string): void {
    const { context } = this;
    const standing = readStanding(JSON.parse(payload || "{}"));
    if (standing && this.standing && standing.person.id !== this.standing.person.id) return void this.#startOver();
    this.#drop(standing?.ended ?? {});
    const state = () => JSON.stringify([this.standing, this.refusal, this.held]);
    const before = state();
    this.#take(standing);
    this.held = !!standing?.held;
    this.conformAll();
    const { policy } = this;
    if (policy !== context.policy || policy.rev !== context.revision) {
      Object.assign(context, { policy, revision: policy.rev });
      context.policyChanged.emit();
    }
    if (before === state()) return;
    this.save();
    this.changed();
  }

  /** A sign-in that lapsed keeps its shares, for the same person to sign in again. */
  refused(why: string, message: string): void {
    if (why === "other") return void this.#startOver();
    this.refusal = /^(none|disabled|blocked)$/.test(why) ? (why as Refusal) : "lapsed";
    this.held = false;
    if (why === "blocked" || why === "disabled") {
      this.#drop(Object.fromEntries(this.shares.map((share) => [share.digest, why])));
    }
    // The relay's words for `none` are for apps that cannot sign in.
    this.link.stop(why === "none" ? SIGN_IN : message);
  }

  protected restoreAccount(saved?: Standing): void {
    this.#take(readStanding(saved));
    Object.assign(this.context, { policy: this.policy, revision: 0 });
  }

  protected conformAll(): void {
    if (this.shares.filter((share) => this.conform(share)).length) this.sharesChanged();
  }

  protected conform(share: LiveShare): boolean {
    return this.policy !== NO_POLICY && conform(share, this.policy, this.context.clock.now());
  }

  #take(standing?: Standing): void {
    const policy = standing?.policy ?? NO_POLICY;
    // The gate tells a new policy by its identity.
    const isSame = this.standing && standing && JSON.stringify(policy) === JSON.stringify(this.policy);
    if (!isSame) this.policy = policy;
    this.standing = standing && { person: standing.person, policy };
    this.refusal = undefined;
  }

  #drop(ended: Json): void {
    for (const share of this.shares.filter(({ digest }) => ended[digest])) {
      const why = `${ended[share.digest]}`;
      this.ended = [...this.ended.slice(1 - MAX_SHARES), { share, why }];
      this.end(share, ending(why));
    }
  }

  /** Becomes a new session, so that no share passes to another person. */
  #startOver(): void {
    this.endAll(ending("other"));
    this.renewIdentity();
    this.standing = undefined;
    this.link.redial();
    this.sharesChanged();
  }
}
