/** The sites that the extension may touch, and how the page script gets into their pages. */

const SCRIPTS = ["before.js", "pagewire.js", "after.js"];

/** Without a port, a pattern would cover every other server of that host. */
export function patternOf(origin: string): string {
  const { protocol, hostname, port } = new URL(origin);
  return `${protocol}//${hostname}:${port || (protocol === "https:" ? 443 : 80)}/*`;
}

/** The origins of the shell's apps, apart by whether the user has allowed them. */
export class Sites {
  granted: string[] = [];
  missing: string[] = [];
  #registered?: string;
  #kept: string[] = [];

  has(url = ""): boolean {
    return this.granted.some((origin) => url.startsWith(`${origin}/`));
  }

  /** From now on, pages of those of `origins` that are allowed get the script before their own scripts run. */
  async set(origins = [...this.granted, ...this.missing]): Promise<void> {
    // A star is a legal letter in a host's name, and a wildcard in a pattern.
    const plain = origins.filter((origin) => !origin.includes("*"));
    const allowed = await Promise.all(
      plain.map((origin) => chrome.permissions.contains({ origins: [patternOf(origin)] }).catch(() => false)),
    );
    this.granted = plain.filter((_, at) => allowed[at]);
    this.missing = plain.filter((_, at) => !allowed[at]);
    await this.keep(this.#kept);
  }

  /** A script is registered for a site and not for a tab, so each of these chunks first looks for its tab's mark. */
  async keep(chunks: string[]): Promise<void> {
    this.#kept = chunks;
    const [matches, files] = [this.granted.map(patternOf), chunks.map((chunk) => `kept-${chunk}.js`)];
    if (this.#registered === `${matches} ${files}`) return;
    await register(matches, files);
    this.#registered = `${matches} ${files}`;
  }
}

async function register(matches: string[], chunks: string[]): Promise<void> {
  if (!matches.length) return chrome.scripting.unregisterContentScripts();
  const common = { matches, runAt: "document_start", persistAcrossSessions: false } as const;
  const scripts: chrome.scripting.RegisteredContentScript[] = [
    { ...common, id: "carrier", js: ["carrier.js"] },
    { ...common, id: "page", js: [...SCRIPTS, ...chunks], world: "MAIN" },
  ];
  // An update leaves no moment at which a loading page would miss them.
  const known = await chrome.scripting.getRegisteredContentScripts();
  await (known.length
    ? chrome.scripting.updateContentScripts(scripts)
    : chrome.scripting.registerContentScripts(scripts));
}

/** Runs files in one document's own world. The page's CSP does not apply to them. */
export async function run(tabId: number, documentId: string, files: string[]): Promise<void> {
  const target = { tabId, documentIds: [documentId] };
  await chrome.scripting.executeScript({ target, files, world: "MAIN", injectImmediately: true });
}

/** Brings the script to a page that loaded without it. */
export async function injectLate(tabId: number, sites: Sites): Promise<void> {
  const look = () => {
    const script = (window as { Pagewire?: { connect?: unknown; loading?: unknown } }).Pagewire;
    return { origin: location.origin, hasScript: !!script?.connect && !script.loading };
  };
  const [found] = await chrome.scripting.executeScript({
    target: { tabId },
    func: look,
    world: "MAIN",
    injectImmediately: true,
  });
  if (!found?.result || !sites.granted.includes(found.result.origin)) return;
  const { documentId, result } = found;
  const files = SCRIPTS.filter((name) => name !== "pagewire.js" || !result.hasScript);
  await run(tabId, documentId, files);
  const target = { tabId, documentIds: [documentId] };
  await chrome.scripting.executeScript({ target, files: ["carrier.js"], injectImmediately: true });
}
