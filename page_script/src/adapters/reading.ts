/** A page, or a part of one, as compact text that an agent can act on. */

import { attribute, type Control, type Form, isControl } from "../forms/controls.ts";
import { INLINE, isHidden, matches } from "../forms/text.ts";
import { hasToken, isCredential, isScripted } from "./actions.ts";
import { baseOf, urlOf } from "./fetched.ts";
import { mayWrite } from "./form.ts";
import { formsOf, tidy } from "./labels.ts";
import { isLinkForm } from "./link-forms.ts";
import { FormNotation, KEPT_SPACE, readOnly } from "./notation.ts";

export interface Line {
  text: string;
  /** The heading row of its table. */
  header?: string;
}

export interface ReadingOptions {
  /** Whether an element is left out. */
  omits?(element: Element): boolean;
  /** What a link leads to. Only pages and actions have their addresses shown. */
  kindOf?(url: URL): string;
  /** Also reads what is out of sight, and gives each link its address. */
  whole?: boolean;
  /** Each line gives its links' addresses, for lines that are read alone. */
  standsAlone?: boolean;
  /** A page that scripts drew may have its content in buttons. */
  isLive?: boolean;
}

const UNREAD = /^(head|title|script|style|noscript|template|datalist|svg|canvas|object|option)$/;
const CELL = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
const MAX_DEPTH = 6;
const MAX_SPAN = 20;
const MAX_REPEATED = 100;
const MAX_CAPTION = 40;
const SORTS = /[?&](sort|order)(_?by)?=/i;
const DECORATION = /icon|avatar|logo|emoji|static|assets|\.(svg|gif)$/i;

/** An address as an agent is told it: from the root within this origin, and without credentials. */
export function shownAddress(url: URL): string {
  const query = url.search
    .slice(1)
    .split("&")
    .filter((pair) => pair && ![...new URLSearchParams(pair)].some(([name, value]) => isCredential(name, value)));
  const path = url.pathname.replace(/;[^/]*/g, "");
  const start = url.origin === location.origin && !path.startsWith("//") ? "" : url.origin;
  const route = /^#!?\/[^?]*/.exec(url.hash)?.[0] ?? "";
  return start + path + (query.length ? `?${query.join("&").replaceAll("%40", "@")}` : "") + route;
}

const isInHeader = (link: Element) =>
  !!link.closest("tfoot") || link.closest("th")?.parentElement?.querySelector("td") === null;

/** Whether a block is a caption with a colon and then its value, which are of use only on one line. */
function isPair(block: Element): boolean {
  const [caption, value] = [block.firstElementChild, block.lastElementChild];
  if (block.childElementCount !== 2 || !caption || !value || caption.childElementCount > 1) return false;
  const text = matches(caption, "div,dt") ? tidy(caption.textContent) : "";
  const blocks = "table,ul,ol,pre,p,br,form,h1,h2,h3,h4,h5,h6";
  return (
    text.length < MAX_CAPTION &&
    /[:：]$/.test(text) &&
    !matches(value, blocks) &&
    !value.querySelector(`${blocks},div+div`)
  );
}

export class Reading {
  readonly lines: Line[] = [];
  /** Whether `omits` left anything out. */
  hasOmitted = false;
  readonly #options: ReadingOptions;
  readonly #base: string;
  readonly #names: Map<Form, string>;
  readonly #forms = new Map<Form, FormNotation>();
  /** An address is given once. */
  readonly #linked: Set<string>;
  #line = "";
  /** What the next line starts with, as the first of a list's item. */
  #bullet = "";
  /** For each list around, the number of its next item. One that is not numbered has NaN. */
  readonly #lists: number[] = [];
  #header?: string;
  #form?: Form;
  /** By column, the cells that reach down from earlier rows, and how many rows each still covers. */
  #spans: { text: string; group: Node | null; left: number }[] = [];
  /** Within a row or a link, blocks do not end the line. */
  #joined = 0;

  constructor(page: ParentNode, url: string, options: ReadingOptions = {}) {
    this.#options = options;
    this.#base = baseOf(page, url);
    this.#names = formsOf(page);
    this.#linked = new Set([shownAddress(new URL(url))]);
  }

  /** Adds a part, even one that is out of sight. */
  add(part: Node): this {
    if (part.nodeType === 1) this.#element(part as Element);
    else this.#children(part);
    this.#end();
    return this;
  }

