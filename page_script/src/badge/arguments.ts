/** A call's arguments as labelled text. Nothing is left out or cut short. */

import type { Preview } from "../backend.ts";
import { stringify } from "../wire/exact.ts";
import { isObject, type Json, object } from "../wire/jsonrpc.ts";
import { element } from "./dom.ts";
import { visible, visiblePieces } from "./visible.ts";
import { say } from "./words.ts";

/** What is nested deeper, or comes after this many elements, shows as JSON, which costs the page less. */
const MAX_DEPTH = 5;
const MAX_ELEMENTS = 2000;

const TITLED = /("(?:[^"\\]|\\.){0,200}"|(?<!\S)-?[\d.]{1,20}): (.{1,200}?)(?=; ["\d-]|$)/gm;

const words = (value: unknown): string => (typeof value === "string" ? visible(value) : "");

const letters = (text: string): string => text.replace(/[\s*:：_-]/g, "").toLowerCase();

/** A form's description of a field begins with its label, and may go on with a note in brackets. */
function beyond(label: string, description: string): string {
  const [start = ""] = description.split(" (", 1);
  return letters(start) === letters(label) ? description.slice(start.length).trim() : description;
}

/** Spelled-out characters, with the everyday ones by name. */
function markView(spelled: string): HTMLElement {
  const names: Record<string, string> = {
    "\\u{20}": say("[space]", "[空格]"),
    "\\u{a}": say("[new line]", "[换行]"),
    "\\u{9}": say("[tab]", "[制表符]"),
  };
  return element(
    "mark",
    {},
    spelled.replace(/\\u\{\w+\}/g, (code) => names[code] ?? code),
  );
}

/** What is no text looks different from text that spells the same. */
const literal = (text: string) => element("i", {}, text);

/** The words for each choice, by its JSON, and the description without them. Hosts get those words in the description. */
function choicesOf(schema: Json): { titles: Map<string, unknown>; description: unknown } {
  const { description, anyOf = schema.oneOf } = schema;
  const options = Array.isArray(anyOf) ? anyOf.map(object).filter((option) => "const" in option) : [];
  const titles = new Map(options.map((option) => [stringify(option.const), option.title]));
  if (!Array.isArray(schema.enum) || typeof description !== "string") return { titles, description };
  const allowed = new Set(schema.enum.map((value) => stringify(value)));
  const titled = new Set<string>();
  let start = description.length;
  for (const { 1: value = "", 2: title, index } of description.matchAll(TITLED)) {
    if (!allowed.has(value)) continue;
    // A choice's own words may imitate another's entry.
    titles.set(value, titled.has(value) ? undefined : title);
    titled.add(value);
    start = Math.min(start, index);
  }
  return { titles, description: description.slice(0, start).trim() };
}

class ArgumentsView {
  #elements = 0;
  readonly #root: Json;

  constructor(root: Json) {
    this.#root = root;
  }

  fields(values: Json, schema: Json, depth: number): HTMLElement {
    const list = element("dl");
    const properties = object(schema.properties);
    for (const key of Object.keys(values)) {
      const property = this.resolve(Object.hasOwn(properties, key) && properties[key]);
      const [name, title] = [visible(key) || '""', words(property.title)];
      const label = element("dt", {}, element("b", {}, title || name));
      // Two fields may have one title, but not one name.
      const hints = [
        title && title.toLowerCase() !== name.toLowerCase() && name,
        beyond(title || name, words(choicesOf(property).description)),
      ];
      const hint = hints.filter(Boolean).join(" · ");
      if (hint) label.append(" ", element("small", {}, hint));
      list.append(label, element("dd", {}, ...this.value(values[key], property, depth + 1)));
    }
    return list;
  }

