/** Tells the addresses that may change something when they are merely opened. */

import { attribute } from "../forms/controls.ts";
import { matches } from "../forms/text.ts";
import { baseOf, urlOf } from "./fetched.ts";
import { SIGN_OUT } from "./lapse.ts";
import { SECRET_NAME } from "./secrets.ts";

/** Verbs that seldom name a page. */
const STRONG =
  "delete|del|remove|destroy|erase|purge|retire|revoke|approve|reject|unsubscribe|toggle|deactivate|activate|disable|" +
  "enable|reopen|unlock|unstar|unwatch|unfollow|unpublish|impersonate|logout|truncate|shutdown|reboot|resend|mark";
/** Verbs that also name pages, and count only where they are aimed at a record. */
const WEAK =
  "close|cancel|archive|lock|star|watch|follow|like|vote|upvote|accept|decline|confirm|publish|subscribe|reset|restore|" +
  "revert|rollback|undo|send|run|start|stop|restart|retry|clear|drop|trash|ban|block|assign|claim|resolve|complete|" +
  "done|finish|pay|refund|merge|move|pin|join|leave|dismiss|sync|save|set|submit|kill|flush";
/** Verbs that count only as the command of a query. In a path they are as often a page's name. */
const COMMANDS =
  "take|steal|give|grab|release|hold|stall|escalate|acknowledge|ack|promote|demote|suspend|resume|pause|abort|" +
  "terminate|expire|renew|regenerate|rebuild|reindex|vacuum|empty|wipe|install|uninstall|upgrade|hide|mute|flag|" +
  "bookmark|favou?rite|grant|deny|withdraw|kick|spam|checkin|increment|decrement|" +
  "un(take|assign|claim|block|ban|pin|hide|mute|flag|archive|delete|like|link|set|approve|suspend)";
const COMMAND_VERB = RegExp(`^(${STRONG}|${WEAK}|${COMMANDS})$`);
const STRONG_VERB = RegExp(`^(${STRONG})$`);
const VERB = RegExp(`^(${STRONG}|${WEAK})$`);
const LABEL = RegExp(
  `^(${STRONG})( \\S+){0,2}$|^(dismiss|删除|移除|批准|通过|驳回|拒绝|禁用|启用|停用|撤销|作废)$`,
  "i",
);
/** The parameters by which apps choose what to do. */
const COMMAND = /^[@:_]?(action|act|a|do|op|operation|cmd|command|task|method|mode|func|event)\d?$/i;
const SEARCH = /^(q|s|kw)$|query|search|keyword|term|text|title|name|filter/i;
/** A parameter such as `del_flag` asks what was done. */
const FILTER = /flag|stat(us|e)|date|time|by$|_at$/i;
const ID = /^\d+$|^[\da-f-]{12,}$/i;
const FILE = /\.(?!(php|aspx?|ashx|jsp|do|action|cgi|pl|py|html?|json|cfm)$)\w+$/i;
const MAX_MARKED = 50_000;

/** With every layer of percent-encoding undone, since a proxy and an app may each undo one. */
export function unescaped(text: string): string {
  const bytes = (run: string) => Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
  let now = text;
  for (let layers = 0; layers < 5 && now.includes("%"); layers++)
    now = now.replace(/(%[\da-f]{2})+/gi, (run) => new TextDecoder().decode(bytes(run)));
  return now.normalize("NFKC");
}

const wordsOf = (text: string) =>
  text
    .replace(/\.\w+$/, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\d]+/gu) ?? [];

/** A verb alone, or with its object. A longer name is a title. */
function hasVerb(text: string, verb: RegExp): boolean {
  const words = wordsOf(text);
  // People sign off a timesheet too, so this is an action and no sign-out.
  if (/^sign ?off$/.test(words.join(" "))) return true;
  // "mark" alone is a name.
  if (words[0] === "mark") return /^(all|as|read|unread|done|paid|complete)/.test(words[1] ?? "");
  return words.length <= 3 && [words[0], words.at(-1)].some((word) => word !== "mark" && verb.test(word ?? ""));
}

const segmentsOf = (url: URL) =>
  unescaped(url.pathname)
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, "").trim())
    .filter(Boolean);

/** Some servers also part a query at semicolons. */
const pairsOf = (url: URL) => [...new URLSearchParams(url.search.replaceAll(";", "&"))];

/** Whether a parameter carries a credential. `sid=7` is a student. */
export const isCredential = (name: string, value: string): boolean =>
  SECRET_NAME.test(name)
    ? value.length >= 12 || (!!value && /token|[cx]srf|nonce|sectok|passw/i.test(name))
    : /^((rss|atom|feed)[-_]?)?key$/i.test(name) && /^[a-z\d]{32,}$/i.test(value);

