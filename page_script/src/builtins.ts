/**
 * The browser's own built-ins, whatever the page's libraries do to them before or after this script loads.
 * No module imports this: `page_script/shield.ts` rewrites the bundle to use it. It changes nothing that the page sees.
 */

// biome-ignore-all lint/suspicious/noExplicitAny: the page may have put anything under a built-in's name

type Method = (this: unknown, ...parts: any[]) => any;

/** The real window. A micro-frontend sandbox gives scripts a proxy, and undoes their listeners and timers later. */
export const page: any = globalThis.document?.defaultView ?? globalThis;

const { getPrototypeOf, setPrototypeOf, getOwnPropertyDescriptor, defineProperty } = Object;
const isNative = (value: any, name: string) => value?.name === name && /\[native code]/.test(`${value}`);

let frame: HTMLIFrameElement | undefined;

/** Reads from a new frame, whose built-ins nobody has touched. A sandboxed page can have none. */
function borrow(read: (scope: any) => any): any {
  try {
    const { document } = page;
    frame ??= (document.documentElement ?? document).appendChild(document.createElement("iframe"));
    return read(frame?.contentWindow);
  } catch {}
}

/** Called once all is read, before the page can see the frame. */
export function removeFrame(): void {
  frame?.parentNode?.removeChild(frame);
}

/** A function of the page if it is the browser's, or else the frame's. */
function original(name: string, holder: (scope: any) => any): any {
  const found = holder(page)?.[name];
  if (isNative(found, name)) return found;
  const borrowed: Method | undefined = borrow((scope) => holder(scope)[name]);
  if (!borrowed) return found;
  const [arrays, objects] = borrow((scope) => [scope.Array.prototype, scope.Object.prototype]);
  return function (this: unknown, ...parts: unknown[]) {
    const result = borrowed.apply(this, parts);
    // What the frame's functions make would fail the page's `instanceof Array`, and lack its libraries' methods.
    const values = [result];
    for (const value of values) {
      const prototype = value && getPrototypeOf(value);
      if (prototype !== arrays && prototype !== objects) continue;
      for (const key in value) if (typeof value[key] === "object") values.push(value[key]);
      setPrototypeOf(value, prototype === arrays ? Array.prototype : Object.prototype);
    }
    return result;
  };
}

/** Such as `Array.from`. */
export const staticOf = (owner: string, name: string): any => original(name, (scope) => scope[owner]);

/** Such as `Map` or `URL`. A wrapper or a polyfill that makes the real thing is kept. */
export function constructorOf(name: string): unknown {
  const found = page[name];
  const fits = isNative(found, name) || found?.prototype?.[Symbol.toStringTag] === name;
  return fits ? found : (borrow((scope) => scope[name]) ?? found);
}

export const NativePromise = (async () => {})().constructor;

const isArray = staticOf("Array", "isArray");

function kindOf(value: any): string {
  if (typeof value === "string") return "String";
  if (isArray(value)) return "Array";
  if (typeof value === "function") return "Function";
  if (value instanceof Date) return "Date";
  const type = value?.nodeType;
  return type === 1 ? "HTMLElement" : type === 9 ? "Document" : "";
}

/**
 * For one method's name, a function that is put around the receiver of each call: `receiver(list).map(f)`.
 * It gives the receiver itself, unless that is one of the built-in `kinds` and its method is not the browser's.
 */
export function receiverFor(name: string, ...kinds: string[]): (value: any) => unknown {
  const methods: Record<string, Method> = Object.create(null);
  for (const kind of kinds) methods[kind] = original(name, (scope) => scope[kind]?.prototype);
  return (value) => {
    const kind = kindOf(value);
    const method = methods[kind];
    // A sandbox's document may throw when one of its methods is so much as read.
    return !method || (kind !== "Document" && value[name] === method)
      ? value
      : { [name]: (...parts: unknown[]) => method.apply(value, parts) };
  };
}

/** Some libraries make it return a `Date`. It is read each time, because a page's tests may move the clock. */
export const now = (): number => +page.Date.now();

const nativeStringify = staticOf("JSON", "stringify");

/** `JSON.stringify`, blind to the `toJSON` that old libraries give every array or object, which returns JSON text. */
export function stringify(...parts: unknown[]): string {
  if (!("toJSON" in Array.prototype)) return nativeStringify(...parts);
  const prototypes: any[] = [Array.prototype, Object.prototype];
  const added = [];
  for (const prototype of prototypes) {
    added.push(getOwnPropertyDescriptor(prototype, "toJSON"));
    delete prototype.toJSON;
  }
  try {
    return nativeStringify(...parts);
  } finally {
    for (const prototype of prototypes) {
      const property = added.shift();
      if (property) defineProperty(prototype, "toJSON", property);
    }
  }
}
