/**
 * Over HTTP/1.1 a browser keeps six connections to a host, for all of a site's tabs. If each tab held one open, no POST
 * would get through. So the tabs tell each other that they are there, and only the first few hold one.
 */

const SLOTS = 4;
/** A tab that has said nothing for this long has crashed, in milliseconds. */
const FORGET = 90_000;

/** A tab's claim to keep a connection open, among the tabs of its origin that have a hold on one relay. */
export class ConnectionSlot {
  readonly #id = Date.now() + Math.random();
  readonly #channel: BroadcastChannel;
  /** When each earlier tab was last heard. */
  readonly #ahead = new Map<number, number>();
  #slots = SLOTS;

  /** `passed` hears that the tab has no slot, which may take the other tabs a while to say. */
  constructor(url: string, passed: () => void) {
    this.#channel = new BroadcastChannel(`pagewire.link ${url}`);
    this.#channel.onmessage = ({ data: [id, isThere] }) => {
      if (!isThere) this.#ahead.delete(id);
      else if (id < this.#id) this.#ahead.set(id, Date.now());
      else if (isThere === "new") this.announce();
      if (!this.isGranted) passed();
    };
    this.#channel.postMessage([this.#id, "new"]);
  }

  get isGranted(): boolean {
    return [...this.#ahead.values()].filter((heard) => Date.now() < heard + FORGET).length < this.#slots;
  }

  release(): void {
    this.#slots = 0;
  }

  announce(): void {
    this.#channel.postMessage([this.#id, true]);
  }

  leave(): void {
    this.#channel.postMessage([this.#id, false]);
    this.#channel.close();
  }
}
