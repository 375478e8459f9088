/** The browser's own dialogs. While one is open the page can answer nothing, which looks like an app that is away. */

import { watchRoots } from "./webmcp/roots.ts";

const listeners = new Set<(open: boolean) => void>();
let watching = false;

/** Until `signal` aborts, tells `listener` before `alert`, `confirm` or `prompt` opens, and after it has closed. */
export function watchDialogs(listener: (open: boolean) => void, signal: AbortSignal): void {
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
  if (watching) return;
  watching = true;
  watchRoots((root) => {
    const view = (root as Document).defaultView;
    if (view)
      for (const name of ["alert", "confirm", "prompt"] as const) Reflect.set(view, name, announced(view[name]));
  });
}

const announced = (dialog: () => unknown) =>
  new Proxy(dialog, {
    apply(target, self, parameters) {
      for (const listener of listeners) listener(true);
      try {
        return Reflect.apply(target, self, parameters);
      } finally {
        for (const listener of listeners) listener(false);
      }
    },
  });
