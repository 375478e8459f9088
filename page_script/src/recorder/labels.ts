/** What a person would call a field. */

import { attribute, type Control, isCheckable } from "../forms/controls.ts";
import { labelOf } from "../forms/fields.ts";
import { lineOf, matches } from "../forms/text.ts";

const MAX_LABEL = 200;
/** How far from a field its label may be. */
const LEVELS = 4;
const SIBLINGS = 20;
const HEADING = "label,legend,th,dt,h2,h3,h4,h5,h6,strong,b,[class*=label i],[class*=title i]";
const FIELD = "input:not([type=hidden],[type=submit],[type=button]),select,textarea";

export const brief = (text?: string | null): string => (text ?? "").replace(/\s+/g, " ").trim().slice(0, MAX_LABEL);

/** With the line breaks that a person sees, and without what is hidden. */
// biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is wanted
export const shownText = (element: Element): string => (element as HTMLElement).innerText ?? element.textContent;

const textOf = (element?: Element | null) => (element ? brief(lineOf(element)).replace(/[\s*:：]+$/, "") : "");

/** By its ARIA attributes. */
export function spokenName(element: Element): string {
  const root = element.getRootNode() as Document;
  const ids = attribute(element, "aria-labelledby")?.split(/\s+/) ?? [];
  return brief(ids.map((id) => textOf(root.getElementById?.(id))).join(" ")) || brief(attribute(element, "aria-label"));
}

/** The cell before a field's, or else the head of its column. */
function cellName(cell: HTMLTableCellElement): string {
  const before = cell.previousElementSibling;
  const head = cell.closest("table")?.tHead?.rows[0]?.cells[cell.cellIndex];
  if (before?.localName !== "th" && head) return textOf(head);
  return before && !before.querySelector(FIELD) ? textOf(before) : "";
}

/** The heading or cell beside some fields. It stops at a box that holds any other field. */
export function nameBeside(members: Element[]): string {
  const own = new Set(members);
  let part = members[0] as Element;
  for (let level = 0; level < LEVELS; level++) {
    if (part.localName === "td") return cellName(part as HTMLTableCellElement);
    let before = part.previousElementSibling;
    for (let count = 0; before && count < SIBLINGS; count++, before = before.previousElementSibling) {
      if (matches(before, FIELD) || before.querySelector(FIELD)) {
        if (before.getClientRects().length) return "";
      } else if (matches(before, HEADING) && textOf(before)) return textOf(before);
    }
    const box = part.parentElement;
    if (!box || /^(form|body)$/.test(box.localName) || box.children[SIBLINGS + members.length]) break;
    if ([...box.querySelectorAll(FIELD)].some((one) => !own.has(one) && one.getClientRects().length)) break;
    part = box;
  }
  return "";
}

export const choiceLabel = (control: Control): string =>
  brief(labelOf(control)) || brief(control.nextSibling?.textContent) || textOf(control.closest("tr,li"));

export function fieldLabel(members: Control[]): string {
  const control = members[0] as Control;
  if (members[1]) {
    const group = control.closest("[role=radiogroup],[role=group]");
    return (group && spokenName(group)) || nameBeside(members) || textOf(control.closest("fieldset")?.children[0]);
  }
  return (
    brief(labelOf(control)) ||
    spokenName(control) ||
    (isCheckable(control) ? brief(control.nextSibling?.textContent) : "") ||
    nameBeside(members) ||
    brief(["placeholder", "data-placeholder", "title"].map((name) => attribute(control, name)).find(Boolean)) ||
    sharedLabel(control)
  );
}

/** A label of no one control, in the box around a few that make one field. */
function sharedLabel(control: Control): string {
  let box = control.parentElement;
  for (let level = 0; box && level < 2 * LEVELS && !matches(box, "form,body"); level++, box = box.parentElement) {
    const [label, other] = box.querySelectorAll("label");
    if (label) return other || label.control ? "" : textOf(label);
  }
  return "";
}

/** Many apps check on the server, and only mark the label. */
export function isRequired(control: Control): boolean {
  const label = control.labels?.[0];
  const isMarked = label && (/^\s*[*＊]|[*＊][\s:：]*$/.test(lineOf(label)) || matches(label, ".required"));
  return !!(control.required || attribute(control, "aria-required") === "true" || isMarked);
}
