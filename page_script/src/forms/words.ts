/** How an app's words sound. Alone they make no refusal: they decide between a success and "cannot tell". */

/** `whole` must stand as words. `anywhere` is for scripts that have no spaces. */
export const word = (whole: string, anywhere = ""): RegExp =>
  RegExp(`(^|[^a-z])(${whole})([^a-z]|$)${anywhere && `|${anywhere}`}`, "i");

// English, German, French and Spanish, then Chinese.
const BAD = word(
  "errors?|invalid|already|required|failed|must|cannot|unable|taken|sorry|denied|in use|not|[a-z]{2,6}n['’]t|" +
    "fehler|fehlgeschlagen|bereits|nicht|erreur|déjà|pas",
  "失[败敗]|[错錯][误誤]|已存在|重复|不[能足]|无法",
);
/** Each language that has words of success needs these too. */
const NEGATION = word(
  "no(?!\\.)|(?<!\\d)0 (row|record|item)s?|nothing|never|nichts|kein(e[nr]?)?|aucune?|sans|sin",
  "[不未没沒无無]",
);
/** "The page will be created" is about what is still to be confirmed. */
const PENDING = word("warning|are you sure|(will|would|to) be (saved|added|created|updated|changed|deleted|removed)");
const GOOD = word(
  "saved|added|inserted|rows?(\\(s\\))? affected|" +
    "created|updated|changed|deleted|removed|moved to|sent|submitted|received|done|ok|thanks?|success(ful(ly)?)?|" +
    "erfolgreich|gespeichert|danke|succès|merci|éxito|gracias",
  "成功|已(保存|添加|提交|删除|更新)",
);

const DONE = word(
  "but|however|saved|added|inserted|created|updated|changed|sent|submitted",
  "但|成功|已(保存|添加|提交|更新)",
);

/** Whether a complaint may be about only a part of the work. */
export const speaksOfDone = (text: string): boolean => DONE.test(text);

export const soundsBad = (text: string): boolean => BAD.test(text);

export const soundsGood = (text: string): boolean =>
  GOOD.test(text) && ![BAD, NEGATION, PENDING].some((words) => words.test(text));

export const hasSentence = (text: string): boolean => /\p{L}[.!](\s|$)|[。！]/u.test(text);

/** The app's own words in `text`, without the values that it quotes. */
export const proseOf = (text: string, values: string[]): string =>
  values.reduce((rest, value) => (value.length > 2 ? rest.replaceAll(value, " ") : rest), text);