  /** The forms that have not been read, by name. */
  get unread(): [Form, string][] {
    return [...this.#names].filter(([form]) => !this.#forms.has(form));
  }

  #end(): void {
    const text = this.#line
      .replace(/[ \u00a0]+/g, " ")
      .trim()
      .replaceAll(KEPT_SPACE, " ");
    this.#line = "";
    if (!/[^|#\s]/.test(text)) return;
    this.lines.push({ text: (text[0] === "#" ? "" : this.#bullet) + text, header: this.#header });
    this.#bullet = "";
    if (this.#options.standsAlone) this.#linked.clear();
  }

  #gap(): void {
    if (this.#joined) this.#line += " ";
    else this.#end();
  }

  /** What an element holds, as one line. */
  #inline(element: Element): string {
    const before = this.#line;
    this.#line = "";
    this.#joined++;
    this.#children(element);
    this.#joined--;
    const text = tidy(this.#line);
    this.#line = before;
    return text;
  }

  #children(parent: Node): void {
    const { omits, whole } = this.#options;
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === 3) this.#line += (node as Text).data.replace(/[\t\r\n]+/g, " ");
      const element = node as Element;
      if (node.nodeType !== 1 || UNREAD.test(element.localName)) continue;
      // An editor or a picker hides the control that it stands for.
      if (!whole && isHidden(element) && !matches(element, "select[name],textarea[name]")) continue;
      if (omits?.(element)) this.hasOmitted = true;
      else this.#element(element);
    }
  }

  #element(element: Element): void {
    const tag = element.localName;
    if (/^(input|select|textarea|button)$/.test(tag)) this.#line += ` ${this.#control(element as Control)} `;
    else if (tag === "a") this.#line += this.#link(element, attribute(element, "href"), this.#inline(element));
    else if (tag === "img") this.#line += ` ${this.#image(element)} `;
    else if (/^i?frame$/.test(tag)) this.#line += ` ${this.#link(element, attribute(element, "src"), "frame")} `;
    else if (/^(del|s)$/.test(tag)) this.#line += this.#inline(element).replace(/.+/, "~~$&~~");
    else if (tag === "sup") this.#line += this.#inline(element).replace(/^[-−+]?\d/, "^$&");
    else if (tag === "label" && this.#isGathered((element as HTMLLabelElement).control as Control))
      for (const control of element.querySelectorAll("input")) this.#element(control);
    else if (INLINE.test(tag) || (tag.includes("-") && !element.firstElementChild)) this.#children(element);
    else {
      this.#gap();
      this.#block(element, tag);
      this.#gap();
    }
  }

  #block(element: Element, tag: string): void {
    if (tag === "form") this.#wholeForm(element as Form);
    else if (this.#joined) this.#children(element);
    else if (/^h[1-6]$/.test(tag)) this.#line = `${"#".repeat(Number(tag[1]))} ${this.#inline(element)}`;
    else if (tag === "pre") for (const text of element.textContent.trimEnd().split("\n")) this.lines.push({ text });
    else if (/^[ou]l$/.test(tag)) this.#list(element as HTMLOListElement);
    else if (tag === "li" && this.#lists.length) this.#item(element);
    // A table that lays out a page has tables or headings in its cells, and is read as blocks.
    else if (matches(element, "tr,[role=row]") && !element.querySelector("table,h1,h2,pre")) this.#row(element);
    else if (isPair(element)) this.#line = this.#inline(element);
    else {
      this.#children(element);
      this.#end();
      if (matches(element, "table,[role=table],[role=grid]")) this.#header = undefined;
    }
  }

  #list(list: HTMLOListElement): void {
    this.#lists.push(list.localName === "ol" && !list.reversed ? list.start : Number.NaN);
    this.#children(list);
    this.#lists.pop();
  }

  /** Only numbers and depth say something. A plain list is just its lines. */
  #item(item: Element): void {
    const number = this.#lists.pop() as number;
    const depth = this.#lists.push(number + 1) - 1;
    this.#bullet =
      "  ".repeat(Math.min(depth, MAX_DEPTH)) + (Number.isNaN(number) ? (depth ? "- " : "") : `${number}. `);
    this.#children(item);
    this.#end();
    this.#bullet = "";
  }

  /** A row's text by column. A cell that covers several rows is in each, so that a row can be read alone. */
  #columns(cells: HTMLTableCellElement[], group: Node | null): string[] {
    const texts: string[] = [];
    const addSpans = () => {
      for (let span = this.#spans[texts.length]; span?.group === group && span.left; span = this.#spans[texts.length]) {
        span.left--;
        texts.push(span.text);
      }
    };
    for (const cell of cells) {
      addSpans();
      for (let at = 0; at < Math.min(cell.colSpan || 1, MAX_SPAN); at++) {
        const text = at ? "" : this.#inline(cell);
        const repeated = text.length > MAX_REPEATED || /[{<]/.test(text) ? "(as above)" : text;
        if (cell.rowSpan > 1) this.#spans[texts.length] = { text: repeated, group, left: cell.rowSpan - 1 };
        texts.push(text);
      }
    }
    addSpans();
    return texts;
  }

  #row(row: Element): void {
    const cells = [...row.querySelectorAll(CELL)].filter((cell) => this.#options.whole || !isHidden(cell));
    const texts = this.#columns(cells as HTMLTableCellElement[], row.parentNode);
    const line = texts.reduce((start, text) => `${start} |${text && ` ${text}`}`, texts.shift() ?? "");
    this.#line = cells.length ? line.replace(/[ |]{1,200}$/, "") : this.#inline(row);
    const isHeader = cells.length > 1 && !row.querySelector("td,[role=cell],[role=gridcell]");
    if (isHeader) this.#header = undefined;
    this.#end();
    if (isHeader) this.#header = this.lines.at(-1)?.text;
  }

  #link(link: Element, href: string | null, inner: string): string {
    const { kindOf, whole } = this.#options;
    const label = inner || tidy(attribute(link, "aria-label") ?? attribute(link, "title"));
    if (href?.[0] === "#" && /^(jump|skip) to /i.test(label)) return "";
    const url = href && !/^#(?!!?\/)/.test(href) ? urlOf(href, this.#base) : undefined;
    const standsApart = /^\s|\s$/.test(link.textContent) || link.previousSibling?.nodeName === "A";
    const spaced = (text: string) => (standsApart || text !== inner ? ` ${text} ` : text);
    if (url?.protocol === "mailto:" && !label.includes("@")) return spaced(`${label} (${url.pathname})`);
    if (url?.origin === location.origin && label && isLinkForm(link) && /page|action/.test(kindOf?.(url) ?? ""))
      return ` [${label}] `;
    if (!url || !label || !/^https?:$/.test(url.protocol) || isScripted(link) || hasToken(url)) return spaced(inner);
    const address = shownAddress(url);
    const isSorting = !whole && url.search && (link.closest("thead") || (SORTS.test(url.search) && isInHeader(link)));
    if (isSorting || address === label || this.#linked.has(address)) return spaced(inner);
    const kind = url.origin === location.origin ? (kindOf?.(url) ?? "page") : "page";
    if (kind !== "page" && kind !== "action") return spaced(inner);
    this.#linked.add(address);
    return kind === "page" ? `[${label}](${address})` : `[${label}](action ${address})`;
  }

  #image(image: Element): string {
    const [alt, source] = [tidy(attribute(image, "alt")), attribute(image, "src") ?? ""];
    if (/^[0-2]$/.test(attribute(image, "width") ?? "") || /avatar/i.test(`${source} ${attribute(image, "class")}`))
      return "";
    return DECORATION.test(source) || image.closest("a") ? alt : this.#link(image, source, `image ${alt}`.trim());
  }

  #notation(form: Form): FormNotation {
    return this.#forms.get(form) ?? (this.#forms.set(form, new FormNotation(form)).get(form) as FormNotation);
  }

