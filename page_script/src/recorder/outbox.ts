/** Numbers what the recorder says and hands it to the carrier. `mobile_shell/teach/showing.py` is the other end. */

/** Characters that one document may send. The shell has the same limit for a whole showing. */
const MAX_SIZE = 32_000_000;

type Carrier = () => (text: string) => void;

/**
 * It goes past the bridge, which may not have joined before a page leaves again. Each message leaves at once, so none
 * waits for an unload, and stays here too, in case the shell was not yet listening.
 */
export class Outbox {
  /** Tells this run of the recorder from those in other documents. */
  readonly id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  readonly #texts: string[] = [];
  #sent = 0;
  #size = 0;

  add(message: object): void {
    if (this.#size > MAX_SIZE) return;
    const wrapped = (content: object) => JSON.stringify(["recorded", this.id, this.#texts.length, content]);
    const text = wrapped(message);
    this.#size += text.length;
    this.#texts.push(this.#size > MAX_SIZE ? wrapped({ kind: "full" }) : text);
    this.sendFrom(this.#sent);
  }

  sendFrom(number: number): void {
    const send = (Reflect.get(window, Symbol.for("pagewire.shell")) as Carrier | undefined)?.();
    if (!send) return;
    this.#sent = this.#texts.length;
    for (const text of this.#texts.slice(number)) send(text);
  }
}
