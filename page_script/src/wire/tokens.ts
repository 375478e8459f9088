/** Session ids, share tokens and their digests. Each part is 128 bits in URL-safe base64. */

export const base64 = (bytes: Uint8Array): string =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

export const randomId = (): string => base64(crypto.getRandomValues(new Uint8Array(16)));

export const sessionId = (resumeKey: string): string => digest(`session ${resumeKey}`);

const primes: number[] = [];
for (let n = 2; primes.length < 64; n++) if (primes.every((prime) => n % prime)) primes.push(n);
const fraction = (root: number): number => ((root % 1) * 2 ** 32) | 0;
const ROUNDS = primes.map((prime) => fraction(Math.cbrt(prime)));
const rotate = (word: number, by: number): number => (word >>> by) | (word << (32 - by));

type State = [number, number, number, number, number, number, number, number];

export const digest = (text: string): string => base64(sha256(text).subarray(0, 16));

/** Written out because pages on plain http have no `crypto.subtle`. */
export function sha256(text: string): Uint8Array {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array((bytes.length + 72) & ~63);
  const view = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  view.setUint32(padded.length - 4, bytes.length * 8);

  let state = primes.slice(0, 8).map((prime) => fraction(Math.sqrt(prime))) as State;
  const words = new Int32Array(64);
  const word = (at: number) => words[at] as number;
  for (let block = 0; block < padded.length; block += 64) {
    let [a, b, c, d, e, f, g, h] = state;
    ROUNDS.forEach((constant, at) => {
      if (at < 16) words[at] = view.getInt32(block + at * 4);
      else {
        const [x, y] = [word(at - 15), word(at - 2)];
        const mixed = (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
        words[at] = word(at - 16) + word(at - 7) + mixed;
      }
      const first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constant + word(at);
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      [a, b, c, d, e, f, g, h] = [(first + second) | 0, a, b, c, (d + first) | 0, e, f, g];
    });
    state = [a, b, c, d, e, f, g, h].map((value, at) => (value + (state[at] as number)) | 0) as State;
  }
  for (const [at, value] of state.entries()) view.setInt32(at * 4, value);
  return padded.subarray(0, 32);
}
