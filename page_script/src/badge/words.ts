/** Text for people. Each phrase stands where it is used, in both languages. */

import type { Access } from "../api.ts";

/** Chinese if the page or the browser is. */
export const say = <Words>(english: Words, chinese: Words): Words =>
  [document.documentElement.lang, navigator.language].some((tag) => /^zh/i.test(tag)) ? chinese : english;

export const accessNames = (): Record<Access, string> => ({
  read: say("Read only", "只读"),
  ask: say("Ask before changes", "修改前询问"),
  full: say("Full access", "完全访问"),
});

/** The time left until `moment`, as 4:59. */
export const countdown = (moment: number): string =>
  new Date(Math.max(0, moment - Date.now())).toISOString().slice(15, 19);

/** Formats times for the reader. Making a formatter is slow, so keep it. */
export const clock = (options: Intl.DateTimeFormatOptions): ((time: number) => string) =>
  new Intl.DateTimeFormat(say(undefined, "zh"), options).format;

export const dateAndTime = () => clock({ dateStyle: "medium", timeStyle: "short" });

/** A tool's name, such as `create_customer`, as the title that it lacks. */
export const asTitle = (name: string): string =>
  name
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/(?<=[^_-])[_-]+(?=[^_-])/g, " ")
    .replace(/^[a-z]/, (letter) => letter.toUpperCase());
