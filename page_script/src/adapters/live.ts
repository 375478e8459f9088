/** An inert copy of what is on screen, which is read and filled like a fetched page. */

import { attribute, type Control, type Form } from "../forms/controls.ts";
import { isSecret } from "../forms/fields.ts";
import { isHidden, matches } from "../forms/text.ts";
import { type Fetched, urlOf } from "./fetched.ts";

/** Pagewire's own badge is no part of the app. */
const LEFT_OUT = "script,style,link,noscript,template,object,embed,base,pagewire-badge";
const REFERENCES = ["id", "for", "list", "aria-labelledby"];

/** What is drawn inside an element. */
function drawnIn(element: Element): Iterable<Node> {
  const assigned = element.localName === "slot" ? (element as HTMLSlotElement).assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

/** `allows` says which frames may be read. */
export function livePage(allows: (url: URL) => boolean = () => true): Fetched {
  const page = document.implementation.createHTMLDocument(document.title);
  const roots = new Map<Node, string>([[document, ""]]);
  const forms = new Map<Element, Element>();
  const owners = new Map<Element, Form>();
  const selected: HTMLOptionElement[] = [];

  /** Each shadow root and frame has ids of its own, and a frame has its own address. */
  function relocate(element: Element, copy: Element): void {
    const root = element.getRootNode();
    if (!roots.has(root)) roots.set(root, `${roots.size}:`);
    if (root === document) return;
    for (const name of REFERENCES) {
      const value = attribute(element, name);
      if (value) copy.setAttribute(name, roots.get(root) + value);
    }
    if (element.ownerDocument === document) return;
    for (const name of ["href", "action", "formaction"]) {
      const value = attribute(element, name) ?? (name === "action" && element.localName === "form" ? "" : null);
      const url = value === null || !matches(element, "a,form,button,input") ? null : urlOf(value, element.baseURI);
      if (url) copy.setAttribute(name, url.href);
    }
  }

  function copyOf(element: Element, isShown: boolean): Element {
    const copy = page.importNode(element);
    relocate(element, copy);
    // The copy has no style sheets, so its markup must say what they did.
    if (!isShown) copy.setAttribute("hidden", "");
    else if (isHidden(copy)) for (const name of ["hidden", "class", "style"]) copy.removeAttribute(name);
    if (element.localName === "form") forms.set(element, copy);
    if (element.localName === "option" && (element as HTMLOptionElement).selected)
      selected.push(copy as HTMLOptionElement);
    const control = element as Control;
    if (!matches(element, "input,select,textarea,button")) return copy;
    if (control.form) owners.set(copy, control.form);
    if (control.type === "text" && isSecret(control)) (copy as Control).type = "password";
    return copy;
  }

  function add(node: Node, parent: Element, isInShown: boolean): void {
    if (node.nodeType === 3) parent.appendChild(page.importNode(node));
    const element = node as Element;
    if (node.nodeType !== 1 || matches(element, LEFT_OUT)) return;
    const style = isInShown ? getComputedStyle(element) : undefined;
    const isShown = !style || (style.display !== "none" && style.visibility !== "hidden");
    if (matches(element, "iframe,frame")) {
      const inner = (element as HTMLIFrameElement).contentDocument;
      if (isShown && inner?.body && allows(new URL(inner.URL))) addAll(inner.body, parent, isInShown);
      return;
    }
    const copy = parent.appendChild(copyOf(element, isShown));
    for (const child of drawnIn(element)) add(child, copy, isInShown && isShown);
    if (element.localName === "textarea") (copy as Control).value = (element as Control).value;
    if (element.localName === "select") {
      (copy as HTMLSelectElement).selectedIndex = -1;
      for (const option of selected.splice(0)) option.selected = true;
    }
  }

  function addAll(body: Element, parent: Element, isInShown: boolean): void {
    const box = parent.appendChild(page.createElement("div"));
    for (const child of drawnIn(body)) add(child, box, isInShown);
  }

  for (const tag of document.querySelectorAll("meta[name],base[href]")) page.head.append(page.importNode(tag));
  if (document.body) addAll(document.body, page.body, true);
  // A parser ties a control to a form that does not hold it, as in `<table><form><tr>`. A copy needs that said.
  for (const [at, [control, form]] of [...owners].entries()) {
    const copy = forms.get(form);
    if (!copy || (control as Control).form === copy) continue;
    if (!attribute(copy, "id")) copy.setAttribute("id", `:${at}`);
    control.setAttribute("form", attribute(copy, "id") as string);
  }
  const { URL: url, characterSet: charset } = document;
  return {
    status: 200,
    redirected: false,
    url,
    text: "",
    page,
    headers: new Headers(),
    bytes: new Uint8Array(),
    charset,
  };
}
