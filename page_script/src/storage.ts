/** Web storage, which throws where the user or a sandbox has turned it off. Then nothing outlives the page. */

type Area = "localStorage" | "sessionStorage";

const fallback = new Map<string, string | undefined>();

export function recall(area: Area, key: string): string | undefined {
  try {
    return fallback.get(key) ?? window[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Without a value, removes the key. */
export function store(area: Area, key: string, value?: string): void {
  try {
    if (value) window[area].setItem(key, value);
    else window[area].removeItem(key);
    fallback.delete(key);
  } catch {
    fallback.set(key, value);
  }
}
