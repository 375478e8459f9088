/** Elements made without markup, so that text stays text and Trusted Types have nothing to refuse. */

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

export function button(label: string, onclick: (event: MouseEvent) => unknown, look = ""): HTMLButtonElement {
  return Object.assign(element("button", { class: look }, label), { onclick });
}

export const note = (...children: (Node | string)[]) => element("p", { class: "note" }, ...children);

export const row = (...children: (Node | string)[]) => element("div", { class: "row" }, ...children);

/** Writing the same text again would cost a layout, and make a screen reader repeat it. */
export function write(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** A click made by a script, such as a tool that works the page, is nobody's consent. */
export const consent = (action: () => unknown) => (event: Event) => event.isTrusted && action();
