/** Cuts a long reading into pieces, and keeps them, so that later ones neither shift nor need the app. */

import { Failure } from "../wire/failures.ts";
import { digest } from "../wire/tokens.ts";
import type { Line } from "./reading.ts";

/** In bytes of UTF-8. */
export const PIECE = 16_000;
/** So many characters are at most a piece, with a heading row. */
const MAX_LINE = 4000;
const MAX_HEADER = 1000;
const MAX_KEPT = 4;
const LIFETIME = 10 * 60_000;

const encoder = new TextEncoder();

function* shortened(text: string): Generator<string> {
  let start = 0;
  while (text.length - start > MAX_LINE) {
    const slice = text.slice(start, start + MAX_LINE).replace(/[\ud800-\udbff]$/, "");
    const part = slice.slice(0, slice.lastIndexOf(" ") + 1 || undefined);
    start += part.length;
    yield part;
  }
  yield text.slice(start);
}

export function cut(lines: Line[], limit = PIECE): string[] {
  const pieces = [""];
  let size = 0;
  for (const { text, header } of lines) {
    let gap = "\n";
    for (const part of shortened(text)) {
      const bytes = encoder.encode(part).length + 1;
      if (size && size + bytes > limit) {
        pieces.push(header?.slice(0, MAX_HEADER) ?? "");
        size = encoder.encode(pieces.at(-1)).length;
        gap = "\n";
      }
      pieces[pieces.length - 1] += (size ? gap : "") + part;
      size += bytes;
      gap = "";
    }
  }
  return pieces;
}

export class Pieces {
  /** By a digest of their text, which only someone who was given the first piece knows. */
  readonly #kept = new Map<string, string[]>();

  /** The piece that a cursor names, if its reading is kept. */
  at(cursor: string): string | undefined {
    const [, number, id = ""] = /^(\d+)-(.+)$/.exec(cursor) ?? [];
    const pieces = this.#kept.get(id);
    const piece = pieces?.[Number(number) - 1];
    if (!pieces || piece === undefined) return;
    const next = Number(number) < pieces.length ? `For more, add cursor "${Number(number) + 1}-${id}".` : "The end.";
    return `${piece}\n[Piece ${number} of ${pieces.length}. ${next}]`;
  }

  /** The first piece of a reading, or the one that `cursor` names if the reading is still the same. */
  of(lines: Line[], cursor?: string): string {
    const pieces = cut(lines);
    if (pieces.length === 1 && !cursor) return pieces[0] as string;
    const id = digest(pieces.join("")).replace(/[\W_]/g, "").slice(0, 10);
    this.#kept.delete(id);
    this.#kept.set(id, pieces);
    if (this.#kept.size > MAX_KEPT) this.#kept.delete(this.#kept.keys().next().value as string);
    setTimeout(() => this.#kept.delete(id), LIFETIME);
    const piece = this.at(cursor ?? `1-${id}`);
    if (piece !== undefined) return piece;
    throw new Failure("invalid", "That cursor names no piece of the page as it is now.", {
      advice: "Read it again without a cursor.",
    });
  }
}
