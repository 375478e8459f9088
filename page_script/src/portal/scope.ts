/** Which addresses are an app's. Several apps may share a site, with each other and with the portal. */

interface Listed {
  url: string;
  origin: string;
}

/** A path that some servers resolve to another folder than a browser does. */
const CLIMBS = /(\.|%2e){2}(%2f|%5c|;)|(%2f|%5c)(\.|%2e){2}/i;

const pathOf = ({ pathname }: URL): string[] =>
  pathname.split("/").filter((part) => part && !/^index\.\w+$/.test(part));
const routeOf = ({ hash }: URL): string[] => hash.split(/[/?#&!]/).filter(Boolean);
const startsWith = (whole: string[], start: string[]) => start.every((part, at) => part === whole[at]);

/** The folder that an address names, or that holds the file which it names. */
export const folderOf = (url: string): string =>
  new URL(url).pathname.replace(/\/[^/]*\.[a-z]+$/i, "/").replace(/\/?$/, "/");

/** A start page with a query or a fragment is one view of a page, and has only that page's addresses which keep them. */
function liesUnder(url: URL, start: URL): boolean {
  const [path, own] = [pathOf(url), pathOf(start)];
  const keeps = (name: string) => `${url.searchParams.getAll(name)}` === `${start.searchParams.getAll(name)}`;
  return (
    startsWith(path, own) &&
    (path.length === own.length || !(start.search || routeOf(start)[0])) &&
    [...start.searchParams.keys()].every(keeps) &&
    startsWith(routeOf(url), routeOf(start))
  );
}

const depthOf = (start: URL): number => pathOf(start).length + [...start.searchParams].length + routeOf(start).length;

/** The app whose page `url` is, if it is any's. */
export function ownerOf<App extends Listed>(apps: App[], url: URL): App | undefined {
  const onSite = apps.filter(({ origin }) => origin === url.origin);
  // An app that has a site to itself has all of its pages. The portal's own site is never one app's.
  if (onSite.length === 1 && url.origin !== location.origin) return onSite[0];
  if (CLIMBS.test(url.pathname)) return;
  const under = onSite.filter((app) => liesUnder(url, new URL(app.url)));
  if (under[0]) return under.sort((a, b) => depthOf(new URL(b.url)) - depthOf(new URL(a.url)))[0];
  const beside = onSite.filter((app) => folderOf(app.url) !== "/" && url.pathname.startsWith(folderOf(app.url)));
  return beside[1] ? undefined : beside[0];
}

/** What keeps an app's page tools from the rest of its site: its own folder, and other apps' folders inside that. */
export function boundsOf(apps: Listed[], app: Listed): { within?: string; exclude: string[] } {
  const others = apps.filter((other) => other !== app && other.origin === app.origin).map(({ url }) => folderOf(url));
  const folder = folderOf(app.url);
  const isShared = others[0] || app.origin === location.origin;
  return {
    within: isShared && folder !== "/" ? folder : undefined,
    exclude: others.filter((other) => other !== folder && other.startsWith(folder)),
  };
}
