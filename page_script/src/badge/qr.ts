/** A QR encoder for addresses: byte mode, error correction L, mask 0, versions 1 to 15 (520 bytes). */

/** By version: how many blocks there are, and how many check bytes each has. */
const BLOCKS = [1, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 4, 6];
const CHECKS = [7, 10, 15, 20, 26, 18, 20, 24, 30, 18, 20, 24, 26, 30, 22];
/** Level L and mask 0, with their check bits. */
const FORMAT = 0x77c4;

/** Rows of modules. 1 is dark; a hole is not drawn yet. */
type Grid = number[][];

const times = <Item>(length: number, make: (index: number) => Item) => Array.from({ length }, (_, i) => make(i));
const binary = (value: number, width: number) => value.toString(2).padStart(width, "0");

/** Multiplies in the field of 256 elements. */
const multiply = (a: number, b: number): number => b && (b & 1 ? a : 0) ^ multiply((a << 1) ^ ((a >> 7) * 285), b >> 1);

/** The Reed-Solomon check bytes of a block. */
function checkBytes(block: number[], count: number): number[] {
  let divisor = [1];
  for (let root = 1; divisor.length <= count; root = multiply(root, 2)) {
    divisor = [...divisor, 0].map((term, i, terms) => term ^ multiply(terms[i - 1] ?? 0, root));
  }
  return block.reduce(
    (rest, byte) => divisor.slice(1).map((term, i) => (rest[i + 1] ?? 0) ^ multiply(term, byte ^ (rest[0] ?? 0))),
    [0],
  );
}

/** Everything of a symbol but its data. */
function frame(version: number): Grid {
  const last = 16 + 4 * version;
  const grid: Grid = times(last + 1, () => Array(last + 1));
  const put = (x: number, y: number, dark: number | boolean) => {
    const row = grid[y];
    if (row && x >= 0 && x <= last) row[x] = +dark & 1;
  };
  const target = (x: number, y: number, radius: number, darkRings: number) => {
    for (let i = -radius; i <= radius; i++) {
      for (let j = -radius; j <= radius; j++) put(x + i, y + j, darkRings >> Math.max(i, -i, j, -j));
    }
  };
  target(3, 3, 4, 0b1011);
  target(3, last - 3, 4, 0b1011);
  target(last - 3, 3, 4, 0b1011);

  const gaps = Math.floor(version / 7) + 1;
  const centres = [6, ...times(gaps, (i) => last - 6 - i * 2 * Math.ceil((last - 12) / gaps / 2))];
  for (const x of centres) for (const y of centres) if (version > 1 && !grid[y]?.[x]) target(x, y, 2, 0b101);

  for (let i = 8; i < last - 7; i++) {
    put(i, 6, ~i);
    put(6, i, ~i);
  }
  for (let i = 0; i < 15; i++) {
    put(8, i < 6 ? i : i < 8 ? i + 1 : last - 14 + i, FORMAT >> i);
    put(i < 8 ? last - i : i < 9 ? 7 : 14 - i, 8, FORMAT >> i);
  }
  put(8, last - 7, 1);

  let check = version;
  for (let i = 0; i < 12; i++) check = (check << 1) ^ ((check >> 11) * 0x1f25);
  for (let i = 0; version > 6 && i < 18; i++) {
    const bit = ((version << 12) | check) >> i;
    put(last - 10 + (i % 3), Math.floor(i / 3), bit);
    put(Math.floor(i / 3), last - 10 + (i % 3), bit);
  }
  return grid;
}

/** Fills the holes, two columns at a time, snaking from the bottom right. */
function fill(grid: Grid, bits: string): Grid {
  const size = grid.length;
  let next = 0;
  for (let right = size - 1, upward = true; right > 0; right -= right === 8 ? 3 : 2, upward = !upward) {
    for (let i = 0; i < size * 2; i++) {
      const x = right - (i & 1);
      const y = upward ? size - 1 - (i >> 1) : i >> 1;
      (grid[y] as number[])[x] ??= +(bits[next++] ?? 0) ^ (~(x + y) & 1);
    }
  }
  return grid;
}

export function qr(text: string): Grid {
  const bytes = [...new TextEncoder().encode(text)];
  const bitsOf = (values: number[]) => values.map((byte) => binary(byte, 8)).join("");
  for (const [index, count] of BLOCKS.entries()) {
    const checks = CHECKS[index] as number;
    const grid = frame(index + 1);
    const room = ((grid.length ** 2 - grid.flat().length) >> 3) - count * checks;
    const message = `0100${binary(bytes.length, index < 9 ? 8 : 16)}${bitsOf(bytes)}0000`;
    if (message.length > room * 8) continue;

    const padded = message.padEnd(room * 8, bitsOf([0xec, 0x11]));
    const data = times(room, (i) => Number.parseInt(padded.slice(i * 8, i * 8 + 8), 2));
    const blocks = times(count, (i) => data.splice(0, data.length / (count - i)));
    const weave = (lists: number[][]) =>
      bitsOf(times(room + checks, (i) => lists.flatMap((list) => list[i] ?? [])).flat());
    return fill(grid, weave(blocks) + weave(blocks.map((block) => checkBytes(block, checks))));
  }
  throw new Error("This address is too long for a QR code.");
}