  resolve(schema: unknown): Json {
    const { $ref, ...own } = object(schema);
    const [, group = "", name = ""] = /^#\/([^/]+)\/([^/]+)$/.exec(`${$ref}`) ?? [];
    return { ...object(object(this.#root[group])[name]), ...own };
  }

  value(value: unknown, schema: Json, depth: number): (Node | string)[] {
    this.#elements++;
    if (Array.isArray(value) || isObject(value)) {
      const size = Object.keys(value).length;
      if (!size) return [literal(Array.isArray(value) ? say("empty list", "空列表") : say("no fields", "无字段"))];
      if (depth > MAX_DEPTH || this.#elements + size > MAX_ELEMENTS) return [this.json(value)];
      if (isObject(value)) return [this.fields(value, schema, depth)];
      const item = this.resolve(schema.items);
      return [element("ol", {}, ...value.map((each) => element("li", {}, ...this.value(each, item, depth + 1))))];
    }
    const choice =
      (schema.enum || schema.anyOf || schema.oneOf) && words(choicesOf(schema).titles.get(stringify(value)));
    const shown = this.#scalar(value);
    return choice && choice !== value ? [`${choice} (`, shown, ")"] : [shown];
  }

  #scalar(value: unknown): HTMLElement {
    if (typeof value === "string") return value ? this.#text(value) : literal(say("empty", "空"));
    if (typeof value === "boolean") return literal(value ? say("Yes", "是") : say("No", "否"));
    return literal(value === null ? say("none", "无") : stringify(value));
  }

  json(value: unknown): HTMLElement {
    return element("code", {}, this.#text(stringify(value)));
  }

  #text(text: string): HTMLElement {
    // In a box, so that its lines cannot pass for further fields.
    const node = element("bdi", { class: text.trim().includes("\n") ? "lines" : "" });
    const pieces = visiblePieces(text);
    this.#elements += pieces.length;
    if (text.length < 9999 && this.#elements < 2 * MAX_ELEMENTS) {
      node.append(...pieces.map((piece, i) => (i % 2 ? markView(piece) : piece)));
    } else {
      // In parts, so that the browser lays out only those in sight.
      const parts = pieces.join("").match(/.{1,9999}/gsu) ?? [];
      node.append(...parts.map((part, i) => element("span", { class: i ? "later" : "" }, part)));
    }
    return node;
  }
}

/** Each change to a form, and then where that form is. */
export function previewView({ page, url, form, button, changes }: Preview): HTMLElement {
  const view = new ArgumentsView({});
  const list = element("dl");
  for (const { label, before, after } of changes) {
    list.append(element("dt", {}, element("b", {}, visible(label))), element("dd", {}, ...view.value(after, {}, 1)));
    if (before)
      list.append(element("dd", {}, element("small", {}, say("was ", "原为 "), ...view.value(before, {}, 1))));
  }
  const place = {
    [say("Page", "页面")]: page,
    [say("Form", "表单")]: form,
    [say("Button", "按钮")]: button,
    [say("Address", "网址")]: url,
  };
  return element(
    "div",
    { class: "arguments", role: "group", "aria-label": say("Arguments", "参数") },
    changes.length ? list : literal(say("No field is changed.", "不更改任何字段。")),
    element("h3", {}, say("Where", "位置")),
    view.fields(Object.fromEntries(Object.entries(place).filter(([, text]) => text)), {}, 0),
  );
}

/** `unlisted` is what a form sends that its schema does not name. */
export function argumentsView(values: Json, schema: Json = {}, unlisted: Json = {}): HTMLElement {
  const view = new ArgumentsView(schema);
  const show = (fields: Json) =>
    Object.keys(fields).length > MAX_ELEMENTS ? view.json(fields) : view.fields(fields, schema, 0);
  const node = element("div", { class: "arguments", role: "group", "aria-label": say("Arguments", "参数") });
  if (Object.keys(values).length) node.append(show(values));
  // A form also sends the fields that the call leaves out, and any other tool falls back on its defaults.
  const kept = Object.entries(object(schema.properties)).flatMap(([key, property]) => {
    const fallback = view.resolve(property).default;
    return Object.hasOwn(values, key) || fallback === undefined ? [] : [[key, fallback]];
  });
  if (kept.length) node.append(element("h3", {}, say("Left as it is", "保持不变")), show(Object.fromEntries(kept)));
  if (Object.keys(unlisted).length)
    node.append(element("h3", {}, say("The form also sends", "表单还会发送")), show(unlisted));
  if (!node.firstChild) node.append(literal(say("No details are sent.", "不附带任何内容。")));
  return node;
}
