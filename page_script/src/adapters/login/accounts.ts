/**
 * Finds who is signed in. An adapter's rule says, or else one page of the app, which is always the same one.
 * Any other page can only agree with that, so a different layout is never taken for a different person.
 */

import { type Account, type EngineHost, type EngineSettings, NOBODY } from "../../engine.ts";
import { isSignInPlace } from "../../signin.ts";
import { Failure } from "../../wire/failures.ts";
import { digest } from "../../wire/tokens.ts";
import type { Fetched } from "../fetched.ts";
import { hasLapsed, isAnonymous, SIGN_OUT, signInNeeded } from "../lapse.ts";
import { type Caller, type Site, statusFailure } from "../site.ts";
import { SignIns } from "./cookies.ts";
import { Memory } from "./memory.ts";
import { isLoginName, type Shown, shownOn } from "./shown.ts";
import { Witness } from "./witness.ts";

/** An adapter's rule for who is signed in. */
export interface UserRule {
  /** It reads the markup on screen, which stays as it is when another tab signs in. */
  readsScreen: boolean;
  /** Asks afresh. `user` is null if nobody is signed in, and undefined if the rule does not match. */
  ask(call: Caller): Promise<{ user?: string | null; answer?: Fetched }>;
  /** The user whom the rule finds in any other answer. */
  read(answer: Fetched): string | undefined;
}

/** A reading of who is signed in. */
export interface Person extends Pick<Shown, "name" | "marks" | "unique"> {
  layout?: string;
  byRule?: boolean;
  /** The marks around the sign-out control of the page that the rule read. */
  menu?: string;
}

/** How many folders above the page on screen may be the app's start page. */
const MAX_FOLDERS = 3;
const MAX_NAME = 120;
const UNNAMED: Person = { name: "", marks: "", unique: false };

