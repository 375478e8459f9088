/** What the person pressed: links, buttons, rows and the items of menus. */

import { attribute, type Control, isControl } from "../forms/controls.ts";
import { brief, nameBeside, shownText, spokenName } from "./labels.ts";
import type { Log, Recorded } from "./log.ts";
import { type Scope, targetOf } from "./scope.ts";

const ITEM =
  "a[href],button,input,summary,li,[role=button],[role=link],[role=option],[role^=menuitem],[role=tab]," +
  "[role=treeitem],[role=checkbox],[role=radio],[role=switch],[data-value]";
const ROW = "tr,[role=row],li,[role=option],[role=listitem],form,body";
const MENU = "[role=listbox],[role=menu],[role=combobox],[role=radiogroup],[class*=dropdown],[class*=select]";
const LEVELS = 8;
const MAX_VALUE = 500;

function dataOf(target: Element): Record<string, string> {
  const data = new Map<string, string>();
  let element: Element | null = target;
  for (let level = 0; element && level < LEVELS && !/^(form|body)$/.test(element.localName); level++) {
    for (const { name, value } of element.attributes) {
      if (/^(id$|value$|data-)/.test(name) && value && value.length <= MAX_VALUE && !data.has(name))
        data.set(name, value);
    }
    element = element.matches(ROW) ? null : element.parentElement;
  }
  return Object.fromEntries(data);
}

/** A menu often opens far from its picker, which then names it. */
function menuLabel(item: Element): string {
  const menu = item.closest(MENU);
  if (!menu) return "";
  const id = CSS.escape(menu.id);
  const picker = id && item.ownerDocument.querySelector(`[aria-controls~=${id}],[aria-owns~=${id}]`);
  const holders = [menu, picker, menu.parentElement?.closest(MENU)].filter((one) => !!one) as Element[];
  return (
    holders.map((one) => spokenName(one) || nameBeside([one, ...one.querySelectorAll("input")])).find(Boolean) ?? ""
  );
}

function describe(target: HTMLElement, at: number): Recorded | undefined {
  const isField = isControl((target.closest("select") ?? target.closest("label")?.control ?? target) as Control);
  if (isField || target.isContentEditable || /^(form|body|html)$/.test(target.localName)) return;
  const item = target.closest<HTMLElement>(ITEM) ?? target;
  const link = target.closest<HTMLAnchorElement>("a[href]");
  const text = item.localName === "input" ? (item as Control).value : shownText(item);
  return {
    kind: "click",
    at,
    text: brief(text) || spokenName(item) || brief(attribute(item, "title")),
    tag: item.localName,
    role: attribute(item, "role") ?? "",
    href: typeof link?.href === "string" ? link.href : "",
    data: dataOf(target),
    label: menuLabel(item),
  };
}

export function watchClicks(scope: Scope, log: Log): void {
  const at = (event: Event, target = targetOf(event)) =>
    event.isTrusted && target ? describe(target, log.now()) : undefined;
  // A menu may act and close as the button goes down, and then no click follows.
  let down: Recorded | undefined;
  let told = false;
  scope.on(["pointerdown"], (event: PointerEvent) => {
    down = event.button ? undefined : at(event);
  });
  scope.on(["pointercancel", "keydown"], () => {
    down = undefined;
    told = false;
  });
  scope.on(["pointerup"], () => {
    if (down) log.add(down);
    down = undefined;
    told = true;
  });
  scope.on(["click"], (event) => {
    const click = told ? undefined : at(event);
    told = false;
    if (click) log.add(click);
  });
  scope.on(["keydown"], (event: KeyboardEvent) => {
    const target = targetOf(event);
    const active = event.key === "Enter" && target && attribute(target, "aria-activedescendant");
    const option = active && (target.getRootNode() as Document).getElementById(active);
    const click = option && at(event, option);
    if (click) log.add(click);
  });
}
