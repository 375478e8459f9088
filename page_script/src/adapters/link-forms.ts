/** Links that the page's script sends as forms, by the method that their markup names. */

import { attribute, type Form } from "../forms/controls.ts";
import { invalid } from "../forms/fill.ts";
import { lineOf, matches } from "../forms/text.ts";
import { buttonLabel, buttonsOf, plain, tidy } from "./labels.ts";
import { listed, quoted, setHidden } from "./values.ts";

/** A remote one is answered with a script, which says nothing here. */
const LINKS = "a[href]:is([data-method],[data-turbo-method]):not([data-remote=true],[href^='#'])";

const methodOf = (link: Element) => attribute(link, "data-turbo-method") ?? attribute(link, "data-method") ?? "";

export const isLinkForm = (link: Element): boolean =>
  matches(link, LINKS) && /^(post|put|patch|delete)$/i.test(methodOf(link));

export const linkLabel = (link: Element): string =>
  tidy(link.textContent) || tidy(attribute(link, "aria-label") ?? attribute(link, "title"));

/** Adds the form of the link that is labelled `button`, unless a form has such a button. `address` chooses among several. */
export function linkForm(page: ParentNode, button: string, address?: string): Form | undefined {
  const isMeant = (label: string) => plain(label) === plain(button);
  const forms = [...page.querySelectorAll("form")];
  if (!address?.includes("/") && forms.flatMap(buttonsOf).map(buttonLabel).some(isMeant)) return;
  const hrefOf = (link: Element) => attribute(link, "href") as string;
  const rowOf = (link: Element) => lineOf(link.closest("tr,li") ?? link).slice(0, 150);
  const links = [...page.querySelectorAll(LINKS)].filter(
    (link) => isLinkForm(link) && isMeant(linkLabel(link)) && (!address || hrefOf(link) === address),
  );
  const [link] = links;
  if (!link) return;
  if (links.some((one) => hrefOf(one) !== hrefOf(link) || methodOf(one) !== methodOf(link))) {
    const rows = links.map((one) => `${hrefOf(one)} at ${quoted(rowOf(one))}`);
    throw invalid(`The page has several buttons ${quoted(button)}.`, `Name one as "form": ${listed(rows)}.`);
  }
  const made = link.ownerDocument;
  const form = Object.assign(made.createElement("form"), { method: "post", action: hrefOf(link) });
  // The approval names the form by this.
  form.title = `${rowOf(link)} (${hrefOf(link).replace(/[?#;].*/s, "")})`;
  form.append(Object.assign(made.createElement("button"), { textContent: linkLabel(link) }));
  if (!/post/i.test(methodOf(link))) setHidden(form, [], "_method", methodOf(link).toLowerCase());
  (page.querySelector("body") ?? page).append(form);
  return form;
}
