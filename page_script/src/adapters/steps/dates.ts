/** Writes a date in an app's own format. */

const ISO = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?)?$/i;
const TOKEN = /\[([^[\]]*)\]|YYYY|YY|M{1,4}|DD?|HH?|hh?|mm|ss|SSS|[AZXx]/g;
const MONTHS = "January February March April May June July August September October November December".split(" ");
const MINUTE = 60_000;

const padded = (number: number, length = 2) => `${number}`.padStart(length, "0");

/** Milliseconds since 1970. With no zone the text is the browser's time. Undefined if there is no such time. */
export function instantOf(text: string): number | undefined {
  const [, year, month, day, hour = "00", minute = "00", second = "00", fraction = ".", zone] = ISO.exec(text) ?? [];
  const clock = `${year}-${month}-${day}T${hour}:${minute}:${second}${fraction.padEnd(4, "0").slice(0, 4)}`;
  const instant = Date.parse(clock + (zone ?? "").toUpperCase().replace(/(\d\d)(\d\d)$/, "$1:$2"));
  if (Number.isNaN(instant)) return;
  // Browsers move 30 February, and an hour that summer time skips, on to a time that exists.
  const back = zone ? formatDate(Date.parse(`${clock}Z`), "DD HH", true) : formatDate(instant, "DD HH");
  return back.startsWith(text.length > 10 ? `${day} ${hour}` : `${day}`) ? instant : undefined;
}

export function formatDate(instant: number, format: string, utc = false): string {
  const offset = utc ? 0 : -new Date(instant).getTimezoneOffset();
  const clock = new Date(instant + offset * MINUTE);
  const [year, month, hour] = [clock.getUTCFullYear(), clock.getUTCMonth(), clock.getUTCHours()];
  const numbers: Record<string, number> = {
    Y: year,
    M: month + 1,
    D: clock.getUTCDate(),
    H: hour,
    h: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
    S: clock.getUTCMilliseconds(),
    X: Math.floor(instant / 1000),
    x: instant,
  };
  const words: Record<string, string | undefined> = {
    YY: padded(year % 100),
    MMM: MONTHS[month]?.slice(0, 3),
    MMMM: MONTHS[month],
    A: hour < 12 ? "AM" : "PM",
    Z: `${offset < 0 ? "-" : "+"}${padded(Math.floor(Math.abs(offset) / 60))}:${padded(Math.abs(offset) % 60)}`,
  };
  return format.replace(
    TOKEN,
    (token, plain?: string) => plain ?? words[token] ?? padded(numbers[token.charAt(0)] as number, token.length),
  );
}
