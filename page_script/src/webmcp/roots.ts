/** The trees in which a page's tools and forms may be: its document, shadow roots and frames of its own origin. */

/** A frame's nodes have that frame's prototypes, so `instanceof` does not work on them. */
export type Root = Document | ShadowRoot;

type Watcher = (root: Root, gone: AbortSignal) => void;

const present = new Map<Root, AbortController>();
const watchers: Watcher[] = [];
/** Closed shadow roots can be had only as they are made. */
const shadows = new WeakMap<Node, ShadowRoot>();
const hooked = new WeakSet<object>();
let observer: MutationObserver | undefined;

/** The roots that are in the page now, the document first. */
export function roots(): Root[] {
  start();
  return [...present.keys()];
}

/**
 * Calls `found` for each root that is in the page now, and for each that enters it later. `gone` aborts when that
 * root leaves the page. One that comes back is found again.
 */
export function watchRoots(found: Watcher): void {
  start();
  watchers.push(found);
  for (const [root, { signal }] of [...present]) tell(found, root, signal);
}

/** One odd frame must not cost the page its other roots, or stop the script's start. */
function tell(found: Watcher, root: Root, gone: AbortSignal): void {
  try {
    found(root, gone);
  } catch (problem) {
    reportError(problem);
  }
}

function start(): void {
  if (observer) return;
  observer = new MutationObserver((records) => {
    const added = new Set<Node | null>();
    for (const { addedNodes } of records) for (const node of addedNodes) added.add(node);
    if (records.some((record) => record.removedNodes.length)) prune();
    for (const node of added) if (node?.nodeType === 1 && !added.has(node.parentNode)) search(node);
  });
  enter(document);
  // A sandbox may run scripts in a hidden frame, and show their `document.body` in a shadow root of its parent.
  if (document.body) enter(rootOf(document.body));
}

/** As `node.getRootNode()`, which such a sandbox makes lie. Its parent's function is the browser's. */
export const rootOf = (node: Node): Root => (frameElement ?? document).getRootNode.call(node) as Root;

/** As `target.addEventListener`, which a sandbox may have redirected to another node. */
export function listen(target: EventTarget, ...how: Parameters<EventTarget["addEventListener"]>): void {
  EventTarget.prototype.addEventListener.apply(target, how);
}

/** A document that its frame has left, or whose frame was removed, has no window. */
const isInPage = (node: Node) => node.isConnected && !!(node.ownerDocument ?? (node as Document)).defaultView;

function prune(): void {
  for (const [root, presence] of present) {
    if (isInPage(root)) continue;
    present.delete(root);
    presence.abort();
  }
}

function search(top: Node): void {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT);
  for (let node: Node | null = top; node; node = walker.nextNode()) inspect(node as HTMLIFrameElement);
}

function inspect(element: HTMLIFrameElement): void {
  enter(element.shadowRoot ?? shadows.get(element));
  // It is null for a frame of another origin.
  enter(element.contentDocument);
}

function enter(root: Root | null | undefined): void {
  // A form's control named "shadowRoot" is no root.
  if (!root || root.nodeType < 9 || present.has(root) || !isInPage(root)) return;
  const presence = new AbortController();
  const options = { capture: true, signal: presence.signal };
  present.set(root, presence);
  observer?.observe(root, { subtree: true, childList: true });
  listen(root, "load", onLoad, options);
  if (root.nodeType === 9) {
    const view = (root as Document).defaultView as typeof window;
    hookShadows(view);
    // No event tells of a frame's next document before its scripts run. The next task usually comes in time.
    const frame = root !== document && view.frameElement;
    if (frame) listen(view, "pagehide", () => soon(() => onLoad({ target: frame })), options);
    // The parser attaches a declarative shadow root with no mutation and no call.
    listen(root, "DOMContentLoaded", () => search(root), options);
  }
  for (const found of watchers) tell(found, root, presence.signal);
  search(root);
}

/** Sooner than a timer, which a hidden tab delays. */
function soon(callback: () => void): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    callback();
  };
  port2.postMessage(0);
}

function onLoad({ target }: Pick<Event, "target">): void {
  if (!(target && "contentDocument" in target)) return;
  prune();
  inspect(target as HTMLIFrameElement);
}

function hookShadows({ Element: { prototype } }: typeof window): void {
  if (hooked.has(prototype)) return;
  hooked.add(prototype);
  const attach = prototype.attachShadow;
  prototype.attachShadow = function (init) {
    const root = attach.call(this, init);
    shadows.set(this, root);
    queueMicrotask(() => enter(root));
    return root;
  };
}
