/** Gets the page that a call of a page tool means: from the app, from the screen, or from an earlier answer. */

import type { EngineSettings } from "../engine.ts";
import { copyIn } from "../forms/answer.ts";
import { controlsOf, type Form } from "../forms/controls.ts";
import { invalid } from "../forms/fill.ts";
import { Failure } from "../wire/failures.ts";
import { randomId } from "../wire/tokens.ts";
import { Access, refusal } from "./access.ts";
import { type Fetched, parsePage } from "./fetched.ts";
import { type Filled, type Filling, fillForm, findForm, hasNoTarget, Misfit } from "./form.ts";
import { buttonLabel, buttonsOf } from "./labels.ts";
import { livePage } from "./live.ts";
import { linesOfPage } from "./parts.ts";
import { adoptPickers } from "./pickers.ts";
import { shownAddress } from "./reading.ts";
import { recordOf } from "./seals.ts";
import { type Caller, type SendOptions, type Site, type SiteRequest, statusFailure } from "./site.ts";

const HELD = /^#answer-/;
const MAX_HELD = 4;
const LIFETIME = 10 * 60_000;

export const isOnScreen = (url: URL): boolean => shownAddress(url) === shownAddress(new URL(location.href));

export const onlyByScript = (): Failure =>
  invalid("Only the page's own script knows where that form goes.", "It needs an adapter, or the user.");

/** Undefined if `work` fails with a `Failure` that passes the test. */
function unless<Value>(work: () => Value, isPassed: (failure: Failure) => boolean): Value | undefined {
  try {
    return work();
  } catch (thrown) {
    if (!(thrown instanceof Failure && isPassed(thrown))) throw thrown;
  }
}

/** The same form in another copy of its page. */
function counterpart(form: Form, page: ParentNode): Form | undefined {
  const names = controlsOf(form).flatMap(({ name, type }) => (name && type !== "hidden" ? name : []));
  const labels = (one: Form) => `${buttonsOf(one).map(buttonLabel)}`;
  return names.length
    ? copyIn(page, names)
    : [...page.querySelectorAll("form")].find((one) => labels(one) === labels(form));
}

export class Pages {
  readonly site: Site;
  readonly access: Access;
  /** Answers to forms, which cannot be fetched again, by the fragment that names each. */
  readonly #held = new Map<string, Fetched>();
  /** The address of the screen, if the agent last read that page there. */
  #seenLive?: string;

  constructor(site: Site, settings: EngineSettings) {
    this.site = site;
    this.access = new Access(site, settings);
  }

  readonly reading: SendOptions = {
    checkRedirect: (url) => {
      const kind = this.access.kindOf(url, true);
      if (kind !== "page") throw refusal(kind);
    },
  };

  /** The screen's address when none is given. */
  resolve(address?: string): URL {
    this.access.marked.learn(document, location.href);
    const url = this.site.resolve(address || location.href, location.href);
    if (this.access.isExcluded(url)) throw refusal("excluded");
    return url;
  }

  /** Readies a page for reading and filling. */
  adopt(fetched: Fetched): Fetched {
    if (!fetched.page) return fetched;
    this.access.marked.learn(fetched.page, fetched.url);
    adoptPickers(fetched.page);
    return fetched;
  }

  live(): Fetched {
    const live = livePage((url) => !this.access.isExcluded(url));
    this.site.secrets.learn(live.page as ParentNode);
    return this.adopt(live);
  }

  /** Keeps an answer, and returns the address by which it can be had. */
  hold(answer: Fetched): string {
    const name = `#answer-${randomId().replace(/[\W_]/g, "").slice(0, 8)}`;
    this.#held.set(name, { ...answer, page: undefined });
    if (this.#held.size > MAX_HELD) this.#held.delete(this.#held.keys().next().value as string);
    setTimeout(() => this.#held.delete(name), LIFETIME);
    return shownAddress(new URL(answer.url)) + name;
  }

  /** A step is sent once. */
  release({ bytes }: Fetched): void {
    for (const [name, held] of this.#held) if (held.bytes === bytes) this.#held.delete(name);
  }

  isHeld(url: URL): boolean {
    return HELD.test(url.hash);
  }

  #reopened(held?: Fetched): Fetched | undefined {
    return held && this.adopt({ ...held, page: parsePage(held.text) });
  }

  async #fetch(url: URL, call: Caller): Promise<Fetched> {
    if (this.isHeld(url)) {
      const held = this.#reopened(this.#held.get(url.hash));
      if (held) return held;
      throw invalid("That answer is no longer kept.", "Check what the app shows now, and begin again if need be.");
    }
    this.access.checkRead(url);
    return this.get({ url }, call);
  }

  /** Sends a request that only reads. Rejects with a `Failure`, also for an error status. */
  async get(request: SiteRequest, call: Caller): Promise<Fetched> {
    const answer = this.adopt(await this.site.send(request, call, this.reading));
    if (answer.status >= 400) throw this.failureOf(answer);
    return answer;
  }

  /** A page that says "not found" may link to where the thing is made. */
  failureOf(answer: Fetched): Failure {
    const hasLinks = answer.status === 404 && answer.page;
    return statusFailure(answer, hasLinks ? linesOfPage(answer, this.access).map(({ text }) => text) : undefined);
  }

  /** The page to read. */
  async open(address: string | undefined, call: Caller): Promise<Fetched> {
    const url = this.resolve(address);
    if (isOnScreen(url)) this.#seenLive = address ? undefined : location.href;
    if (!address) for (const hear of this.site.onScreen) hear(call.signal);
    return address ? this.#fetch(url, call) : this.live();
  }

  /**
   * Fills a form of a fresh copy of the page, so that its hidden fields are new and the user's drafts stay theirs. A
   * form that no fresh copy has is taken from the screen, or from the answer that brought it.
   */
  async fill(address: string | undefined, call: Caller, filling: (page: Fetched) => Filling): Promise<Filled> {
    const url = this.resolve(address);
    const filled = (source: Fetched) => fillForm(source, { ...filling(source), mayMeanLabels: true });
    if (this.isHeld(url)) return filled(await this.#fetch(url, call));
    const isShown = isOnScreen(url);
    const held = [...this.#held.values()].findLast((one) => shownAddress(new URL(one.url)) === shownAddress(url));
    const spares = [this.#reopened(held), isShown && this.live()].flatMap((source) => {
      const form =
        source &&
        unless(
          () => findForm(source.page as ParentNode, filling(source), true),
          () => true,
        );
      return source && form ? { source, form } : [];
    });
    const fresh = await this.#fetch(url, call).catch((thrown) => {
      if (!spares.length || !/^(app_error|denied)$/.test(thrown.code)) throw thrown;
    });
    const meansScreen = !address || this.#seenLive === location.href;
    const spare = spares.find(({ source, form }) => {
      const copy = fresh?.page && counterpart(form, fresh.page);
      const record = (one: Form) => `${recordOf(one)}`;
      const showsRecord = () =>
        [...(fresh?.page?.querySelectorAll("form") ?? [])].some((one) => record(one) === record(form));
      return !copy || (meansScreen && !source.text && !showsRecord());
    });
    if (!spare) return filled(fresh as Fetched);
    const isMeant = meansScreen && !spare.source.text;
    const found =
      fresh &&
      !isMeant &&
      unless(
        () => filled(fresh),
        (failure) => failure instanceof Misfit,
      );
    if (found) return found;
    if (!spare.source.text && hasNoTarget(spare.form)) throw onlyByScript();
    return filled(spare.source);
  }
}
