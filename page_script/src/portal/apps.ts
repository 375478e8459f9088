/** The apps that a portal lists, and finding one by what an agent or a person wrote. */

import type { EngineSettings } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import { object } from "../wire/jsonrpc.ts";
import type { PortalApp } from "./api.ts";
import { boundsOf, ownerOf } from "./scope.ts";

const MAX_APPS = 500;
const MAX_ID = 20;
const FIELDS = ["name", "url", "id", "description", "pageTools", "adapter", "exclude"];
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i;

export interface App {
  id: string;
  name: string;
  url: string;
  origin: string;
  /** Equal for two entries exactly if they are one app. */
  key: string;
  description?: string;
  engine: Pick<EngineSettings, "pageTools" | "adapters" | "exclude">;
}

/** An app, and which of its pages is meant. Without an address, any will do. */
export interface Destination {
  app: App;
  url?: string;
}

const plain = (text: string) => text.normalize("NFKC").trim().toLowerCase();

/** Undefined unless it is an http or https address that holds no password. */
function webAddress(text: string, base?: string): URL | undefined {
  try {
    const url = new URL(text, base);
    return /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
  } catch {
    return undefined;
  }
}

/** From the name if that is in Latin letters, else from the address, as the shell does it. */
function suggestId(name: string, { hostname, pathname }: URL): string {
  const letters = name.normalize("NFKD").replace(/\p{M}/gu, "");
  const site = /^(localhost|[\d.]+|\[.*])$/.test(hostname) ? "app" : hostname.replace(/^www\./, "").split(".")[0];
  const folder = pathname.split("/").find((part) => /^[a-z]+$/i.test(part)) ?? "";
  const wordsOf = (text: string) => text.toLowerCase().match(/[a-z\d]+/g);
  const words = (/^\p{ASCII}*$/u.test(letters) && wordsOf(letters)) || wordsOf(`${site} ${folder}`) || ["app"];
  return words.join("-").slice(0, MAX_ID).replace(/-$/, "");
}

/** Throws a `TypeError` that names the entry at fault. */
export function readApps(given: PortalApp[]): App[] {
  if (!Array.isArray(given) || given.length > MAX_APPS)
    throw TypeError(`Pagewire.portal needs apps: a list of at most ${MAX_APPS}, each { name, url }.`);
  const entries = given.map((entry) => object(entry) as Partial<PortalApp>);
  const unknown = new Set(entries.flatMap(Object.keys).filter((field) => !FIELDS.includes(field)));
  if (unknown.size) console.warn(`Pagewire.portal ignores these fields of apps: ${[...unknown].join(", ")}.`);
  const taken = new Set<unknown>(entries.map(({ id }) => id));
  const apps: App[] = [];
  /** The place in the list of each id, name and address. */
  const places = new Map<string, number>();
  for (const [at, { name, url, id, description, pageTools, adapter, exclude }] of entries.entries()) {
    const fault = (problem: string) => TypeError(`Pagewire.portal: apps[${at}] ${problem}.`);
    if (typeof name !== "string" || !name.trim()) throw fault("needs a name");
    // "wiki.example.com" would be read as a path of the portal's site.
    const isAddress = typeof url === "string" && /^\s*(https?:|\.{0,2}\/)/i.test(url);
    const address = isAddress && webAddress(url.trim(), document.baseURI);
    if (!address) throw fault('needs a url that starts with "https://", "http://" or "/", and has no password in it');
    if (pageTools !== undefined && typeof pageTools !== "boolean")
      throw fault("has a pageTools that is not true or false");
    if (id !== undefined && (typeof id !== "string" || !/^[a-z\d][a-z\d-]*$/.test(id) || id.length > MAX_ID))
      throw fault(`has an id that is not 1 to ${MAX_ID} small letters, digits and hyphens`);
    if (exclude !== undefined && !(Array.isArray(exclude) && exclude.every((path) => typeof path === "string")))
      throw fault("has an exclude that is not a list of paths");
    for (const mark of [`id ${id ?? `#${at}`}`, `name ${plain(name)}`, `url ${address.href}`]) {
      if (places.has(mark)) throw fault(`has the ${mark.split(" ")[0]} of apps[${places.get(mark)}]`);
      places.set(mark, at);
    }
    const stem = suggestId(name, address);
    let unused = stem;
    for (let count = 2; taken.has(unused); count++) unused = `${stem}-${count}`;
    taken.add(id ?? unused);
    apps.push({
      id: id ?? unused,
      name: name.trim(),
      url: address.href,
      origin: address.origin,
      key: `${id ?? unused} ${address.href}`,
      description: description ? `${description}` : undefined,
      engine: { pageTools, adapters: adapter ? [adapter] : [], exclude },
    });
  }
  return apps;
}

/** What an app's page is told of its page tools and adapters. It also binds those that its own tag asks for. */
export function settingsOf(apps: App[], app: App): EngineSettings {
  const { within, exclude: neighbours } = boundsOf(apps, app);
  const { pageTools, adapters } = app.engine;
  const exclude = [...(app.engine.exclude ?? []), ...neighbours];
  return pageTools || adapters?.[0] || within || exclude[0]
    ? { pageTools, adapters, exclude, within, home: app.url }
    : {};
}

export const appNamed = (apps: App[], name: string): App | undefined =>
  apps.find(({ id }) => id === plain(name)) ?? apps.find((app) => plain(app.name) === plain(name));

/** Throws a `Failure` unless `wanted` names a listed app, or is the address of one of its pages. */
export function destinationOf(apps: App[], wanted: string): Destination {
  const named = appNamed(apps, wanted);
  if (named) return { app: named };
  const trimmed = wanted.trim();
  const text = /^(https?:)?\//i.test(trimmed) ? trimmed : trimmed.normalize("NFKC").replaceAll("。", ".");
  const isWhole = SCHEME.test(text) || text.startsWith("/");
  for (const reading of isWhole ? [text] : [`https://${text}`, `http://${text}`]) {
    const url = webAddress(reading, location.href);
    const app = url && ownerOf(apps, url);
    if (app) return { app, url: url.href };
  }
  const advice = `Give one of: ${apps.map(({ id }) => id).join(", ") || "none"}.`;
  if (SCHEME.test(text) && !/^https?:/i.test(text))
    throw new Failure("invalid", "Only http and https addresses can be opened.", { advice });
  throw new Failure("invalid", `There is no app "${trimmed.slice(0, 100)}": only listed apps open here.`, { advice });
}
