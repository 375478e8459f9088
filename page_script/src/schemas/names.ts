/** Names for arguments that every model provider accepts. */

const SAFE = /^[\w.-]{1,64}$/;

/** A distinct safe name for each of `names`, in their order. One that is safe already stays as it is. */
export function safeNames(names: string[]): string[] {
  const taken = new Set(names);
  let count = 1;
  return names.map((name) => {
    if (SAFE.test(name)) return name;
    const words = name
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .match(/[\w.-]+/g);
    const stem = words?.join("_").slice(0, 56) ?? "field";
    let safe = stem;
    while (taken.has(safe)) safe = `${stem}_${++count}`;
    taken.add(safe);
    return safe;
  });
}
