/** Reads a whole page, or the part of it that was asked for. */

import { attribute, type Form } from "../forms/controls.ts";
import type { Field } from "../forms/fields.ts";
import { invalid } from "../forms/fill.ts";
import { actionOf } from "../forms/request.ts";
import { lineOf } from "../forms/text.ts";
import type { Access } from "./access.ts";
import type { Fetched } from "./fetched.ts";
import { isConcealed, isPost } from "./form.ts";
import { allFieldsOf, buttonLabel, buttonsOf, choiceNamer, choicesIn, controlOf, formsOf, plain } from "./labels.ts";
import { navigationIn } from "./navigation.ts";
import { type Line, Reading, type ReadingOptions } from "./reading.ts";
import { bestOf, fieldsNamed, listed, quoted } from "./values.ts";

const HEADINGS = "h1,h2,h3,h4,h5,h6,caption,legend";
const MAX_NAMED = 8;

/** A selector that tests a value could spell out a hidden one, a character at a time. */
const PLAIN_SELECTOR = /^[\w\s#.,>+~*-]+$|^[\w\s#.>-]+:nth-(child|of-type)\(\d+\)[\w\s#.>-]*$/;

function selected(page: ParentNode, selector: string): Element[] {
  try {
    const found = PLAIN_SELECTOR.test(selector) ? [...page.querySelectorAll(selector)] : [];
    return found.filter((one) => !one.closest("head,script,style,template") && !one.parentElement?.closest(selector));
  } catch {
    return [];
  }
}

/** The lines from a heading to the next of its rank. */
function section(lines: Line[], title: string): Line[] {
  const rank = ({ text }: Line) => /^#+(?= )/.exec(text)?.[0].length ?? 7;
  const words = ({ text }: Line) => plain(text.replace(/^#+ |\]\([^)]*\)|\[/g, ""));
  const [first] = bestOf(
    lines.filter((line) => rank(line) < 7),
    (line) => words(line) === plain(title),
    (line) => words(line).includes(plain(title)),
  );
  const rest = first ? lines.slice(lines.indexOf(first)) : [];
  const end = rest.findIndex((line, at) => at && rank(line) <= rank(first as Line));
  return end < 0 ? rest : rest.slice(0, end);
}

const fieldsIn = (forms: Iterable<Form>, name: string) =>
  [...forms].flatMap((form) => fieldsNamed(allFieldsOf(form), name));

function choicesAmong(fields: Field[]): Line[] {
  const choices = fields.map(({ groups }) => choicesIn(groups[0])).find(Boolean) ?? [];
  return choices.map(choiceNamer(choices)).map((text) => ({ text }));
}

/** A line on what a reading lacks, and can be asked for. */
function leftOut(reading: Reading, url: string, access: Access): Line[] {
  const isUsable = (form: Form) => /page|action/.test(access.kindOf(actionOf(form, undefined, url), true));
  const forms = reading.unread.filter(
    ([form]) => isPost(form) && isConcealed(form) && buttonsOf(form)[0] && isUsable(form),
  );
  const names = forms.map(([form, name]) => `${name} [${buttonLabel(buttonsOf(form).at(-1) as HTMLInputElement)}]`);
  const parts = [...(reading.hasOmitted ? ["navigation"] : []), ...names.slice(0, MAX_NAMED)];
  return parts.length ? [{ text: `Other parts: ${parts.join(", ")}${names[MAX_NAMED] ? ", all" : ""}` }] : [];
}

/** Throws a `Failure` if the page has no such part. A search of its lines also covers the navigation. */
export function linesOfPage(
  { page: given, url, text }: Fetched,
  access: Access,
  part?: string,
  isSearched = false,
): Line[] {
  const page = given as ParentNode;
  const common: ReadingOptions = { kindOf: (link) => access.kindOf(link), isLive: !text, standsAlone: isSearched };
  const read = (parts: Node[], options?: ReadingOptions) =>
    parts.reduce((reading, one) => reading.add(one), new Reading(page, url, { ...common, ...options }));
  const omits = navigationIn(page, url, text && url !== location.href ? document : undefined);
  if (isSearched && !part) return read([page]).lines;
  if (part === "all") return read([page], { whole: true }).lines;
  if (part === "navigation") {
    const found: Element[] = [];
    read([page], { omits: (element) => omits(element) && found.push(element) > 0 });
    return read(found, { whole: true }).lines;
  }
  const reading = read([page], { omits });
  // A page may be nothing but a menu.
  if (!part) return reading.lines.length ? [...reading.lines, ...leftOut(reading, url, access)] : read([page]).lines;
  const forms = formsOf(page);
  const named = [...forms].flatMap(([form, name]) => (name === part || attribute(form, "id") === part ? form : []));
  const titled = () => [...page.querySelectorAll("caption,legend")].filter((one) => plain(lineOf(one)) === plain(part));
  const ways = [
    () =>
      read(
        named.map((form) => (form.childNodes.length ? form : (form.parentNode as Node))),
        // The form of a closed dialog is wanted all the same.
        { whole: named.some((form) => allFieldsOf(form).map(controlOf).every(isConcealed)) },
      ).lines,
    () => choicesAmong(fieldsIn(forms.keys(), part)),
    () => read(titled().map((one) => one.parentNode as Node)).lines,
    () => read(selected(page, part)).lines,
    () => section(reading.lines, part),
    () => read(fieldsIn(forms.keys(), part).map(controlOf)).lines,
  ];
  for (const way of ways) {
    const lines = way();
    if (lines.length) return lines;
  }
  const headings = [...page.querySelectorAll(HEADINGS)].slice(0, 100).map(lineOf).filter(Boolean).map(quoted);
  throw invalid(
    `The page has no part ${quoted(part)}.`,
    `It has ${listed(["navigation", "all", ...headings, ...forms.values()])}.`,
  );
}

/** The lines that hold `text`, each below the heading row of its table. */
export function linesWith(lines: Line[], text: string): Line[] {
  const wanted = plain(text);
  const found = lines.filter((line) => plain(`${line.text}.`).includes(wanted));
  const withHeaders = found.flatMap((line, at) =>
    line.header && ![found[at - 1]?.header, found[at - 1]?.text].includes(line.header)
      ? [{ text: line.header }, line]
      : line,
  );
  return [{ text: `${found.length} of ${lines.length} lines have ${quoted(text)}.` }, ...withHeaders];
}
