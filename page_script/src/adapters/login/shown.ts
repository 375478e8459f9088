/** What a page shows of the account, read from around its control for signing out. It names no app. */

import { attribute } from "../../forms/controls.ts";
import { matches } from "../../forms/text.ts";
import { SIGN_OUT } from "../lapse.ts";

export interface Shown {
  /** What to call the person. Empty if the page has a control for signing out, and no name near it. */
  name: string;
  /** All that tells this person from others. Without a name, the words around the control. */
  marks: string;
  /** The marks hold a login name or an id, which no namesake has. */
  unique: boolean;
  /** The path that signs out, if the page gives a whole one. */
  exit?: string;
  /** The same for pages of one layout. */
  layout: string;
}

const MAX_LABEL = 60;
/** The account's menu is smaller than this many characters, and no more levels above the control. */
const MAX_MENU = 700;
const MAX_LEVELS = 7;
const MAX_CONTROLS = 3;

const CONTROLS = "a,button,form,input[type=submit],[role=menuitem]";
const ADDRESSES = ["data-url", "data-href", "hx-post", "formaction", "action", "href"];
/** Where other people write, and so could pose as the menu. */
const CONTENT = "main,article,[role=main]";
const UNREAD = /^(script|style|svg|select|textarea|time|template|noscript)$/;
/** The classes of what changes while the person stays. */
const PASSING = /notif|unread|(?<![a-z])(badge|count(er)?|alert|toast|clock|timer|tip)s?(?![a-z])/i;

const GREETING =
  /^(?:welcome(?: back)?|hello|hi|hey|howdy|good \w+|(?:you are )?(?:logged|signed)[ -](?:in|on) as|(?:current )?user(?:name)?(?=:)|hallo|willkommen|angemeldet als|bonjour|bienvenue|hola|bienvenid[oa]|olá|ciao)[,:! ]+|^(?:欢迎(?:您|回来)?|[你您]好|当前用户|已登录用户)[,，:：! ]*/i;
const NAME_CLASS =
  /(user|account|display|login|full)[-_]?name|current[-_]?user|logged[-_]?(in[-_]?)?(as|user)|userpage/i;
