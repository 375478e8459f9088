/** What the rest of a page says about the part that is a result: that it leads on, or that it is another page. */

import { attribute } from "../../forms/controls.ts";
import { matches } from "../../forms/text.ts";
import { baseOf, urlOf } from "../fetched.ts";
import { tidy } from "../labels.ts";
import { navigationIn, PAGING } from "../navigation.ts";
import { Reading } from "../reading.ts";

const NEXT = /^(next( page| \d+)?|older|下一?页|后一?页)?[\s>›»→]*$/i;

/** A fetched page's lines, without the menus that all the app's pages have. */
export function ownLines(page: ParentNode, url: string): string[] {
  const omits = navigationIn(page, url, url === location.href ? undefined : document);
  return new Reading(page, url, { omits }).add(page).lines.map(({ text }) => text);
}

/** The address of a list's next page, if the page at `url` links to one. */
export function nextPageOf(page: ParentNode, url: string): URL | undefined {
  const [here, base] = [new URL(url), baseOf(page, url)];
  for (const link of page.querySelectorAll("a[href],link[rel~=next]")) {
    const target = urlOf(attribute(link, "href") ?? "", base);
    if (target?.origin !== here.origin || link.closest(".disabled,[aria-disabled=true]")) continue;
    const text = tidy(link.textContent);
    const [isPaging, isSamePath] = [!!link.closest(PAGING), target.pathname === here.pathname];
    // A pager that a script drives has no address of its own.
    if (!isPaging && (!isSamePath || target.search === here.search)) continue;
    if (matches(link, "[rel~=next]") || (text && NEXT.test(text))) return target;
    if (isPaging && (text === "2" || link.closest("a.next,li.next"))) return target;
  }
}
