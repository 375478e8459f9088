/** What one load of a page leaves for the next, and the record that keeps a copy of it from reviving a share. */

import { type Departure, followsLostPage } from "./arrival.ts";
import type { Snapshot } from "./session.ts";
import { keys, recall, store } from "./storage.ts";
import { isObject } from "./wire/jsonrpc.ts";
import { check, flag, listOf, optional, text } from "./wire/records.ts";
import { readStanding } from "./wire/standing.ts";
import { randomId } from "./wire/tokens.ts";

const FORMAT = 1;
const RECORD = "pagewire:tab:1:";
/** A record outlasts its last share by this much, which covers a clock that is set back. */
const MARGIN = 24 * 3600_000;

export interface Saved extends Snapshot {
  login: string;
  declared: boolean;
  /** Whose activity it holds. */
  owner?: string;
  /** If no user was declared, the key of the account: a digest of whom the engine read, or of the sign-in trace. */
  trace?: string;
  /** That account's name, if it has one. */
  account?: string;
  /** The relay may still list a share that has ended. */
  untold?: boolean;
  hidden?: boolean;
  departure?: Departure;
}

const SHARE = {
  token: text,
  name: text,
  access: (value: unknown) => /^(read|ask|full)$/.test(value as string),
  expires: Number.isFinite,
  since: optional(Number.isFinite),
  always: listOf(text),
  channels: listOf((pair) => Array.isArray(pair) && isObject(pair[1])),
};

const SAVED = {
  format: (value: unknown) => value === FORMAT,
  resume: (value: unknown) => /^[\w-]{22}$/.test(value as string),
  login: text,
  paused: flag,
  standing: optional((value) => !!readStanding(value)),
  shares: listOf((share) => !!check(SHARE, share)),
  activity: listOf((entry) => !!check({ time: Number.isFinite, share: text, name: text, method: text }, entry)),
};

function read(key: string): Saved | undefined {
  const found = recall("sessionStorage", key);
  store("sessionStorage", key);
  try {
    return found ? (check(SAVED, JSON.parse(found)) as unknown as Saved) : undefined;
  } catch {
    return void console.warn("Pagewire: this tab's saved session cannot be read, so a new one begins.");
  }
}

/**
 * A tab's place in `sessionStorage`.
 *
 * Browsers copy that storage into new windows and bring it back with closed ones. So a session that has had a share
 * also has a version in `localStorage`, which every load and every change to its shares replaces. Only the copy that
 * has the same version is the session.
 */
export class TabStore {
  /** Holds the state between an unload and the next load. */
  readonly #left: string;
  /** Holds it meanwhile, since a tab that is discarded gets no event. */
  readonly #running: string;
  readonly #versionKey: string;
  #version: string | undefined;

  constructor(relay: string) {
    // Frames of one origin share a tab's storage.
    this.#left = `pagewire:${relay}:${window === top ? "" : location.pathname}`;
    this.#running = `${this.#left}:running`;
    this.#versionKey = `${this.#left}:version`;
  }

  get hasLeftState(): boolean {
    return !!recall("sessionStorage", this.#left);
  }

  /** Whether the session has ever had a share. */
  get recorded(): boolean {
    return !!this.#version;
  }

  /** Removes and returns the saved state. `fresh` is false for a page that comes back from the browser's cache. */
  take(fresh: boolean): Saved | undefined {
    const lost = fresh ? read(this.#running) : undefined;
    this.#version = recall("sessionStorage", this.#versionKey);
    return read(this.#left) ?? (lost && followsLostPage(!!lost.hidden) ? lost : undefined);
  }

  /** `stale`: another tab has the session. `unknown`: the record was erased. */
  standing(session: string): "current" | "stale" | "unknown" {
    const version = recall("localStorage", RECORD + session);
    return version === this.#version ? "current" : version ? "stale" : "unknown";
  }

  /** For a session that begins anew. */
  reset(): void {
    this.#version = undefined;
  }

  /** Makes every earlier copy stale. */
  advance(session: string, lastExpiry: number): void {
    const now = Date.now();
    if (!this.#version) {
      for (const key of keys("localStorage")) {
        if (key.startsWith(RECORD) && Number.parseInt(recall("localStorage", key) ?? "", 10) < now)
          store("localStorage", key);
      }
    }
    const until = Math.max(Number.parseInt(this.#version ?? "0", 10) || 0, Math.ceil(lastExpiry) + MARGIN);
    this.#version = `${until}.${randomId()}`;
    store("localStorage", RECORD + session, this.#version);
  }

  write(saved: Saved): void {
    const key = saved.departure ? this.#left : this.#running;
    store("sessionStorage", this.#running);
    store("sessionStorage", this.#versionKey, this.#version);
    store("sessionStorage", key, JSON.stringify({ format: FORMAT, ...saved }));
  }

  clear(): void {
    store("sessionStorage", this.#running);
  }
}
