/** Ready-made set-up for MCP hosts: the twin of `pagewire/hosts.py`, from the same data. */

import hosts from "../../../pagewire/hosts.json" with { type: "json" };

export interface Setup {
  host: string;
  /** What to do with `text`, in English and Chinese. */
  en: string;
  zh: string;
  text: string;
}

export function setups(address: string, name: string): Setup[] {
  // What is left after this means nothing to JSON, or to a shell between double quotes.
  const url = encodeURI(address)
    .replace(/%(25|5B|5D)/g, decodeURI)
    .replace(/[!#$&-,;=?]/g, (odd) => `%${odd.charCodeAt(0).toString(16).toUpperCase()}`);
  const [, relay, token] = /(.*)\/(.*)\/mcp/.exec(url) ?? [];
  const values: Record<string, string | undefined> = {
    url,
    token,
    endpoint: `${relay}/mcp`,
    name:
      name
        .toLowerCase()
        .match(/[a-z][a-z\d]*/g)
        ?.join("-")
        .slice(0, 24) ?? "pagewire",
  };
  return hosts
    .filter(({ scheme = "" }) => url.startsWith(scheme))
    .map(({ host, en, zh, text }) => ({
      host,
      en,
      zh,
      text: (typeof text === "string" ? text : JSON.stringify(text, null, 2)).replace(
        /\{([a-z]+)\}/g,
        (_, field) => `${values[field]}`,
      ),
    }));
}
