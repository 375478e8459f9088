/** Lets the person point at the part of the page that is the answer. The app hears none of it. */

import { matches } from "../forms/text.ts";
import { shownText } from "./labels.ts";
import type { Log } from "./log.ts";
import { markupOf } from "./pages.ts";
import { type Scope, targetOf } from "./scope.ts";
import { selectorsOf } from "./selectors.ts";

/** Left to the browser, so that the page still scrolls. */
const UNHEARD = ["pointer", "mouse"]
  .flatMap((kind) => ["down", "up", "move", "over", "out", "enter", "leave"].map((what) => kind + what))
  .concat("touchstart", "touchmove", "touchend", "keydown", "keyup", "keypress");
const UNDONE = ["mousedown", "click", "auxclick", "dblclick", "contextmenu", "dragstart", "beforeinput", "submit"];

const TABLE = "table,[role=table],[role=grid],[role=treegrid]";
const LIST = "ul,ol,dl,[role=list],[role=feed],[id*=result i],[id$=list i],[class*=results i],[class$=list i]";
const MAIN = "main,[role=main],body";
const COLOUR = "71 71 217";

const isBlock = (element: Element) => !/^(inline|contents)/.test(getComputedStyle(element).display);

function hasTwin(item: Element): boolean {
  const isTwin = (other: Element | null) =>
    other?.localName === item.localName &&
    other.classList[0] === item.classList[0] &&
    other.getBoundingClientRect().top !== item.getBoundingClientRect().top;
  return !!item.classList[0] && (isTwin(item.previousElementSibling) || isTwin(item.nextElementSibling));
}

/** Someone who points at a row means the table or the list. */
function meant(target: Element): Element {
  const table = target.closest(TABLE);
  // A table with tables in it lays out the page.
  if (table && !table.querySelector("table")) return table;
  let block: Element | undefined;
  for (let part = target; part.parentElement && !matches(part, MAIN); part = part.parentElement) {
    if (!isBlock(part)) continue;
    if (matches(part, LIST)) return part;
    if (hasTwin(part)) return part.parentElement;
    block ??= part;
  }
  return block ?? target;
}

/** A frame around an element, above even a modal dialog. Its style is set by script, which any policy allows. */
class Outline {
  readonly #box = document.createElement("pagewire-outline");
  element?: Element;

  constructor(border: string, tint: number) {
    this.#box.style.cssText = `all:initial;position:fixed;z-index:2147483647;pointer-events:none;box-sizing:border-box;
      border-radius:6px;border:${border} rgb(${COLOUR});background:rgb(${COLOUR}/${tint})`;
    this.#box.popover = "manual";
  }

  draw(): void {
    const box = this.#box;
    if (!this.element?.isConnected) {
      box.remove();
      return;
    }
    const { documentElement } = this.element.ownerDocument;
    if (box.parentNode !== documentElement) documentElement.appendChild(box).showPopover?.();
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const place = { left: left - 3, top: top - 3, width: width + 6, height: height + 6 };
    for (const [name, pixels] of Object.entries(place)) box.style.setProperty(name, `${pixels}px`);
  }
}

export class Pointer {
  readonly #log: Log;
  readonly #hovered = new Outline("2px dashed", 0.04);
  readonly #chosen = new Outline("3px solid", 0.12);
  /** From what was pressed outwards, each with more text than the one before. */
  #steps: Element[] = [];

  constructor(scope: Scope, log: Log) {
    this.#log = log;
    scope.on(["pointermove"], (event: PointerEvent) => {
      const target = targetOf(event);
      this.#hovered.element = target && event.pointerType === "mouse" ? meant(target) : undefined;
    });
    // A disabled control has no click, and a finger that scrolls no pointerup.
    scope.on(["pointerup"], (event) => this.#choose(targetOf(event) as Element));
    scope.on([...UNHEARD, ...UNDONE], (event) => {
      event.stopImmediatePropagation();
      if (UNDONE.includes(event.type)) event.preventDefault();
    });
    const draw = () => {
      for (const outline of [this.#hovered, this.#chosen]) {
        if (scope.signal.aborted) outline.element = undefined;
        outline.draw();
      }
      if (!scope.signal.aborted) requestAnimationFrame(draw);
    };
    scope.signal.addEventListener("abort", draw);
    draw();
  }

  /** Takes more of the page, or with -1 less. */
  widen(by: number): void {
    const next = this.#steps[this.#steps.indexOf(this.#chosen.element as Element) + by];
    if (next) this.#tell(next);
  }

  #choose(target: Element): void {
    const chosen = meant(target);
    this.#steps = [];
    for (let part: Element | null = target; part && part.localName !== "html"; part = part.parentElement) {
      const last = this.#steps.at(-1);
      const isSame = last?.textContent?.trim() === part.textContent?.trim();
      if (isSame && part === chosen) this.#steps.pop();
      if (!isSame || part === chosen) this.#steps.push(part);
    }
    this.#tell(chosen);
  }

  #tell(element: Element): void {
    this.#chosen.element = element;
    this.#hovered.element = undefined;
    const text = shownText(element);
    this.#log.add({
      kind: "pointed",
      at: this.#log.now(),
      html: markupOf(element),
      selectors: selectorsOf(element),
      text,
    });
  }
}
