/** Finds the messages in a page: errors and confirmations, by the marks that pages commonly give them. */

import { attribute } from "./controls.ts";
import { labelOf } from "./fields.ts";
import { isHidden, lineOf, matches } from "./text.ts";
import { soundsGood, word } from "./words.ts";

const VISIBLE_CONTROLS = "input:not([type=hidden]),select,textarea";

const BAD = word("errors?|error(list|note|message|msg|text)|danger|invalid|negative|fail(ed|ure)?");
const GOOD = word("success|positive|ok");
/** Marks that apps use for good news and for bad. */
const EITHER = word("alert(?![ -]+info)|warning|notice|flash(es)?|toast|msg");
const BRIEF = /^\S+( \S+){1,2}$/;
const NOTICE = word("alerts?|flash(es)?|messages?|messagelist|msg|notice|notification|toast|banner|callout|status");

/** An element's classes, id and role, with the words of camelCase apart. */
const marksOf = (element: Element | null) =>
  ["class", "id", "role"]
    .map((name) => element && attribute(element, name))
    .join(" ")
    .replace(/([a-z])([A-Z])/g, "$1 $2");

interface Messages {
  good: string[];
  /** Alerts that are marked neither way, and do not sound good. */
  doubtful: string[];
  /** Errors that are drawn as a message to the user, and so count on any page. */
  alerts: string[];
  /** Those, and whatever else is marked as an error. On another page than the form's, that may be just data. */
  errors: string[];
}

/** The label of the one control that an error stands beside. */
function fieldBeside(error: Element): string | undefined {
  let around = error.parentElement;
  for (let steps = 0; around && steps < 3; steps++, around = around.parentElement) {
    if (matches(around, "form,body")) return;
    const [control, other] = around.querySelectorAll<HTMLInputElement>(VISIBLE_CONTROLS);
    if (control) return other ? undefined : (labelOf(control) ?? control.name);
  }
}

function isMessage(element: Element): boolean {
  // Bootstrap's feedback is always in the markup, and shows only after an invalid control.
  const dormant = element.ownerDocument.defaultView ? "" : ",.invalid-feedback:not(.is-invalid ~ *,.d-block)";
  // A row that holds a field and its error is marked too.
  return !matches(element, `body,html,table,tr,td${dormant}`) && !element.querySelector(VISIBLE_CONTROLS);
}

export function messagesOf(page: ParentNode): Messages {
  const found: Messages = { good: [], doubtful: [], alerts: [], errors: [] };
  const count = () => found.good.length + found.doubtful.length + found.errors.length;
  const search = (parent: ParentNode) => {
    // A form's `children` may be a field of that name.
    for (const element of parent.childNodes as NodeListOf<Element & ChildNode>) {
      if (element.nodeType !== 1 || matches(element, "head,script,style,a,button,nav,pre,code")) continue;
      if (isHidden(element)) continue;
      if (matches(element, "[aria-invalid=true],.is-invalid"))
        found.errors.push(`${attribute(element, "name") ?? "A field"} is marked as invalid.`);
      const marks = marksOf(element);
      const [isBad, isGood] = [BAD.test(marks), GOOD.test(marks)];
      const before = count();
      if (!isBad && !isGood) search(element);
      if (!(isBad || isGood || (EITHER.test(marks) && count() === before))) continue;
      const text = isMessage(element) ? lineOf(element) : "";
      const isNotice = NOTICE.test(
        `${marks} ${marksOf(element.parentElement)} ${marksOf(element.closest("[role=status]"))}`,
      );
      if (!/\p{L}/u.test(text)) {
        if (isBad || isGood) search(element);
      } else if (isBad && isNotice && soundsGood(text) && (isGood || BRIEF.test(text))) {
        // Some apps draw all their messages with the code for errors, and some draw a deletion in red.
        found[isGood ? "good" : "doubtful"].push(text);
      } else if (isBad) {
        const field = fieldBeside(element);
        const isLabel = field && text.replace(/[\s*:：]{1,5}$/, "") === field;
        const said = isLabel ? `${field} is marked as invalid.` : field ? `${field}: ${text}` : text;
        found.errors.push(said);
        if (isNotice || (matches(element, ".error,.errors") && !element.closest("td,li"))) found.alerts.push(said);
      } else if (isNotice || (isGood && !element.closest("td,li"))) {
        found[isGood || soundsGood(text) ? "good" : "doubtful"].push(text);
      }
    }
  };
  search(page);
  return found;
}
