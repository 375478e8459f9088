/** Finds the parts of a page that are the same on the app's other pages. */

import { attribute } from "../forms/controls.ts";
import { matches } from "../forms/text.ts";
import { word } from "../forms/words.ts";

const MAIN = "main,[role=main]";
const MENUS = "nav,[role=navigation],[role=menu],[role=menubar],.dropdown-menu,.dropdown>.menu";
const EDGES = "header,footer,aside,[role=banner],[role=contentinfo],[role=complementary]";
const NAMED = word("nav|(main|top|side|global)?(nav|menu)(bar|igation)?|(side|top)bar|breadcrumbs?|footer|masthead");
export const PAGING = "[rel=next],[rel=prev],[class*=pagin],[class*=pager],[aria-label*=pagin i]";
const NEWS = "dialog,[role=dialog],[role=alertdialog],[role=alert],[role=status]";
const ENTRY = "form[method=post i] input:is([type=text],:not([type])):not([name*=search i],[name=q])";
const MIN_LINKS = 3;
const MAX_SEEN = 5000;

const size = (node: Element) => node.textContent.replace(/\s+/g, "").length;
const all = (element: Element, selector: string) => [...Element.prototype.querySelectorAll.call(element, selector)];
const holds = (element: Element, selector: string) => matches(element, selector) || all(element, selector).length > 0;

/** The address at which each link of a menu was first read. */
const firstSeen = new Map<string, string>();

function wasElsewhere(menu: Element, url: string): boolean {
  const links = all(menu, "a[href]").map((link) => attribute(link, "href") as string);
  if (firstSeen.size > MAX_SEEN) firstSeen.clear();
  // A link that is only a query leads elsewhere from each page.
  for (const link of links) if (link[0] !== "?" && !firstSeen.has(link)) firstSeen.set(link, url);
  const old = links.filter((link) => (firstSeen.get(link) ?? url) !== url);
  return old.length >= MIN_LINKS && old.length > links.length * 0.7;
}

/** The share of an element's text that is in links and controls. */
function density(element: Element): number {
  const sum = (selector: string) => all(element, selector).reduce((total, one) => total + size(one), 0);
  const whole = size(element) - sum("script,style,h2,h3,h4");
  return matches(element, "a") ? 1 : whole && sum("a,button,label,select") / whole;
}

/**
 * Tells the navigation of the page at `url`. `other` is another page of the app, which shows what repeats where the markup does
 * not say.
 */
export function navigationIn(page: ParentNode, url: string, other?: ParentNode): (element: Element) => boolean {
  const main = page.querySelector(MAIN);
  const heading = page.querySelector("h1,h2");
  const nameOf = (link: Element) => link.textContent.trim();
  const known = new Set([...(other?.querySelectorAll("a[href]") ?? [])].map(nameOf));
  const isKnown = (element: Element) => all(element, "a[href]").every((link) => known.has(nameOf(link)));
  // Comparing two elements' places walks the siblings between them, so what is above the heading is listed once.
  const above = new Set<Element>();
  const walker = document.createTreeWalker(page, NodeFilter.SHOW_ELEMENT);
  if (!main && known.size && heading) while (walker.nextNode() !== heading) above.add(walker.currentNode as Element);
  for (let node = heading; node; node = node.parentElement) above.delete(node);
  const repeats = (element: Element) => {
    if (!above.has(element)) return false;
    return all(element, "a[href]").length >= MIN_LINKS && isKnown(element) && density(element) > 0.7;
  };
  return (element) => {
    const marks = `${attribute(element, "class")} ${attribute(element, "id")}`;
    const isMenu = matches(element, MENUS);
    const isOutside = !!main && !main.contains(element) && !!element.parentElement?.contains(main);
    if (!isMenu && !isOutside && !matches(element, EDGES) && !NAMED.test(marks)) return repeats(element);
    if (holds(element, `${MAIN},${PAGING}`) || matches(element, `body,html,${NEWS}`)) return false;
    // A form may keep its buttons in a footer or a menu.
    if (element.parentElement?.closest("form") && holds(element, "[type=submit]")) return false;
    if (isMenu || (isOutside && matches(element, "footer,[role=contentinfo]"))) return true;

    // A wrapper may be named after the sidebar that it has, and an article has a header of its own.
    if (holds(element, `th,textarea,${ENTRY},${NEWS}`) || element.closest("article")) return false;
    if (
      !isOutside &&
      !matches(element, "body>header,[role=banner]") &&
      element.contains(heading) &&
      heading?.localName === "h1"
    )
      return false;
    if (density(element) <= (isOutside ? 0.3 : 0.5)) return false;
    // A menu within the main part is that page's own, until another page has it too.
    return !main?.contains(element) || wasElsewhere(element, url);
  };
}
