/** Joins the recorder's parts for one document. */

import { attribute } from "../forms/controls.ts";
import { delay } from "../forms/waiting.ts";
import { watchClicks } from "./clicks.ts";
import { Edits } from "./edits.ts";
import { Fields } from "./fields.ts";
import type { Log } from "./log.ts";
import { Pages } from "./pages.ts";
import type { Passwords } from "./passwords.ts";
import { Requests } from "./requests.ts";
import type { Scope } from "./scope.ts";
import { watchSubmits } from "./submits.ts";

/** Milliseconds. A page may wait this long after a key before it searches or saves. */
const DEBOUNCE = 600;
/** How long Done waits for each thing. A poll may never end, and a load may turn out to be a download. */
const PATIENCE = { read: 3000, write: 20_000, load: 10_000 };
const STEP = 50;

/** A document that has only just been made may say that it is complete. */
const isParsed = () => document.readyState !== "loading" && !!document.documentElement;

/** Returns a function that resolves once all that the person has set going is recorded. */
export function record(scope: Scope, log: Log, passwords: Passwords, id: string): () => Promise<void> {
  const fields = new Fields(id, passwords);
  const edits = new Edits(scope, log, fields, passwords);
  const endPress = () => edits.endPress();
  const pages = new Pages(scope, log, passwords, endPress);
  const starting = (writes: boolean) => {
    edits.flush(writes);
    pages.tellStores();
  };
  const requests = new Requests(scope, log, passwords, id, { starting, answered: endPress });
  watchClicks(scope, log);
  let [pressed, leaving] = [Number.NEGATIVE_INFINITY, Number.NEGATIVE_INFINITY];
  watchSubmits(scope, log, fields, {
    starting() {
      passwords.learnFilled();
      endPress();
      starting(true);
    },
    sent(form) {
      if (form.ownerDocument === document && !attribute(form, "target")) leaving = performance.now();
    },
  });
  log.beforeEvent = () => edits.flush();
  log.afterSignIn = (at) => pages.retell(at);

  const [began, url] = [log.now(), location.href];
  let told = false;
  const tellPage = scope.guarded(() => {
    if (told) return;
    told = true;
    pages.tell(document, began, url);
  });
  // This comes before the deferred scripts, so the markup is nearest to what the server sent.
  document.addEventListener("readystatechange", () => isParsed() && tellPage(), {
    signal: scope.signal,
  });
  scope.on(["pagehide"], ({ currentTarget }) => {
    if (currentTarget === window) tellPage();
    edits.flush();
  });
  scope.on(["pointerup", "keydown", "input"], () => {
    pressed = performance.now();
  });
  scope.on(["beforeunload"], ({ currentTarget }) => {
    if (currentTarget === window) leaving = performance.now();
  });
  scope.start();
  if (isParsed()) {
    tellPage();
    scope.guarded(() => edits.adopt())();
  }

  return async () => {
    const asked = performance.now();
    const isBusy = (now: number) =>
      now < Math.min(pressed, asked) + DEBOUNCE ||
      now < Math.min(leaving, asked) + PATIENCE.load ||
      (!told && now < asked + PATIENCE.load) ||
      (document.readyState !== "complete" && now < asked + PATIENCE.read) ||
      (!!requests.awaited && now < asked + PATIENCE[requests.awaited]);
    // Twice, since one answer often leads to the next request.
    for (let round = 0; round < 2; round++) {
      do await delay(STEP);
      while (!scope.signal.aborted && isBusy(performance.now()));
    }
    scope.guarded(() => edits.flush())();
  };
}