const NAME_META = /^((current|remote|ajs-remote)[-_]user([-_]?(id|name|login))?|user[-_]login)$/i;
const PERSON_PATH = /(?:^|\/)(?:users?|people|profiles?|members?|u)(?:\/(?:show\/|view\/)?)?(\d+)(?=$|[/?#])/i;
const PERSON_QUERY = /[?&](?:user_?id|uid)=(\d+)/i;
const EMAIL = /[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w/;
/** Words that a menu has for everyone. */
const COMMON =
  /(?<![\p{L}\d._-])(my|your|the|of|for|to|me|you|open|toggle|view|edit|user|account|profile|avatar|picture|photo|image|icon|menu|navigation|dropdown|settings|preferences|options|details|more|back|and|mein|mon|mi|konto|compte|cuenta|profil|perfil|benutzer)(?![\p{L}\d._-])|['’]s\b|我的|个人(中心|资料|信息)|[账帐][户号]|用户|头像|菜单|设置/giu;
/** A number that stands alone counts something, or tells the time. */
const COUNT = /(?<![\p{Ll}\p{Lu}\d_@.-])\d/u;

const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();

const labelsOf = (element: Element) => `${attribute(element, "class") ?? ""} ${attribute(element, "id") ?? ""}`;

/** An element's texts, hidden ones too, since a menu is folded. */
function textsOf(element: Element, found: string[] = []): string[] {
  for (const node of element.childNodes) {
    if (node.nodeType === 3) found.push(squeezed((node as Text).data));
    else if (node.nodeType === 1 && isLasting(node as Element)) textsOf(node as Element, found);
  }
  return found;
}

const isLasting = (element: Element) => !UNREAD.test(element.localName) && !PASSING.test(labelsOf(element));

const textOf = (element: Element) => squeezed(textsOf(element).join(" "));

function elementsOf(element: Element, found: Element[] = []): Element[] {
  found.push(element);
  for (const node of element.childNodes)
    if (node.nodeType === 1 && isLasting(node as Element)) elementsOf(node as Element, found);
  return found;
}

const addressOf = (control: Element) => ADDRESSES.map((name) => attribute(control, name)).find(Boolean) ?? "";

function signsOut(control: Element): boolean {
  // A link that only mentions signing out, as in `?next=/logout` or an issue's title, is no control for it.
  const [path = "", query = ""] = addressOf(control).split("?");
  const asked = [
    path.replace(/\/$/, "").split("/").pop() ?? "",
    ...query.split("&").filter((pair) => !/\/|%2f/i.test(pair)),
  ];
  if (asked.some((part) => part.length < 30 && SIGN_OUT.test(part))) return true;
  const label = control.localName === "form" ? "" : (attribute(control, "value") ?? control.textContent).trim();
  return label.length < MAX_LABEL && label.search(SIGN_OUT) === 0;
}

/** A text as a name, or nothing if it cannot be one. */
function nameIn(text: string | null | undefined): string {
  const [first = ""] = squeezed(text ?? "")
    .replace(GREETING, "")
    .split(/ [|/·•–—-] |[|·•!！。]| ?[([]\d/);
  const name = first.replace(/^[\s,.:，：([]+|[\s,.:，：)\]▾▼…]+$/g, "");
  const isName = /\p{L}/u.test(name.replace(COMMON, "")) && !COUNT.test(name) && !SIGN_OUT.test(name);
  return (isName || /^\d{4,}$/.test(name)) && name.length <= MAX_LABEL ? name : "";
}

/** The name that this element says is the user's. */
function statedBy(element: Element): string {
  const own = [...element.childNodes].filter((node) => node.nodeType === 3 && (node as Text).data.trim());
  for (const node of own) {
    const text = squeezed((node as Text).data);
    const next = node.nextSibling?.nodeType === 1 ? (node.nextSibling as Element) : undefined;
    // In any language, a greeting is a few words and then a name in bold.
    const leadsToBold = next && matches(next, "strong,b,bdi") && text.length < 30 && /\p{L}/u.test(text);
    const isGreeting = GREETING.test(`${text} `);
    const name =
      (isGreeting && nameIn(`${text} `.replace(GREETING, ""))) ||
      ((isGreeting || leadsToBold) &&
        next &&
        !(signsOut(next) || /^\d{1,3}$/.test(textOf(next))) &&
        nameIn(textOf(next))) ||
      EMAIL.exec(text)?.[0];
    if (name) return name;
  }
  if (matches(element, "strong,b")) return nameIn(/^\p{L}[\p{L} ]{1,14}[,，] ?(.+)/u.exec(textOf(element))?.[1]);
  if (matches(element, CONTROLS) && signsOut(element)) return nameIn(/[([](.+)[)\]]/.exec(textOf(element))?.[1]);
  return NAME_CLASS.test(labelsOf(element)) ? nameIn(textsOf(element).find(Boolean)) : "";
}

/** The name that this element has if it is the user's picture, the link to their page or their menu's button. */
function suggestedBy(element: Element): string {
  if (element.localName === "img") {
    const isAvatar = /avatar|profile|user/i.test(labelsOf(element) + attribute(element, "src"));
    return isAvatar ? nameIn((attribute(element, "alt") || attribute(element, "title"))?.replace(COMMON, "")) : "";
  }
  const isOwnPage = /(^|\/)(users?|people|profiles?|members?|u)[/:]|\/[~@]/i.test(attribute(element, "href") ?? "");
  const name = isOwnPage || matches(element, "summary,[aria-haspopup],.dropdown-toggle") ? nameIn(textOf(element)) : "";
  const last =
    addressOf(element)
      .replace(/\/$/, "")
      .split(/[/:~@]/)
      .pop() ?? "";
  return !isOwnPage || idIn(element) || last.toLowerCase() === name.toLowerCase() ? name : "";
}

function idIn(element: Element): string {
  const href = element.localName === "a" && !signsOut(element) ? (attribute(element, "href") ?? "") : "";
  return (PERSON_PATH.exec(href.split("?")[0] as string) ?? PERSON_QUERY.exec(href))?.[1] ?? "";
}

const found = (elements: Element[], read: (element: Element) => string) => [
  ...new Set(elements.map(read).filter(Boolean)),
];

/** A login name, as opposed to what a person is called. */
export const isLoginName = (name: string): boolean => /^[a-z\d][\w.+-]*$|^\S+@\S+$|^\w+[\d_.]\w*$/.test(name);

/** The elements around a control that may be the account's menu, the smallest first. */
function menusAround(control: Element): Element[] {
  const menus = [control];
  for (let menu = control.parentElement; menu && menus.length <= MAX_LEVELS; menu = menu.parentElement) {
    const isLarge = menu.getElementsByTagName("*").length > MAX_MENU || textOf(menu).length > MAX_MENU;
    if (matches(menu, `body,html,${CONTENT}`) || menu.querySelector(CONTENT) || isLarge) break;
    menus.push(menu);
  }
  return menus;
}

function shownAround(control: Element): Shown {
  const menus = menusAround(control);
  const exit = /^(?:https?:\/\/[^/]+)?(\/[^?#;]*)/.exec(addressOf(control))?.[1];
  // Scripts add classes and ids to what is on screen.
  const layoutOf = (menu: Element) => `${menu.localName} ${menus.indexOf(menu)} ${exit}`;
  // What a page states outweighs what it suggests, even from further off.
  for (const read of [statedBy, suggestedBy, idIn]) {
    for (const menu of menus) {
      const elements = elementsOf(menu);
      const names = found(elements, read);
      if (!names[0]) continue;
      const ids = found(elements, idIn);
      const name = read === idIn ? (found(elements, boldIn)[0] ?? `#${names[0]}`) : names[0];
      const unique = ids.length > 0 || names.some(isLoginName);
      return { name, marks: [...names, ...ids].join("\n"), unique, exit, layout: layoutOf(menu) };
    }
  }
  const menu = menus.at(-1) as Element;
  const words = textsOf(menu).flatMap((text) => text.split(/[|·•()[\]]/));
  const lasting = words.map(nameIn).filter(Boolean);
  const bare = found(elementsOf(menus[1] ?? control), bareLoginIn);
  if (bare[0]) return { name: bare[0], marks: bare.join("\n"), unique: true, exit, layout: layoutOf(menu) };
  return { name: "", marks: lasting.join("\n"), unique: false, exit, layout: layoutOf(menu) };
}

const boldIn = (element: Element) => (matches(element, "strong,b") ? nameIn(textOf(element)) : "");

/** A login name that just stands there, as in "ann | Log out". */
function bareLoginIn(element: Element): string {
  if (element.closest("a,button,label,i,[class*=icon]")) return "";
  const texts = [...element.childNodes].map((node) => (node.nodeType === 3 ? nameIn((node as Text).data) : ""));
  return texts.find((text) => text.length > 2 && isLoginName(text)) ?? "";
}

/** Undefined if the page says nothing of an account. */
export function shownOn(page: ParentNode): Shown | undefined {
  const metas = [...page.querySelectorAll("meta[name][content]")].filter((meta) =>
    NAME_META.test(attribute(meta, "name") as string),
  );
  const [stated] = found(metas, (meta) => squeezed(attribute(meta, "content") as string).slice(0, MAX_LABEL));
  if (stated) return { name: stated, marks: stated, unique: true, layout: "meta" };
  const controls: Element[] = [];
  // Some apps put their whole layout inside `main`.
  for (const selector of [`:is(${CONTROLS}):not(:is(${CONTENT}) *)`, `:is(header,nav,aside) :is(${CONTROLS})`]) {
    for (const control of page.querySelectorAll(selector))
      if (signsOut(control) && controls.push(control) === MAX_CONTROLS) break;
    if (controls[0]) break;
  }
  const readings = controls.map(shownAround);
  return readings.find(({ name }) => name) ?? readings[0];
}
