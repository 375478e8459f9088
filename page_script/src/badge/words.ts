/** Text for people. Each phrase stands where it is used, in both languages. */

/** Chinese if the page or the browser is. */
export const say = <Words>(english: Words, chinese: Words): Words =>
  [document.documentElement.lang, navigator.language].some((tag) => /^zh/i.test(tag)) ? chinese : english;

/** What draws nothing, passes for a space, reorders its neighbours, or piles accents over them. */
const UNSEEN = /(?! )[\p{C}\p{Z}\p{DI}\u2800]|(?<=\p{M}{3})\p{M}/gu;

/** Someone else's text, with each character that could hide something spelled out. */
export const visible = (text: string): string =>
  text.replace(UNSEEN, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`);

/** The time left until `moment`, as 4:59. */
export const countdown = (moment: number): string =>
  new Date(Math.max(0, moment - Date.now())).toISOString().slice(15, 19);

/** Formats times for the reader. Making a formatter is slow, so keep it. */
export const clock = (options: Intl.DateTimeFormatOptions): ((time: number) => string) =>
  new Intl.DateTimeFormat(say(undefined, "zh"), options).format;
