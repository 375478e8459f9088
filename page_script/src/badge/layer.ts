/** Keeps the badge within its user's reach on any page, without disturbing that page. */

import { element } from "./dom.ts";

/** What pages watch to close a dialog, trap the focus, lock scrolling or run a shortcut. */
const PRIVATE =
  "pointerdown pointerup mousedown mouseup touchstart touchmove touchend click dblclick auxclick contextmenu wheel keydown keyup keypress beforeinput input copy paste focus focusin focusout";

/** A page's own observer may undo each move, and an answer at once would hang the tab. */
const REACTION = 20;

/** The modal dialog or fullscreen element that makes all outside it inert, also if it is in a shadow root. */
function blocker(): Element | undefined {
  // The backdrop of the topmost one covers the corner.
  let hit = document.elementFromPoint(0, 0);
  let found = hit?.closest(":modal");
  while (hit?.shadowRoot) {
    const inner = hit.shadowRoot.elementFromPoint(0, 0);
    if (inner === hit) break;
    hit = inner;
    found = hit?.closest(":modal") ?? found;
  }
  return found ?? [...document.querySelectorAll(":modal")].pop();
}

/** All of an element's styles. */
function looks(node: Element | null): string {
  if (!node?.getClientRects().length) return "";
  const style = getComputedStyle(node);
  return [...style].map((name) => style.getPropertyValue(name)).join();
}

/** Whether one more child would restyle the body's last, as with a rule for `body > :last-child`. */
function mindsLastChild(body: HTMLElement, host: Element): boolean {
  const last = body.lastElementChild;
  const before = looks(last);
  if (!before) return false;
  const probe = body.appendChild(host.cloneNode() as HTMLElement);
  probe.style.setProperty("display", "none", "important");
  const after = looks(last);
  probe.remove();
  return before !== after;
}

/** A shadow root in the browser's top layer. `frame` holds what is shown. */
export class Layer {
  readonly frame = element("div", { class: "frame", popover: "manual" });
  /** Opened only where nothing else can be reached. */
  readonly #modal = element("dialog", { role: "none" }, this.frame);
  readonly #host = document.createElement("pagewire-badge");
  readonly #root = this.#host.attachShadow({ mode: "open" });
  readonly #handle: HTMLElement;
  readonly #observer: MutationObserver;
  /** Whether the badge has left the body for `<html>`. */
  #outside = false;
  /** Lets the head's children be drawn, once the badge rests there. The browser's own rules still hide the others. */
  #headSheet: CSSStyleSheet | undefined;
  /** The stage of loading at which the body was last tried. Style sheets may come late. */
  #tried: string | undefined;
  #parent: Element | undefined;
  #blocker: Element | undefined;
  /** The blocker has no room for the badge, as a video has none. */
  #shutOut = false;
  /** Where the keyboard was before it came to the badge. */
  #lastFocus: HTMLElement | undefined;