/** A session's id is no sign of an action, and the cookie does its work. */
export const isSession = (name: string): boolean => /sess(ion)?[-_]?id$|^sid$/i.test(name);

export const hasToken = (url: URL): boolean =>
  pairsOf(url).some(([name, value]) => isCredential(name, value) && !isSession(name));

export function signsOut(url: URL): boolean {
  const says = (text: string) => wordsOf(text).length <= 3 && SIGN_OUT.test(wordsOf(text).join(" "));
  return (
    segmentsOf(url).some((segment) => says(segment) && !FILE.test(segment)) ||
    pairsOf(url).some(([name, value]) => says(name) || (!SEARCH.test(name) && says(unescaped(value))))
  );
}

/** Whether the words of an address say that it acts. */
export function soundsLikeAction(url: URL): boolean {
  const [segments, pairs] = [segmentsOf(url), pairsOf(url)];
  const hasId = pairs.some(([name]) => /(^|_)id$|[a-z]Id$/.test(name));
  const isAimed = (at: number) =>
    at === segments.length - 1
      ? hasId || ID.test(segments[at - 1] ?? "")
      : at === segments.length - 2 && ID.test(segments[at + 1] ?? "") && !/archive|run/.test(segments[at] ?? "");
  const isFile = FILE.test(segments.at(-1) ?? "");
  return (
    (!isFile &&
      segments.some((one, at) => at >= segments.length - 3 && hasVerb(one, isAimed(at) ? VERB : STRONG_VERB))) ||
    pairs.some(([name, value]) =>
      COMMAND.test(name) ? hasVerb(unescaped(value), COMMAND_VERB) : !FILTER.test(name) && hasVerb(name, STRONG_VERB),
    )
  );
}

export const isActionLabel = (label: string): boolean => LABEL.test(label) && !/^mark( (?!a[sl])|$)/i.test(label);

/** The addresses in a query, to which the app may redirect or route. */
export const addressesIn = (url: URL): URL[] =>
  pairsOf(url).flatMap(([name, given]) => {
    const value = unescaped(given);
    const isAddress = /^\S*\/\S*$/.test(value) && (name === "q" || !SEARCH.test(name));
    const inner = isAddress ? urlOf(value, url.origin) : undefined;
    return inner?.origin === url.origin ? inner : [];
  });

/** A link that a script sends by another method, or only after a question. */
export const isScripted = (link: Element): boolean =>
  matches(link, "[data-method]:not([data-method=get i]),[data-turbo-method],[hx-post],[hx-delete],[hx-put],[hx-patch]");

const keyOf = (url: URL) => unescaped(url.origin + url.pathname.replace(/\/+$/, "") + url.search).toLowerCase();

/** The addresses that pages have shown to be actions, by a link's label or its marks. */
export class MarkedLinks {
  readonly #kinds = new Map<string, "action" | "sign-out">();

  learn(page: ParentNode, url: string): void {
    const base = baseOf(page, url);
    const found = new Map<string, "action" | "sign-out">();
    const ordinary = new Set([keyOf(new URL(url))]);
    for (const link of page.querySelectorAll("a[href]")) {
      const target = urlOf(attribute(link, "href") as string, base);
      if (!target) continue;
      const label = link.textContent.trim() || (attribute(link, "title") ?? attribute(link, "aria-label") ?? "");
      // A record's title may begin with a verb, so only a label of one word counts.
      const isBare = !label.includes(" ") || /^(log|sign) ?(out|off)$|^mark (all )?(as )?\w+$/i.test(label);
      const asks = matches(link, "[data-confirm],[data-turbo-confirm],[onclick*=confirm],[data-method=post i]");
      // The address of a link that deletes by its method is that of the record's own page.
      if (isScripted(link) && !matches(link, "[data-method=post i]")) continue;
      if (isBare && SIGN_OUT.test(label)) found.set(keyOf(target), "sign-out");
      else if (asks || (isBare && isActionLabel(label))) found.set(keyOf(target), "action");
      else ordinary.add(keyOf(target));
    }
    if (this.#kinds.size > MAX_MARKED) this.#kinds.clear();
    for (const [key, kind] of found) if (!ordinary.has(key)) this.#kinds.set(key, kind);
  }

  kindOf(url: URL): "action" | "sign-out" | undefined {
    return this.#kinds.size ? this.#kinds.get(keyOf(url)) : undefined;
  }
}
