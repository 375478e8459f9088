/** A page, or a part of one, as compact text: a line for each block, and a table's cells joined by bars. */

import { attribute } from "./controls.ts";

const UNREAD = /^(head|title|script|style|noscript|template|select|datalist|textarea|button|svg|iframe|nav)$/;
export const INLINE =
  /^(a|abbr|b|bd[io]|cite|code|data|del|em|font|i|ins|kbd|label|mark|q|s|small|span|strong|su[bp]|time|u)$/;
const HIDDEN = '[hidden],[style*="display:none"],[style*="display: none"],dialog:not([open])';
/** A parsed page has no style sheets, so the usual names of classes stand in for them. */
const HIDDEN_BY_CLASS = ".hidden,.hide,.d-none,.tw-hidden,.modal";
const MAY_BE_HIDDEN = `${HIDDEN},${HIDDEN_BY_CLASS}`;
/** Such a class may hold only on a narrow screen. */
const SHOWN_IF_WIDE = /(^|\s)(d-(sm|md|lg|x+l)-|(sm|md|lg|xl):(tw-)?)(block|inline|flex|grid|table)/;

export const matches = (element: Element, selector: string): boolean =>
  Element.prototype.matches.call(element, selector);

export function isHidden(element: Element): boolean {
  const view = element.ownerDocument.defaultView;
  if (view) return view.getComputedStyle(element).display === "none";
  if (!matches(element, MAY_BE_HIDDEN)) return false;
  return matches(element, HIDDEN) || !SHOWN_IF_WIDE.test(attribute(element, "class") as string);
}

/** A link's address on the site of the page at `url`. Undefined if it leads elsewhere, or may hold a secret. */
function hrefOf(link: Element, url: string): string | undefined {
  const href = attribute(link, "href") ?? "#";
  try {
    const { origin, pathname, search } = new URL(href, url);
    const mayBeSecret = /[?&][^=&]*(token|[cx]srf|nonce|sess|sid|key|secret|sig|auth|pass)[^=&]*=/i.test(search);
    if (href[0] !== "#" && origin === new URL(url).origin && !mayBeSecret)
      return pathname.replace(/;[^/]*/g, "") + search;
  } catch {
    // It is no address.
  }
}

/**
 * The text that a person would read in `root`, without controls, navigation and what is hidden. With `url`, which is
 * the page's, the links in its rows and lists have their addresses.
 */
export function linesOf(root: Node, url?: string): string[] {
  const parts: string[] = [];
  const read = (parent: Node, inRow: boolean) => {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === 3) parts.push((node as Text).data.replace(/[ \t\r\n]+/g, " "));
      const element = node as Element;
      const tag = element.localName;
      if (node.nodeType !== 1 || UNREAD.test(tag) || isHidden(element)) continue;
      const isCell = /^t[dh]$/.test(tag);
      // A table that lays out a page has tables or headings in its cells, and is read as blocks.
      const isRow = tag === "tr" && !element.querySelector("table,h1,h2,textarea");
      const gap = INLINE.test(tag) ? "" : inRow || tag === "img" ? " " : "\n";
      parts.push(isCell && inRow && element.previousElementSibling ? " | " : gap);
      if (tag === "img") parts.push(attribute(element, "alt") ?? "");
      if (tag === "pre" && !inRow) parts.push(element.textContent as string);
      else read(element, inRow || isRow);
      const address = url && tag === "a" && element.closest("td,li,tbody th") && hrefOf(element, url);
      if (address)
        parts.push(`${element.textContent?.trim() ? "" : (attribute(element, "title") ?? "")} <${address}> `);
      parts.push(gap);
    }
  };
  read(root, (root as Element).localName === "tr");
  return parts
    .join("")
    .split("\n")
    .map((line) => line.replace(/ +/g, " ").trim())
    .filter((line) => /[^|\s]/.test(line));
}

export const lineOf = (root: Node): string => linesOf(root).join(" ");

/** The part of a page that differs from the app's other pages. */
export const mainOf = (page: ParentNode): ParentNode => page.querySelector("main,[role=main]") ?? page;

/** At most about `limit` characters of `text`, and a word on the rest. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = text.slice(0, limit).replace(/[\ud800-\udbff]$/, "");
  return `${start}\n[${text.length - start.length} more characters are left out.]`;
}

let policy: { createHTML(html: string): string } | undefined;

/** An inert copy of a page or of a fragment: it runs no script and loads nothing. */
export function parse(html: string): Document | DocumentFragment {
  const isPage = /<(!doctype|html|body)\b/i.test(html);
  // Outside a template, the parser drops rows that have no table.
  const source = isPage ? html : `<template>${html}`;
  const read = (text: string) => new DOMParser().parseFromString(text, "text/html");
  let page: Document;
  try {
    page = read(policy?.createHTML(source) ?? source);
  } catch {
    // The page requires Trusted Types.
    policy ??= Reflect.get(globalThis, "trustedTypes").createPolicy("pagewire", { createHTML: String });
    page = read(policy?.createHTML(source) as string);
  }
  if (isPage) return page;
  const { content } = page.querySelector("template") as HTMLTemplateElement;
  // Libraries that patch a page send each patch in a template.
  for (const patch of content.querySelectorAll("template")) patch.replaceWith(patch.content);
  return content;
}
