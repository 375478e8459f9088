/** Listening in on one of the browser's methods. */

/** Gets a call's receiver and arguments, and must not throw. A function that it returns gets the call's result. */
export type Observer<Owner> = (self: Owner, ...parts: never[]) => unknown;

/** Calls `see` before each call. Returns a function that undoes that and says so, unless the page has wrapped it since. */
export function observe<Owner extends object>(owner: Owner, name: string, see: Observer<Owner>): () => boolean {
  const own = Object.getOwnPropertyDescriptor(owner, name);
  const original = Reflect.get(owner, name);
  if (typeof original !== "function") return () => true;
  // A proxy keeps the method's name, length and properties.
  const wrapper = new Proxy(original, {
    apply(_, self, parts: never[]) {
      const after = see(self, ...parts);
      const result = Reflect.apply(original, self, parts);
      return typeof after === "function" ? after(result) : result;
    },
  });
  Reflect.set(owner, name, wrapper);
  return () =>
    Reflect.get(owner, name) === wrapper &&
    (own ? Reflect.defineProperty(owner, name, own) : Reflect.deleteProperty(owner, name));
}
