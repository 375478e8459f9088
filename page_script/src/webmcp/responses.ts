/** Reads what a back end answered. */

export const SIGN_IN = "The app asks for a sign-in. Ask the user to sign in to the app again.";

const SIGN_IN_WORDS = /(?:\b|_)(?:(?:log|sign)[-_ ]?(?:in|on)|sso|authorize|j_security_check)(?:\b|_)|登录|登入/i;

/** The first bytes, each as one character. */
export const startOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, 1024));

/** The character set that a byte order mark, the media type or the markup names. */
export function charsetNamed(bytes: Uint8Array, type: string): string | undefined {
  const start = startOf(bytes);
  return [
    { "\xef\xbb": "utf-8", "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[start.slice(0, 2)],
    /charset=["']?([\w-]+)/i.exec(type)?.[1],
    /^\s*(?=<).*?(?:<meta[^<>]+charset|<\?xml[^<>]+encoding)=["']?([\w-]+)/is.exec(start)?.[1],
  ].find(isCharset);
}

/**
 * The text in `bytes`, in the character set that they name. If they name none, it is UTF-8 or else the page's own.
 * Undefined if they are not text in that character set.
 */
export function decode(bytes: Uint8Array, type: string, fatal = true): string | undefined {
  const named = charsetNamed(bytes, type);
  if (named) return decodeAs(named, bytes, fatal);
  const text = decodeAs("utf-8", bytes, fatal);
  // One unfinished character after plain ASCII is no sign of UTF-8.
  if (text !== undefined && !(fatal && text.endsWith("\ufffd") && !/[\x80-\ufffc]/.test(text))) return text;
  // A page that names no character set is taken for windows-1252, in which any bytes are text.
  const own = document.characterSet;
  return own === "windows-1252" ? text : (decodeAs(own, bytes, fatal) ?? text);
}

function isCharset(name = ""): boolean {
  try {
    return !!new TextDecoder(name);
  } catch {
    return false;
  }
}

/** A last character that was cut, as by a limit in bytes, becomes U+FFFD. */
function decodeAs(charset: string, bytes: Uint8Array, fatal: boolean): string | undefined {
  for (const stream of [false, true]) {
    try {
      return new TextDecoder(charset, { fatal }).decode(bytes, { stream }) + (stream ? "\ufffd" : "");
    } catch {
      // The bytes are not in that character set, at least at their end.
    }
  }
}

/** The body as text, with U+FFFD for bytes that are none. */
export async function textOf(response: Response): Promise<string> {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const type = response.headers.get("content-type") ?? "";
  return decode(bytes, type) ?? (decode(bytes, type, false) as string);
}

/** Whether the back end asked for a sign-in in place of an answer. `text` is the body. */
export function asksToSignIn({ status, redirected, url }: Response, text: string): boolean {
  if (status === 401) return true;
  if (!/^\s*</.test(text)) return false;
  const [field, second] = text.match(/<input[^<>]+type\s*=\s*["']?password[^<>]*/gi) ?? [];
  // Single sign-on asks for a name first, and a single-page app draws its form later. A record may be named "Login".
  if (redirected && SIGN_IN_WORDS.test(new URL(url).pathname.split("/").filter(Boolean).pop() ?? ""))
    return !!field || !/<(?:a|button|form)\b[^<]*(?:(?:log|sign)[-_ ]?(?:out|off)|退出|注销)/i.test(text);
  // A form that sets a password has two such fields, or marks its one.
  if (!field || second || field.includes("new-password")) return false;
  const headings = text.match(/<(?:title|h1|h2|form|button|input(?=[^<>]+submit))\b[^<]*/gi) ?? [];
  const offersSignOut = /(?:log|sign)[-_ ]?(?:out|off)|退出|注销/i.test(text);
  return (redirected && !offersSignOut) || headings.some((heading) => SIGN_IN_WORDS.test(heading));
}

/** Why the back end did not do what it was asked, as far as HTTP says. Undefined if it did. */
export function refusalOf(response: Response, text: string): string | undefined {
  const { ok, status, type } = response;
  if (asksToSignIn(response, text)) return `${SIGN_IN} (HTTP ${status}${/^\s*(<|$)/.test(text) ? "" : `: ${text}`})`;
  if (!status) return `The browser hides the answer, which is of the type "${type}". The user may need to sign in.`;
  if (!ok) return `HTTP ${status}: ${text}`;
}
