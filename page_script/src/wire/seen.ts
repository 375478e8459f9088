/** Which exchanges an app has taken, in memory that grows with gaps and not with calls. */

/** A set of whole numbers, held as the sorted edges of its ranges: start, end, start, end… */
export class Seen {
  #edges: number[] = [];

  #after(number: number): number {
    return this.#edges.findLastIndex((edge) => edge <= number) + 1;
  }

  has(number: number): boolean {
    return this.#after(number) % 2 === 1;
  }

  add(number: number): void {
    const at = this.#after(number);
    if (at % 2) return;
    const left = +(this.#edges[at - 1] === number);
    const right = +(this.#edges[at] === number + 1);
    this.#edges.splice(at - left, left + right, ...[number, number + 1].slice(left, 2 - right));
  }
}