function ruled(user: string, answer?: Fetched): Person {
  const shown = answer?.page && shownOn(answer.page);
  // A rule may read an id, which tells the user nothing.
  const name = (/\d|\//.test(user) && shown?.name) || user.slice(0, MAX_NAME);
  const unique = isLoginName(user) || /\d|\//.test(user) || !!shown?.unique;
  return { name, marks: `rule ${user}`, unique, byRule: true, menu: shown?.marks, layout: shown?.layout };
}

const asksForLogin = (answer: Fetched) =>
  hasLapsed(answer) ||
  (answer.redirected && isSignInPlace(answer.url) && !!answer.page?.querySelector("[type=password]"));

const isLapse = (thrown: unknown) => thrown instanceof Failure && thrown.advice === signInNeeded().advice;

export class Accounts {
  readonly memory: Memory;
  readonly signIns: SignIns;
  readonly witness: Witness;
  readonly #site: Site;
  readonly rule?: UserRule;
  readonly #hasHome: boolean;

  constructor(site: Site, { home }: EngineSettings, host: EngineHost, rule?: UserRule) {
    this.#site = site;
    this.rule = rule;
    this.#hasHome = !!home?.startsWith(`${location.origin}/`);
    // Apps that share an origin are in folders of their own.
    this.memory = new Memory(
      this.#hasHome ? digest(site.home) : digest(/^\/[^/]*\//.exec(location.pathname)?.[0] ?? ""),
    );
    this.signIns = new SignIns(this.memory, host.cookies);
    this.witness = new Witness(site, this.memory);
  }

  /** The person whom an answer shows, read as `person` was. */
  in(answer: Fetched, person: Person): Person | undefined {
    if (!person.byRule) return answer.page && shownOn(answer.page);
    const user = answer.page && person.menu ? this.rule?.read(answer) : undefined;
    const found = user ? ruled(user, answer) : undefined;
    // A selector may match a page's content, as on the user's own profile, whoever looks at that.
    return found && (found.menu === person.menu ? found : UNNAMED);
  }

  /** The person on screen, if they are whom the app last named. It saves a request for each page that loads. */
  remembered(): Person | undefined {
    const shown = this.rule ? undefined : shownOn(document);
    return shown?.name && digest(shown.marks) === this.memory.read().marks ? shown : undefined;
  }

  /** Asks the app. Null if nobody is signed in. Rejects with a `Failure` if the app does not answer. */
  async ask(call: Caller, before?: Person): Promise<Person | null> {
    // Where no start page has ever said anything of the account, asking again would say no more.
    const isSilent = before?.marks === "" && !this.memory.read().url;
    let person: Person | null;
    try {
      person = await (this.rule ? this.#askRule(this.rule, call) : isSilent ? before : this.#askPages(call));
      if (person && !person.name) await this.witness.ask(call);
    } catch (thrown) {
      if (!isLapse(thrown)) throw thrown;
      person = null;
    }
    this.memory.note({ marks: person ? digest(person.marks) : "" });
    return person;
  }

  async #askRule(rule: UserRule, call: Caller): Promise<Person | null> {
    const { user, answer } = await rule.ask(call);
    if (user !== undefined && !rule.readsScreen) return user ? ruled(user, answer) : null;
    // A rule that no longer matches gives way to what the pages show, which has another key and so suspends shares.
    const person = await this.#askPages(call);
    return person?.marks || user ? person : null;
  }

  #candidates(): string[] {
    const folders = location.pathname.split("/").slice(0, -1);
    const paths = folders.slice(0, MAX_FOLDERS + 1).map((_, at) => `${folders.slice(0, at + 1).join("/")}/`);
    // With no account on screen and no way to sign in, other pages will have none either.
    const isWorthIt = shownOn(document) || isAnonymous(document) || document.querySelector("[type=password]");
    const near = paths.filter((path, at) => (!at || isWorthIt) && !SIGN_OUT.test(path));
    const { url } = this.memory.read();
    const first = [url, this.#hasHome && this.#site.home].flatMap((address) => address || []);
    return [...new Set([...first, ...near.map((path) => location.origin + path)])];
  }

  async #askPages(call: Caller): Promise<Person | null> {
    const known = this.memory.read().url;
    const onScreen = shownOn(document);
    let found: Person | null | undefined;
    let missing: Fetched | undefined;
    let isThere = false;
    for (const url of this.#candidates()) {
      const answer = await this.#site.send({ url }, call, { unchecked: true });
      const { page, status } = answer;
      // A page that asks for a password may have the menu of another of the app's logins.
      const shown = page && !asksForLogin(answer) && shownOn(page);
      const user = this.rule?.readsScreen && this.rule.read(answer);
      if (user) {
        this.memory.note({ url });
        return ruled(user, answer);
      }
      const isOurs = url === known || !shown || !shown.exit || !onScreen?.exit || shown.exit === onScreen.exit;
      if (shown && isOurs) {
        this.memory.note({ url });
        return shown;
      }
      if (status >= 500 || status === 429) throw statusFailure(answer);
      if (url === known && status >= 400) missing = answer;
      isThere ||= status < 400;
      if (shown || !(asksForLogin(answer) || (page && isAnonymous(page)))) continue;
      if (url === known) return null;
      // Some apps serve everyone the page for visitors, and a script then draws the account.
      if (!onScreen || answer.redirected || status === 401) found = null;
    }
    // Some proxies answer 404 while the app behind them restarts.
    if (missing && !isThere && found !== null) throw statusFailure(missing);
    // If a page named the account before, this is doubt, and its other key suspends shares.
    return found === null ? null : UNNAMED;
  }

  /** `url` is one that the app has just answered. `keeps` is the key of a person who has just changed their name. */
  async accountOf(person: Person | null, call: Caller, url?: string, keeps?: string): Promise<Account> {
    if (!person) return NOBODY;
    const again = () => {
      const address = url ?? this.memory.read().url ?? this.#site.home;
      return this.#site.send({ url: address }, call, { unchecked: true });
    };
    const signIn = person.unique ? "" : await this.signIns.current(!person.name, again);
    const hasId = /\d/.test(person.marks);
    const aside = person.name ? !hasId && this.signIns.typedBeside(person.name) : this.memory.read().witness?.turn;
    const key = digest(person.marks + signIn + (aside || ""));
    if (keeps) this.memory.note({ renamed: [key, keeps] });
    const { renamed } = this.memory.read();
    return { name: person.name, key: renamed?.[0] === key ? renamed[1] : key };
  }
}
