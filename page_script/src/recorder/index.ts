/**
 * The recorder's chunk. A shell injects it while its user teaches a tool, and it starts to record at once.
 * The bridge passes on the shell's commands:
 *
 *     mark          say something, so that the shell sees whether it has missed a message
 *     resend, n     send the messages from this number again
 *     reload        load the page again, without sending a form again
 *     finish        say "end" once what is under way has been recorded
 *     point         record no more, say "end", and let the person point at a part of the page
 *     widen, ±1     take more of the page, or less
 *     stop          go away
 */

import { Log } from "./log.ts";
import { Outbox } from "./outbox.ts";
import { Passwords } from "./passwords.ts";
import { Pointer } from "./pointing.ts";
import { record } from "./recording.ts";
import { Scope } from "./scope.ts";

const KEY = Symbol.for("pagewire.recorder");

/** `location.reload()` would send a form again. */
function reload(): void {
  const address = location.href;
  // Going to the same address with a fragment loads nothing, so the page first takes one that only means the same.
  if (address.includes("#"))
    history.replaceState(history.state, "", address.replace("#", /^[^#]*\?/.test(address) ? "&#" : "?#"));
  location.replace(address);
}

function start(): void {
  const outbox = new Outbox();
  const onFault = () => outbox.add({ kind: "fault" });
  let scope = new Scope(onFault);
  const passwords = new Passwords(scope);
  const log = new Log(outbox, passwords);
  const settled = record(scope, log, passwords, outbox.id);
  let pointer: Pointer | undefined;

  const stop = () => {
    scope.end();
    removeEventListener("pagehide", stop);
    Reflect.deleteProperty(window, KEY);
  };
  const commands: Record<string, (value: number) => unknown> = {
    mark: () => outbox.add({ kind: "mark" }),
    resend: (number) => outbox.sendFrom(number),
    reload,
    finish: () => settled().then(() => scope.signal.aborted || outbox.add({ kind: "end" })),
    point() {
      if (pointer) return;
      scope.end();
      scope = new Scope(onFault);
      pointer = new Pointer(scope, new Log(outbox, new Passwords(scope)));
      scope.start();
      outbox.add({ kind: "end" });
    },
    widen: (by) => pointer?.widen(by),
    stop,
  };
  const value = (command: string, argument: number) => commands[command]?.(argument);
  Object.defineProperty(window, KEY, { value, configurable: true });
  // A page that comes back from the browser's cache gets a new recorder, if it still needs one.
  addEventListener("pagehide", stop);
}

if (!(KEY in window)) start();
