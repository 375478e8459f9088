/** The trees in which a page's tools and forms may be: its document, shadow roots and frames of its own origin. */

/** A frame's nodes have that frame's prototypes, so `instanceof` does not work on them. */
export type Root = Document | ShadowRoot;

/** Marks a portal's frame. Its page is an app of its own, and no part of the portal's page. */
export const PORTAL_FRAME = "data-pagewire-app";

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

/** Takes time for the nodes that changed, and not for the page's size or its number of roots. */
function onChange(records: MutationRecord[]): void {
  const added = new Set<Node | null>();
  let lost = false;
  for (const record of records) {
    const { addedNodes } = record;
    // A list's iterator costs several times as much.
    for (let at = 0; at < addedNodes.length; at++) added.add(addedNodes[at] as Node);
    if (present.size < 2 || lost) continue;
    for (const node of record.removedNodes) lost ||= search(node, holdsRoot);
  }
  if (lost) prune();
  for (const node of added) if (node && !added.has(node.parentNode)) search(node, inspect);
}

function start(): void {
  if (observer) return;
  observer = new MutationObserver(onChange);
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

/** Visits the elements of a tree until `visit` returns true. */
function search(top: Node, visit: (element: HTMLIFrameElement) => unknown): boolean {
  const type = top.nodeType;
  if (type === 1 && visit(top as HTMLIFrameElement)) return true;
  // Only elements are asked, since a sandbox's document may throw.
  if (type < 9 && !(top as Element).firstElementChild) return false;
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) if (visit(walker.currentNode as HTMLIFrameElement)) return true;
  return false;
}

const shadowOf = (element: Element) => element.shadowRoot ?? shadows.get(element);

const holdsRoot = (element: Element) => shadowOf(element) || "contentDocument" in element;

function inspect(element: HTMLIFrameElement): void {
  enter(shadowOf(element));
  // It is null for a frame of another origin.
  if (element.contentDocument && !element.hasAttribute?.(PORTAL_FRAME)) enter(element.contentDocument);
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
    listen(root, "DOMContentLoaded", () => search(root, inspect), options);
  }
  for (const found of watchers) tell(found, root, presence.signal);
  search(root, inspect);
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
