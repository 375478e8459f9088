/** Someone else's text, with the characters that could deceive its reader spelled out. */

/** Where writing needs a character that draws nothing. */
const NEEDED = [
  // Emoji: a style, a keycap, a family, and the three flags that are written with tags.
  /\p{ExtPict}[\ufe0e\ufe0f]?\p{EMod}?(?:\u200d\p{ExtPict}\ufe0f?\p{EMod}?){0,4}|[\d#*]\ufe0f\u20e3/u,
  // Persian and the scripts of India join and part letters.
  /(?<=[\u0620-\u06d5\u0900-\u0dff])[\u200c\u200d](?=[\u0620-\u06d5\u0900-\u0dff])/u,
  // The wide space of Chinese and Japanese, and the fixed spaces of French and of numbers.
  /(?<=[\u3001-\u9fff\uff01-\uff5e])\u3000|(?<=[\d«])[\u00a0\u202f](?=\S)|(?<=\p{L})[\u00a0\u202f](?=[:;!?»])/u,
];
const FLAGS =
  /\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}/u;

const DECEPTIVE = [
  // What draws nothing, passes for a space, or reorders its neighbours.
  /(?! )[\p{C}\p{Z}\p{DI}\u2800]/u,
  // Accents piled over other lines.
  /(?<=[\p{Mn}\p{Me}]{4})\p{M}/u,
  // A Cyrillic or Greek letter that passes for a Latin one, inside a Latin word.
  /[аеорсухіјѕАВЕКМНОРСТХІοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ](?:(?=[a-zA-Z])|(?<=[a-zA-Z].))/u,
];

/** In a value, line breaks and tabs show as themselves, unless they could push the rest out of sight. */
const LAYOUT = /\n(?<!\n\s{0,20}\n\s{0,20}\n|\s{21}\n|^\n)(?!$)|\r(?=\n)|(?<!\t{8}|^)\t(?!$)/u;
/** Spaces that a reader could not count, or see at all. */
const BLANKS = /^ | $/u;

const either = (patterns: RegExp[]) => patterns.map(({ source }) => source).join("|");
const finder = (kept: RegExp[], spelled: RegExp[]) => RegExp(`${either([FLAGS, ...kept])}|(${either(spelled)})`, "gu");

const IN_NAME = finder(NEEDED, DECEPTIVE);
const IN_VALUE = finder([...NEEDED, LAYOUT], [...DECEPTIVE, BLANKS]);

const spell = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** For a name, on one line. */
export const visible = (text: string): string =>
  text.replace(IN_NAME, (found, deceptive) => (deceptive ? spell(found) : found));

/** For a value. Every second piece is spelled out, so that it can be told from text that only looks so. */
export function visiblePieces(text: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (const { 1: deceptive, index } of text.matchAll(IN_VALUE)) {
    if (!deceptive) continue;
    if (index === start && pieces.length) pieces[pieces.length - 1] += spell(deceptive);
    else pieces.push(text.slice(start, index), spell(deceptive));
    start = index + deceptive.length;
  }
  return [...pieces, text.slice(start)];
}