  #isGathered(control: Control | null): boolean {
    return !!control?.form && this.#notation(control.form).isGathered(control);
  }

  /** The mark after which fields and buttons are those of `form`. */
  #enter(form: Form): string {
    if (this.#form === form) return "";
    this.#form = form;
    return `<${mayWrite(form) ? "form" : "search"} ${this.#names.get(form)}> `;
  }

  #wholeForm(form: Form): void {
    const notation = this.#notation(form);
    if (!notation.isEmpty) this.#line += this.#enter(form);
    this.#children(form);
    const rest = form.childNodes.length ? notation.unwritten : [];
    if (rest.length) this.#line += ` (out of sight: ${rest.slice(0, 20).join(", ")}${rest[20] ? ", …" : ""})`;
  }

  #control(control: Control): string {
    const { form, type } = control;
    if (type === "hidden") return "";
    if (isControl(control)) {
      const text = form ? this.#notation(form).write(control) : readOnly(control);
      return form && text.includes("{") ? this.#enter(form) + text : text;
    }
    const button = form && this.#notation(form).button(control);
    if (button) return this.#enter(form) + button;
    return this.#options.isLive || control.closest("h1,h2,h3,h4,th") ? this.#inline(control) : "";
  }
}

/** A part of a fetched page. `url` is that page's. */
export function readPart(part: ParentNode, url: string): string {
  const { lines } = new Reading(part.getRootNode() as ParentNode, url).add(part);
  return lines.map(({ text }) => text).join("\n");
}
