/**
 * The inline half of the script tag. It fetches the script in a way that no event of the page waits for, and until
 * then stands in for `Pagewire` and `document.modelContext`. Pages hold copies of this text, so `early.ts` must go on
 * understanding every released one.
 */

import type { Loading, StandIn } from "./early.ts";
import type { ModelContext } from "./webmcp/types.ts";

type Page = Document & { modelContext?: ModelContext };
type Members = Record<string, (...parts: unknown[]) => unknown>;

// Not `window`, which a sandbox replaces.
const view = document.defaultView as Window & { Pagewire?: object };
const tag = document.querySelector("script[type=pagewire]") as HTMLScriptElement;

const arrival = new Promise((arrived, failed) => {
  const loading: Loading = { tag, arrived };
  const { src, integrity, crossOrigin, nonce } = tag;
  const onerror = () => failed(Error("Pagewire did not load"));
  const add = (element: Node, more: object) =>
    document.head.appendChild(Object.assign(element, { integrity, crossOrigin, nonce, onerror }, more));
  // Trusted Types let no script set an address. A copy of the tag has one, but does not run if `innerHTML` made the tag.
  const isParsed = document.readyState === "loading" && tag.nextElementSibling === document.currentScript;
  const onload = () =>
    add(isParsed ? tag.cloneNode() : Object.assign(document.createElement("script"), { src }), {
      type: "",
      onload: onerror,
    });
  // Any script element would hold up `load` for as long as the relay hangs. A preload does not.
  add(document.createElement("link"), { rel: "preload", as: "script", href: src, onload });
  if (view.Pagewire) return;

  const defer = (holder: object, name: string) => {
    const members = holder as Members;
    const waiting = (...parts: unknown[]) => arrival.then(() => members[name] !== waiting && members[name]?.(...parts));
    members[name] ??= waiting;
  };
  const standIn = (frame: Window & { _pagewire?: StandIn; ModelContext?: { prototype: ModelContext } }) => {
    if ("_pagewire" in (frame as object)) return;
    // A frame's first real document keeps the window of its empty one, and so finds what is on the prototypes.
    const page: Page = frame.document;
    if (!("modelContext" in (page as object))) Object.getPrototypeOf(page).modelContext = new EventTarget();
    // Reading the browser's own context in an empty frame can crash the tab.
    const context = (frame.ModelContext?.prototype ?? page.modelContext) as ModelContext;
    const register = context.registerTool;
    const calls: StandIn["calls"] = [];
    frame._pagewire = { context, register, calls };
    context.registerTool = async function (...call: StandIn["calls"][0]) {
      calls.push(call);
      // The browser's own agent must not depend on the relay. Where there is no such function, this throws.
      try {
        await register.apply(this, call);
      } catch {
        call.refused = true;
      }
    };
    defer(context, "getTools");
    defer(context, "executeTool");
  };

  view.Pagewire = { loading, navigationTool: (options: unknown) => ({ navigation: options }) };
  defer(view.Pagewire, "connect");
  defer(view.Pagewire, "portal");
  standIn(view);
  loading.observer = new MutationObserver(() => {
    for (let at = 0; at < view.length; at++) {
      try {
        standIn(view[at] as Window);
      } catch {}
    }
  });
  loading.observer.observe(view.document, { subtree: true, childList: true });
});
arrival.catch(() => {});
