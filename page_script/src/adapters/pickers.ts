/** Turns the drop-down lists that scripts draw over a hidden field into selects, in an inert page. */

import { type Control, controlsOf, type Form } from "../forms/controls.ts";
import { linesOf, matches } from "../forms/text.ts";
import { SECRET_NAME } from "./secrets.ts";

const ITEM = ".item[data-value],[role=option][data-value],li[data-value]";

/** What each such field held. One with several choices sends them joined by commas. */
const originals = new WeakMap<Element, string>();

function selectFor(input: Control, items: Element[], multiple: boolean): HTMLSelectElement {
  const page = input.ownerDocument;
  const select = Object.assign(page.createElement("select"), { name: input.name, multiple });
  const labels = new Map(items.map((item) => [item.getAttribute("data-value") as string, linesOf(item)[0] ?? ""]));
  const chosen = multiple ? input.value.split(",").filter(Boolean) : [input.value];
  // A value that the list lacks is kept, and not shown.
  for (const value of chosen) if (!labels.has(value)) labels.set(value, /^(0|-1|)$/.test(value) ? "none" : "as it is");
  for (const [value, text] of labels)
    select.append(
      Object.assign(page.createElement("option"), { value, text, defaultSelected: chosen.includes(value) }),
    );
  originals.set(select, input.value);
  return select;
}

export function adoptPickers(page: ParentNode): void {
  const boxes = new Set<Element>();
  for (const input of page.querySelectorAll<Control>("form input[type=hidden][name]")) {
    const box = input.parentElement as Element;
    if (boxes.size === boxes.add(box).size) continue;
    if (matches(box, "form") || input.disabled || SECRET_NAME.test(input.name)) continue;
    const items = [...box.querySelectorAll(ITEM)];
    if (!items.length || box.querySelectorAll("[name]")[1]) continue;
    const multiple = [...box.attributes].some(({ name, value }) =>
      /multi(ple|selectable true)/.test(`${name} ${value}`),
    );
    input.replaceWith(selectFor(input, items, multiple));
    for (const item of items) item.remove();
  }
}

/** Makes each picker of several choices send one value again. */
export function joinPickers(form: Form): void {
  for (const select of controlsOf(form).filter((one) => originals.has(one) && one.multiple)) {
    const options = [...(select.options ?? [])];
    const isChanged = options.some((one) => one.selected !== one.defaultSelected);
    const value = isChanged ? `${options.flatMap((one) => (one.selected ? one.value : []))}` : originals.get(select);
    select.replaceWith(
      Object.assign(select.ownerDocument.createElement("input"), { type: "hidden", name: select.name, value }),
    );
  }
}
