/** Parts of the script that load only when a page or its shell asks for them. */

export type ChunkName = "engine" | "portal" | "company" | "https";

const TIMEOUT = 20_000;

const scope = globalThis as unknown as Record<symbol, unknown>;
const keyOf = (name: ChunkName) => Symbol.for(`pagewire.chunk.${name}`);

/** How this copy of the script gets a chunk that no shell has injected. */
export const chunkSource = {
  fetch: (name: ChunkName): Promise<unknown> => Promise.reject(Error(`nothing has brought its ${name}`)),
};

/** Called by a chunk as it runs. */
export function defineChunk(name: ChunkName, content: unknown): void {
  scope[keyOf(name)] ??= content;
}

export async function loadChunk<Content>(name: ChunkName): Promise<Content> {
  if (!scope[keyOf(name)]) await chunkSource.fetch(name);
  return scope[keyOf(name)] as Content;
}

/** A script element would need a Trusted Types policy, and an import alone checks no hash. */
export async function runScript(attributes: Pick<HTMLLinkElement, "href" | "integrity" | "nonce">): Promise<void> {
  await new Promise((onload, reject) => {
    const onerror = () => reject(Error(`${attributes.href} did not load`));
    const link = Object.assign(document.createElement("link"), attributes, { rel: "modulepreload", onload, onerror });
    (document.head ?? document.documentElement).append(link);
    setTimeout(onerror, TIMEOUT);
  });
  await import(attributes.href);
}
