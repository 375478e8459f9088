/** The apps that a portal lists, and finding one by what an agent or a person wrote. */

import type { EngineSettings } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import { object } from "../wire/jsonrpc.ts";
import type { PortalApp } from "./api.ts";

const MAX_APPS = 500;
const MAX_ID = 20;
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i;

export interface App {
  id: string;
  name: string;
  url: string;
  origin: string;
  /** Equal for two entries exactly if they are one app. */
  key: string;
  description?: string;
  engine: EngineSettings;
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
  const taken = new Set<unknown>(entries.map(({ id }) => id));
  const apps: App[] = [];
  for (const [at, { name, url, id, description, pageTools, adapter, exclude }] of entries.entries()) {
    const fault = (problem: string) => TypeError(`Pagewire.portal: apps[${at}] ${problem}.`);
    if (typeof name !== "string" || !name.trim()) throw fault("needs a name");
    const address = typeof url === "string" && url.trim() ? webAddress(url.trim(), document.baseURI) : undefined;
    if (!address) throw fault("needs a url: an http or https address with no password in it");
    if (id !== undefined && (typeof id !== "string" || !/^[a-z\d][a-z\d-]*$/.test(id) || id.length > MAX_ID))
      throw fault(`has an id that is not 1 to ${MAX_ID} small letters, digits and hyphens`);
    const twin = apps.findIndex((app) => app.id === id || plain(app.name) === plain(name) || app.url === address.href);
    if (twin >= 0) throw fault(`has the id, the name or the url of apps[${twin}]`);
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
      engine:
        pageTools || adapter ? { pageTools, adapters: adapter ? [adapter] : [], exclude, home: address.href } : {},
    });
  }
  return apps;
}

/** The parts of the path, the query and the fragment, any of which may tell two apps apart. */
const partsOf = ({ pathname, search, hash }: URL): string[] =>
  (pathname + search + hash).split(/[/?#&]/).filter((part) => part && !/^index\.\w+$/.test(part));

/** The app with the longest address that `url` lies under. */
export function appAt(apps: App[], url: URL): App | undefined {
  const parts = partsOf(url);
  const depth = (app: App) => partsOf(new URL(app.url)).length;
  return apps
    .filter((app) => app.origin === url.origin && partsOf(new URL(app.url)).every((part, at) => part === parts[at]))
    .sort((a, b) => depth(b) - depth(a))[0];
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
    if (!url) continue;
    // An app that has a site to itself has all of its pages. The portal's own site is never one app's.
    const [only, other] = apps.filter(({ origin }) => origin === url.origin && origin !== location.origin);
    const app = appAt(apps, url) ?? (other ? undefined : only);
    if (app) return { app, url: url.href === app.url ? undefined : url.href };
  }
  const advice = `Give one of: ${apps.map(({ id }) => id).join(", ") || "none"}.`;
  if (SCHEME.test(text) && !/^https?:/i.test(text))
    throw new Failure("invalid", "Only http and https addresses can be opened.", { advice });
  throw new Failure("invalid", `There is no app "${trimmed.slice(0, 100)}": only listed apps open here.`, { advice });
}
