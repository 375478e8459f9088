/** Reads what a back end answered. */

export const SIGN_IN = "The app asks for a sign-in. Ask the user to sign in to the app again.";

const BYTE_ORDER_MARKS = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" };

/** The body as text, in the character set that its byte order mark, its header or its markup names. */
export async function textOf(response: Response): Promise<string> {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const start = String.fromCharCode(...bytes.subarray(0, 1024));
  const charset =
    Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => start.startsWith(mark))?.[0] ??
    /charset="?([\w-]+)/i.exec(response.headers.get("content-type") ?? "")?.[1] ??
    /<(?:meta[^>]+charset|\?xml[^>]+encoding)=["']?([\w-]+)/i.exec(start)?.[1];
  return new TextDecoder(charset).decode(bytes);
}

/** Whether the back end asked for a sign-in in place of an answer. `text` is the body. */
export const asksToSignIn = ({ status, redirected }: Response, text: string): boolean =>
  status === 401 || (redirected && /<input[^>]+type=["']?password/i.test(text));

/** Why the back end did not do what it was asked, as far as HTTP says. Undefined if it did. */
export function refusalOf(response: Response, text: string): string | undefined {
  if (asksToSignIn(response, text)) return `${SIGN_IN} (HTTP ${response.status})`;
  if (!response.ok) return `HTTP ${response.status}: ${text}`;
}
