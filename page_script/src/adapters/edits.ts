/** What became of the fields that a call changed. An app may keep some of them, and say so only in plain words. */

import type { Verdict } from "../forms/answer.ts";
import { controlsOf } from "../forms/controls.ts";
import { messagesOf } from "../forms/messages.ts";
import { lineOf, linesOf, mainOf } from "../forms/text.ts";
import { proseOf, soundsBad, speaksOfDone, word } from "../forms/words.ts";
import type { Fetched } from "./fetched.ts";
import type { Edit, Filled } from "./form.ts";
import { allFieldsOf, formsOf } from "./labels.ts";
import { shownValue } from "./values.ts";

/** Words that turn a value down, and that a page seldom has for another reason. */
const REFUSAL = word(
  "^error(?=:)|^invalid|(is|are) (invalid|not valid|(already )?taken)|already exists|in use[.!]?$",
  "已存在",
);
const MAX_LINE = 200;
const MAX_LINES = 200;
/** A message is among the first of a page's new lines. */
const FIRST_LINES = 5;

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** The answer's new lines, without a table's rows and what was sent, however the app has drawn that. */
function remarksIn({ page }: Fetched, { sent, form }: Filled): string[] {
  const texts = controlsOf(form).flatMap(({ type, value }) => (/^text/.test(type) ? value : []));
  const [standing, written] = [new Set(sent.standing), new Set([...sent.values, ...texts].flatMap(wordsOf))];
  return (page ? linesOf(mainOf(page)) : [])
    .filter((line) => !standing.has(line) && !line.includes(" | ") && !wordsOf(line).every((one) => written.has(one)))
    .slice(0, MAX_LINES);
}

/** The answer's unmarked words of refusal, unless it also speaks of something done. */
export function complaintsIn(answer: Fetched, filled: Filled): string[] {
  const remarks = remarksIn(answer, filled);
  const prose = (line: string) => proseOf(line, filled.sent.values).trim();
  if (remarks.map(prose).some(speaksOfDone)) return [];
  const found = remarks.slice(0, FIRST_LINES).filter((line) => line.length < MAX_LINE && REFUSAL.test(prose(line)));
  // A record's title may sound like one.
  const links = found.length ? [...(answer.page?.querySelectorAll("a[href]") ?? [])].map(lineOf) : [];
  return found.filter((line) => !links.some((title) => line.includes(title) && REFUSAL.test(title)));
}

/** Whether an answer's news begins with an error that no markup shows. */
export const opensWithError = (answer: Fetched, filled: Filled): boolean =>
  remarksIn(answer, filled)
    .slice(0, FIRST_LINES)
    .some((line) => /^error:/i.test(line));

/** The edits that a later load of the form's page has, and those for which it has the old value. */
function editsIn({ page, url }: Fetched, { source, form, edits }: Filled): { kept: Edit[]; undone: Edit[] } {
  const [now, then] = [new URL(url), new URL(source.url)];
  const isSame =
    now.pathname === then.pathname && [...then.searchParams].every(([key, value]) => now.searchParams.has(key, value));
  const name = formsOf(source.page as ParentNode).get(form);
  const copy = isSame && page && [...formsOf(page)].find(([, other]) => other === name)?.[0];
  const values = new Map((copy ? allFieldsOf(copy) : []).map((field) => [field.key, shownValue(field)]));
  return {
    kept: edits.filter(({ key, after }) => values.get(key) === after),
    undone: edits.filter(({ key, before }) => values.get(key) === before),
  };
}

/** The verdict on a form that led back to itself with only some of its new values. */
export function partlySaved(answer: Fetched, filled: Filled): Verdict | undefined {
  if (!answer.redirected || filled.edits.length < 2) return;
  const { kept, undone } = editsIn(answer, filled);
  if (!kept.length || !undone.length) return;
  const remarks = remarksIn(answer, filled);
  // A form for a comment or a new record is blank again after a success, and a choice may be only for one time.
  const isUsual = undone.some(({ before }) => !before) || !undone.some(({ isRewritten }) => isRewritten);
  if (isUsual && !remarks.some((line) => soundsBad(proseOf(line, filled.sent.values)))) return;
  const labels = (some: Edit[]) => some.map(({ label }) => label).join(", ");
  const note = `(The form now has the new ${labels(kept)}, but still the old ${labels(undone)}.)`;
  return { outcome: "unknown", text: [...remarks.slice(0, 10), note].join("\n") };
}

/** What `fresh`, a new load of the form's page, shows of an answer that gave no clear sign. */
export function verdictBy(fresh: Fetched, answer: Fetched, filled: Filled): Verdict | undefined {
  const { kept, undone } = editsIn(fresh, filled);
  const complaints = complaintsIn(answer, filled);
  const { doubtful, errors } = messagesOf(answer.page as ParentNode);
  // An app may also keep the values that it refused, for the user's next try.
  const mayObject =
    [...doubtful, ...errors].some((text) => !filled.sent.standing.includes(text)) ||
    remarksIn(answer, filled).some((line) => soundsBad(proseOf(line, filled.sent.values)));
  if (kept.length === filled.edits.length && !mayObject)
    return { outcome: "accepted", text: "The form's page now has the new values." };
  if (complaints.length && undone.filter(({ before }) => before).length === filled.edits.length)
    return { outcome: "refused", text: complaints.join("\n") };
}
