/** A page's address as a host may be told it. An address can hold a session id, a sign-on code or a reset token. */

/** A long word with a digit, or with capitals inside it, is taken for a token. So is a segment with `=` or `(`. */
const isToken = (segment: string) =>
  /[=(]/.test(segment) || segment.match(/[\w.~+-]{16,}/g)?.some((word) => /\d|[a-z][A-Z]/.test(word));

/** Without its query, its fragment, its `;parameters` and whatever looks like a token. */
const publicPath = (path: string) =>
  path
    .replace(/[?#&].*/s, "")
    .replace(/(;|%3b)[^/]*/gi, "")
    .replace(/[^/]+/g, (segment) => (isToken(segment.replace(/%[89a-f]./gi, " ").replace(/%/g, "")) ? "…" : segment));

/** The path that a hash router wrote. Other fragments may hold a credential. */
export const hashPath = (hash: string): string | undefined => /^#!?(\/[^?]*)/.exec(hash)?.[1];

/** Where the page is, within its origin. */
export function route({ pathname, hash }: URL | Location = location): string {
  const inner = hashPath(hash);
  return publicPath(pathname) + (inner ? hash.slice(0, hash.indexOf("/")) + publicPath(inner) : "");
}

/** An address of any origin. One that is not a web page's is all content, so only its scheme is told. */
export function publicAddress(address: string): string {
  const url = new URL(address);
  return /^https?:/.test(address) ? url.origin + route(url) : url.protocol;
}