  /** `handle` is the part that always shows. `onChange` hears when `place` may have work to do. */
  constructor(css: string, handle: HTMLElement, onChange: () => void, signal: AbortSignal) {
    this.#handle = handle;
    // A strict CSP allows a constructed sheet, and no style element.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.append(this.#modal);
    this.#modal.oncancel = (event) => event.preventDefault();

    const options = { signal, capture: true };
    for (const type of PRIVATE.split(" ")) {
      addEventListener(type, this.#keepPrivate, { ...options, passive: /wheel|touch/.test(type) });
    }
    for (const type of ["readystatechange", "fullscreenchange", "toggle", "close", "focusin"]) {
      document.addEventListener(type, onChange, options);
    }
    this.#observer = new MutationObserver(() => setTimeout(onChange, REACTION));
    this.#observer.observe(this.#host, { attributes: true });
    signal.addEventListener("abort", () => {
      this.#observer.disconnect();
      this.#host.remove();
    });
  }

  /** Takes the badge's events before the page's listeners can, and so calls the badge's own handlers itself. */
  #keepPrivate = (event: Event): void => {
    const path = event.composedPath() as HTMLElement[];
    const inside = path.indexOf(this.#host);
    if (inside >= 0) {
      event.stopPropagation();
      for (const node of path.slice(0, inside)) node[`on${event.type}` as "onclick"]?.(event as PointerEvent);
    } else if (event.type === "focusout") {
      if ((event as FocusEvent).relatedTarget !== this.#host) return;
      event.stopPropagation();
    } else if (this.#shutOut && event.type === "click" && !this.#modal.open) {
      const { clientX: x, clientY: y } = event as MouseEvent;
      const { left, right, top, bottom } = this.#handle.getBoundingClientRect();
      if (x < left || x > right || y < top || y > bottom) return;
      event.preventDefault();
      event.stopPropagation();
      this.#handle.onclick?.(event as PointerEvent);
    }
  };

  takeFocus(target: HTMLElement): void {
    let active = document.activeElement;
    while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
    if (!this.#root.activeElement) this.#lastFocus = active as HTMLElement;
    target.focus();
  }

  /** Gives the keyboard back to the page. False if it did not come from there. */
  returnFocus(): boolean {
    const target = this.#lastFocus;
    this.#lastFocus = undefined;
    target?.focus();
    return !!target?.matches(":focus");
  }

  /**
   * Moves the badge to where it can be used, and returns true if it did move.
   *
   * It starts at the end of the body or the head, the places where React's hydration allows a stranger. As a child of
   * `<html>` it matches none of the page's selectors, and survives the page's treatment of the body's children. So it
   * goes there once its user has opened it, or the page has removed, hidden or disabled it.
   */
  place(needs: { panel: boolean; question: boolean; shared: boolean }): boolean {
    const { documentElement: html, body } = document;
    if (document.readyState === "loading" || !html) return false;
    const [host, modal] = [this.#host, this.#modal];
    const open = needs.panel || needs.question;
    const marks = ["aria-hidden", "inert"].filter((name) => host.hasAttribute(name));
    for (const name of marks) host.removeAttribute(name);
    this.#outside ||= needs.panel || !body || body.inert || !!marks[0] || (!!this.#parent && !host.isConnected);

    // While the badge is modal itself, it is what would be found.
    if (modal.open && open && host.isConnected && this.#blocker?.matches(":modal")) return false;
    modal.close();
    const above = open || needs.shared ? blocker() : undefined;
    const home = this.#outside ? html : this.#restingPlace();
    const same = above === this.#blocker && host.isConnected && host.parentNode === this.#parent;
    const settled = same && (above || home === this.#parent);
    if (settled && !(open && this.#shutOut)) return false;

    if (!settled) {
      this.#blocker = above;
      this.#moveTo(above ?? home);
      this.#shutOut = !!above && !this.#handle.getClientRects().length;
      if (this.#shutOut) this.#moveTo(html);
      // A video's own controls, along its foot, keep their clicks from the page.
      this.frame.classList.toggle("raised", this.#shutOut);
    }
    if (open && this.#shutOut) {
      this.frame.hidePopover?.();
      modal.showModal();
      this.frame.showPopover?.();
      // Not a button, which a key that was meant for the page would press.
      this.frame.querySelector("section")?.focus();
    }
    return true;
  }

  #restingPlace(): Element {
    const { head, body, readyState, adoptedStyleSheets: sheets } = document;
    if (!this.#headSheet && this.#tried !== readyState && head) {
      this.#tried = readyState;
      this.#host.remove();
      if (mindsLastChild(body, this.#host)) {
        this.#headSheet = new CSSStyleSheet();
        this.#headSheet.replaceSync("head{display:contents!important}");
      }
    }
    if (!this.#headSheet) return body;
    if (!sheets.includes(this.#headSheet)) document.adoptedStyleSheets = [...sheets, this.#headSheet];
    return head;
  }

  #moveTo(parent: Element): void {
    const focused = this.#root.activeElement as HTMLElement | null;
    // Routers keep copies of the body, in which the badge is an empty shell.
    for (const copy of document.querySelectorAll("pagewire-badge")) if (!copy.shadowRoot) copy.remove();
    this.#parent = parent;
    parent.append(this.#host);
    this.frame.showPopover?.();
    focused?.focus();
    for (const node of [document, document.documentElement, parent]) this.#observer.observe(node, { childList: true });
  }
}
