/** What the tabs of an origin remember of an app's login. It holds digests and addresses, and no secret. */

import { recall, store } from "../../storage.ts";
import { object } from "../../wire/jsonrpc.ts";

export interface Remembered {
  /** The page that is asked who is signed in. */
  url?: string;
  /** A digest of what that page last showed. */
  marks?: string;
  /** By name, a digest of each watched cookie, or `true` for one that changes by itself. */
  cookies?: Record<string, string | true>;
  /** Changes when the cookies tell of a new sign-in. */
  signIn?: string;
  /** A digest of the login name that was last typed into a form for signing in. */
  typed?: string;
  /** When that same name was typed again. */
  retyped?: number;
  /** See `witness.ts`. `turn` changes with the person whom the page shows. */
  witness?: { url?: string; marks: string; turn?: string };
  /** The key that a person's new name gives, and the one that they keep. */
  renamed?: [string, string];
}

export class Memory {
  readonly key: string;

  constructor(app: string) {
    this.key = `pagewire:account:1:${app}`;
  }

  read(): Remembered {
    try {
      return object(JSON.parse(recall("localStorage", this.key) ?? "{}"));
    } catch {
      return {};
    }
  }

  note(news: Remembered): void {
    const text = JSON.stringify({ ...this.read(), ...news });
    if (text !== recall("localStorage", this.key)) store("localStorage", this.key, text);
  }
}
