/** Where the deciding page names nobody, the first other page that names someone can still tell of a change. */

import { digest } from "../../wire/tokens.ts";
import { hasToken, soundsLikeAction } from "../actions.ts";
import type { Fetched } from "../fetched.ts";
import { hasLapsed, isAnonymous } from "../lapse.ts";
import { type Caller, type Site, statusFailure } from "../site.ts";
import type { Memory } from "./memory.ts";
import { shownOn } from "./shown.ts";

function marksOn(page?: ParentNode): string | undefined {
  const shown = page && shownOn(page);
  return shown?.name ? digest(shown.marks) : undefined;
}

const isRepeatable = (url: URL) => !hasToken(url) && !soundsLikeAction(url);

export class Witness {
  readonly #site: Site;
  readonly #memory: Memory;
  #triedScreen = false;

  constructor(site: Site, memory: Memory) {
    this.#site = site;
    this.#memory = memory;
  }

  /** Takes in a page that was only read. It becomes the witness if there is none. */
  see({ url, page }: Fetched): void {
    const { witness } = this.#memory.read();
    if (witness?.url && witness.url !== url) return;
    const marks = marksOn(page);
    if (!marks || !isRepeatable(new URL(url))) return;
    const turn = witness && witness.marks !== marks ? marks : witness?.turn;
    this.#memory.note({ witness: { url, marks, turn } });
  }

  /** Whether a page shows whom the witness last did. Undefined if there has never been one. */
  agrees({ page }: Fetched): boolean | undefined {
    const { witness } = this.#memory.read();
    return witness && witness.marks === marksOn(page);
  }

  /** Reads the witness afresh. Rejects with a `Failure` if the app does not answer. */
  async ask(call: Caller): Promise<void> {
    const { witness } = this.#memory.read();
    const url = witness?.url ?? this.#screen();
    if (!url) return;
    const answer = await this.#site.send({ url }, call, { unchecked: true });
    if (answer.status >= 500 || answer.status === 429) throw statusFailure(answer);
    if (marksOn(answer.page)) return this.see({ ...answer, url });
    // A page that is gone gives way to the next one that names someone.
    const isSignedOut = hasLapsed(answer) || (answer.page && isAnonymous(answer.page));
    if (witness && !isSignedOut) this.#memory.note({ witness: { ...witness, url: undefined } });
  }

  /** The address on screen, once: a script may have drawn the name that is there. */
  #screen(): string | undefined {
    if (this.#triedScreen || !marksOn(document) || !isRepeatable(new URL(location.href))) return;
    this.#triedScreen = true;
    return location.href.replace(/#.*/, "");
  }
}
