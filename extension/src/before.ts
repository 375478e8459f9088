/** Runs in the page's own world before the page script, which finds its way to the shell here. */

import { DOWN, UP } from "./messages.ts";

const key = Symbol.for("pagewire.shell");

if (!(key in window)) {
  const [dispatch, Message] = [document.dispatchEvent.bind(document), CustomEvent];
  let receive: ((text: string) => void) | undefined;
  // An event arrives at once, so what a page says as it unloads still leaves.
  const send = (detail: string) => void dispatch(new Message(UP, { detail }));
  const carrier = (listener?: typeof receive) => {
    receive = listener ?? receive;
    return send;
  };
  document.addEventListener(DOWN, (event) => receive?.((event as CustomEvent<string>).detail));
  Object.defineProperty(window, key, { value: Object.freeze(carrier) });
}
