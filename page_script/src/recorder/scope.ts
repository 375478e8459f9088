/** The recorder's hold on a page: its listeners and wrappers, in frames of the same origin and open shadow roots too. */

import { type Observer, observe } from "../observe.ts";

export type View = Window & typeof globalThis;

type Root = Document | ShadowRoot;

/** These do not leave a shadow root. */
const UNCOMPOSED = ["change", "submit"];

/** The element that an event is about, inside any open shadow root. */
export function targetOf(event: Event): HTMLElement | undefined {
  return event.composedPath().find((node) => (node as Node).nodeType === 1) as HTMLElement | undefined;
}

/** `end` takes all of it away again. Nothing that it runs can throw into the page. */
export class Scope {
  readonly #ended = new AbortController();
  readonly signal = this.#ended.signal;
  readonly #listeners: [type: string, listener: EventListener][] = [];
  readonly #hooks: ((view: View) => void)[] = [];
  readonly #hooked = new WeakSet<object>();
  readonly #roots = new Set<Root>();
  readonly #onFault: () => void;

  constructor(onFault: () => void) {
    this.#onFault = onFault;
    this.on(["pointerdown", "focusin"], (event) => {
      for (const node of event.composedPath()) if ((node as Node).nodeType === 11) this.#enterShadow(node as Root);
    });
    // The window loses the focus to a frame before anything is typed there.
    this.on(["blur"], (event) => (event.target as View).window === event.target && this.start());
  }

  /** Listens before the page's own elements do. Call it before `start`. */
  on<Kind extends Event>(types: string[], listener: (event: Kind) => unknown): void {
    for (const type of types) this.#listeners.push([type, this.guarded(listener as EventListener)]);
  }

  /** Calls `hook` once for each window. Call it before `start`. */
  inEachWindow(hook: (view: View) => void): void {
    this.#hooks.push(this.guarded(hook));
  }

  /** Adding a listener twice does nothing, and a frame that is written anew has lost the ones that it had. */
  readonly start = (): void => {
    const views = [window as View];
    for (const view of views) {
      for (let at = 0; Object.hasOwn(view, at); at++) if (isReachable(view[at] as View)) views.push(view[at] as View);
      this.#roots.add(view.document);
      for (const [type, listener] of this.#listeners) this.#listen(view, type, listener);
      this.#listen(view.document, "load", this.#onLoad);
      if (this.#hooked.has(view.Node)) continue;
      this.#hooked.add(view.Node);
      for (const hook of this.#hooks) hook(view);
    }
  };

  end(): void {
    this.#ended.abort();
  }

  /** The documents, and the shadow roots that the person has reached into. */
  roots(): Root[] {
    for (const root of this.#roots)
      if (!root.isConnected || !(root.ownerDocument ?? root).defaultView) this.#roots.delete(root);
    return [...this.#roots];
  }

  all<Found extends Element>(selector: string): Found[] {
    return this.roots().flatMap((root) => [...root.querySelectorAll<Found>(selector)]);
  }

  guarded<Parts extends unknown[]>(work: (...parts: Parts) => unknown): (...parts: Parts) => unknown {
    return (...parts) => {
      try {
        return this.signal.aborted ? undefined : work(...parts);
      } catch {
        this.#onFault();
      }
    };
  }

  /** A wrapper that cannot be taken away again only passes calls on. */
  observe<Owner extends object>(owner: Owner, name: string, see: Observer<Owner>): void {
    this.signal.addEventListener("abort", observe(owner, name, this.guarded(see)));
  }

  readonly #onLoad = this.guarded(({ target }: Event) => target && "contentWindow" in target && this.start());

  #listen(target: EventTarget, type: string, listener: EventListener): void {
    target.addEventListener(type, listener, { capture: true, signal: this.signal });
  }

  #enterShadow(root: Root): void {
    this.#roots.add(root);
    for (const [type, listener] of this.#listeners) if (UNCOMPOSED.includes(type)) this.#listen(root, type, listener);
  }
}

/** A window of another origin has no prototype that can be seen. */
const isReachable = (view: View) => Object.getPrototypeOf(view) !== null;
