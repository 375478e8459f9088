/** Binds an approval to the form that it showed, though parts of a form are new with each load. */

import type { Preview } from "../backend.ts";
import { type Control, controlsOf, type Form } from "../forms/controls.ts";
import { isToken } from "../forms/fields.ts";
import { digest } from "../wire/tokens.ts";
import { subjectOf } from "./labels.ts";
import { SECRET_NAME } from "./secrets.ts";

/** A hidden field that names a record, whatever the page is. */
const RECORD = /^([^=]*[^a-z=])?(id|pk|ID)=.{1,16}$|^[^=]*[a-z]Id=.{1,16}$/;
/** The name of a value that a server derives from the time, or draws by lot. */
const RENEWED = /hash|hmac|digest|checksum|captcha|(^|[^a-z])(rand(om)?|rnd)([^a-z]|$)/i;
/** A shorter value that differs between two loads is taken for another record's. */
const MIN_RANDOM = 8;
const DAY = 86_400_000;

export const recordOf = (form: Form): string[] => subjectOf(form).filter((pair) => RECORD.test(pair));

/** Whether a value may be the moment at which its page was made. */
function mayBeNow(value: string): boolean {
  const isNear = (time: number) => Math.abs(time - Date.now()) < DAY;
  return (value.length < 40 && /\d:\d\d|^20\d{12}$/.test(value)) || isNear(+value) || isNear(+value * 1000);
}

/** An address without what is new with each load. */
function lasting({ origin, pathname, searchParams }: URL): unknown {
  const query = [...searchParams].filter(([name, value]) => !SECRET_NAME.test(name) && !mayBeNow(value));
  return [origin, pathname.replace(/;[^/]*/g, ""), query];
}

/** Of what an approval shows, where the form goes, and its record. */
export function sealOf(shown: Omit<Preview, "seal">, method: string, action: URL, form: Form): string {
  const changes = shown.changes.map((change) => (mayBeNow(change.before) ? { ...change, before: "" } : change));
  const url = lasting(new URL(shown.url));
  return digest(JSON.stringify([{ ...shown, url, changes }, method, lasting(action), recordOf(form)]));
}

/**
 * What a form sends that nobody can fill in, and that may say what it is about. An adapter's steps name their record,
 * but any page may be given to page tools, such as one that shows the next thing in a queue.
 */
export class Subject {
  readonly #pairs: [name: string, value: string][];

  constructor(form: Form, button?: Control) {
    const fixed = controlsOf(form).filter((one) => (one.type === "hidden" || one.readOnly) && !isToken(one));
    this.#pairs = [...fixed, ...(button ? [button] : [])].flatMap(({ name, value }) =>
      name && !SECRET_NAME.test(name) && !RENEWED.test(name) && !mayBeNow(value) ? [[name, value]] : [],
    );
  }

  /** A digest for each value, to follow the form's seal. */
  get marks(): string[] {
    return this.#pairs.map((pair) => digest(JSON.stringify(pair)).slice(0, 12));
  }

  /** Whether it has these marks, apart from long values that differ even from those of the load `before` it. */
  has(marks: string[], before: Subject = this): boolean {
    const isRandom = (at: number) => {
      const [now, then] = [this, before].map((one) => one.#pairs[at]?.[1] ?? "") as [string, string];
      return now !== then && now.length >= MIN_RANDOM;
    };
    return marks.length === this.#pairs.length && this.marks.every((mark, at) => mark === marks[at] || isRandom(at));
  }
}
