/** Asks before an act, and tells how it went. */

import { button, element } from "../badge/dom.ts";
import { say } from "../badge/words.ts";
import { Refused } from "./api.ts";

/** Sent to the window when the relay no longer takes this sign-in. Its detail says why. */
export const TURNED_AWAY = "turnedaway";

export function confirmed(question: string, consequence: string, verb: string): Promise<boolean> {
  const cancel = button(say("Cancel", "取消"), () => dialog.close());
  const proceed = button(verb, () => dialog.close("yes"), "main danger");
  const dialog = element(
    "dialog",
    { "aria-labelledby": "question" },
    element("h2", { id: "question" }, question),
    element("p", {}, consequence),
    element("div", { class: "more" }, cancel, proceed),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export class Status {
  readonly line = element("p", { role: "status" });

  /** Runs `work`, and shows the words that it returns or why it failed. */
  async report(work: () => Promise<string>): Promise<void> {
    try {
      Object.assign(this.line, { textContent: await work(), className: "done" });
    } catch (error) {
      const { message } = error as Error;
      if (error instanceof Refused && (error.status === 401 || error.status === 403))
        dispatchEvent(new CustomEvent(TURNED_AWAY, { detail: message }));
      Object.assign(this.line, { textContent: message, className: "trouble" });
      this.line.scrollIntoView({ block: "nearest" });
    }
  }
}
