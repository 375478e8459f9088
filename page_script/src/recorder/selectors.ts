/** CSS selectors for an element, which should find its like on the same page with other content. */

import { attribute } from "../forms/controls.ts";

/** Names that a tool made up, or that stand for a passing state. */
const UNSTEADY =
  /\d{2}|^(css|sc|jsx|ng|svelte)-|^[:_«]|(^|-)(active|hover(ed)?|focus(ed)?|selected|open|loading)$|-(enter|leave|exit)(-(to|from|done))?$/;
/** Not `aria-label`, which is in the user's language and may name the record on screen. */
const ATTRIBUTES = ["data-testid", "role"];
const MAX_CLASSES = 4;
const MAX_SELECTORS = 12;

function ownSelectors(element: Element): string[] {
  const tag = CSS.escape(element.localName);
  const id = attribute(element, "id");
  const classes = (attribute(element, "class") ?? "")
    .split(/\s+/)
    .filter((name) => name && !UNSTEADY.test(name))
    .slice(0, MAX_CLASSES)
    .map((name) => `.${CSS.escape(name)}`);
  return [
    ...(id && !UNSTEADY.test(id) ? [`#${CSS.escape(id)}`] : []),
    ...classes.map((name) => tag + name),
    ...(classes[1] ? [tag + classes.join("")] : []),
    ...ATTRIBUTES.flatMap((name) => {
      const value = attribute(element, name);
      return value ? `${tag}[${name}="${CSS.escape(value)}"]` : [];
    }),
    tag,
  ];
}

function placeOf(element: Element): string {
  const like = [...(element.parentNode?.children ?? [])].filter(({ localName }) => localName === element.localName);
  return `${CSS.escape(element.localName)}:nth-of-type(${like.indexOf(element) + 1})`;
}

/** Each matches the element before any other. The sturdiest is first, and the last counts places. */
export function selectorsOf(element: Element): string[] {
  const root = element.getRootNode() as Document;
  const finds = (wanted: Element) => (selector: string) => root.querySelector(selector) === wanted;
  const own = ownSelectors(element);
  const within: string[] = [];
  const placed: string[] = [];
  let path = placeOf(element);
  for (let box = element.parentElement; box; box = box.parentElement) {
    const anchor = ownSelectors(box).find(finds(box));
    if (anchor) {
      within.push(...own.map((selector) => `${anchor} ${selector}`));
      placed.push(`${anchor} > ${path}`);
    }
    path = `${placeOf(box)} > ${path}`;
  }
  // A bare tag would find something else on a page where the element is missing, such as a search with no results.
  const sturdy = [...own.slice(0, -1), ...within, ...own.slice(-1)].filter(finds(element));
  return [...sturdy.slice(0, MAX_SELECTORS), ...placed.filter(finds(element)).slice(0, 2)];
}
