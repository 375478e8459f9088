/** The browser's events and the shell's commands take turns, so that each sees all that the earlier ones did. */

let last: Promise<unknown> = Promise.resolve();

/** A job must not wait for a page, which may be busy or show a dialog. */
export function inTurn(job: () => unknown): void {
  last = last.then(job).catch((problem) => console.warn("Pagewire:", problem));
}

/** For a tab or a document that may have gone by now. */
export const ignore = (): undefined => undefined;
