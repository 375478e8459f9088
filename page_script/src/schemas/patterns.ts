/** Matches a schema's patterns in bounded time. The browser's own matcher can take years, and cannot be stopped. */

/** The steps that one check may still take. */
export interface Budget {
  steps: number;
}

/** Throws when the budget is used up. */
export function spend(budget: Budget, steps: number): void {
  budget.steps -= steps;
  if (budget.steps < 0) throw RangeError("it would take too long");
}

/** One step of a match. A state with no `next` accepts. */
interface State {
  next?: State;
  /** Where to go on if `next` leads nowhere. A state that has it has an `id` too. */
  other?: State;
  id?: number;
  /** One character, or an anchor. */
  atom?: RegExp;
  /** A lookaround, and the text that opened it. */
  look?: [State, string];
  /** The slot in which to note this position: 2n where group n starts, and 2n + 1 where it ends. */
  slot?: number;
  /** The group whose text must come again. */
  again?: number;
}

type Builder = (next: State) => State;

const MAX_STATES = 500_000;
const TOKEN =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[dD][89abAB]..\\u....|u....|x..|c.|[1-9]\d*|.)|\((?:\?(?:<?[=!]|<[^>]*>|[^:)]*:))?|(?:[*+?]|\{\d+,?\d*\})\??|./gsu;
const RESPELLED: Record<string, string> = { "\\A": "^", "\\z": "$", "\\Z": "$", "{": "\\{", "}": "\\}", "]": "\\]" };

/** A token as the flag `u` wants it. Other languages, and people, escape more and less than that allows. */
function respelled(token: string): string {
  const inClass = token[0] === "[";
  const text = token.replace(/\\[dswDSW]-(?!\]$)|\\./gsu, (part) => {
    if (part.endsWith("-") && part.length === 3) return `${part.slice(0, 2)}\\-`;
    return /^\\[^\da-z$()*+./?[\\\]^{|}]/i.test(part) && !(inClass && part === "\\-") ? part.slice(1) : part;
  });
  return RESPELLED[text] ?? text;
}

/** A `pattern`, as JavaScript, Python, Go, Ruby or Java writes it. */
export class Pattern {
  /** In JavaScript's syntax, without its flags. */
  readonly source: string;
  readonly flags: string;
  readonly written: string;
  #start?: State;
  #refers = false;

  /** Throws if it has syntax that JavaScript lacks. */
  constructor(written: string) {
    const [, flags = "", rest = ""] = /^(?:\(\?([ims]+)\))?(.*)/s.exec(written) ?? [];
    const named = rest.replace(/\(\?P</g, "(?<").replace(/\(\?P=(\w+)\)/g, "\\k<$1>");
    if (/\[:\w+:\]|&&\[|\(\?[-ims]+:/.test(named)) throw SyntaxError();
    this.written = written;
    this.source = named.replace(TOKEN, respelled);
    this.flags = flags;
    RegExp(this.source, `${flags}u`);
  }

  #compile(): State {
    const tokens = this.source.match(TOKEN) ?? [];
    const groups = ["", ...tokens.filter((token) => /^\((\?<[^=!].*)?$/.test(token))];
    this.#refers = tokens.some((token) => /^\\[k1-9]/.test(token));
    let [at, opened, states] = [0, 0, 0];
    const fork = (next: State | undefined, other: State, lazy?: boolean): State =>
      lazy ? { id: states++, next: other, other: next } : { id: states++, next, other };

    const single = (token: string): Builder => {
      if (/^\\[k1-9]/.test(token)) {
        const again = +token.slice(1) || groups.indexOf(`(?${token.slice(2)}`);
        return (next) => ({ next, again });
      }
      if (token[0] !== "(") {
        const atom = RegExp(token, `${this.flags}uy`);
        return (next) => ({ next, atom });
      }
      const slot = groups.includes(token) && this.#refers && 2 * ++opened;
      const inner = choice();
      if (/[=!]$/.test(token)) return (next) => ({ next, look: [inner({}), token] });
      return slot ? (next) => ({ slot, next: inner({ slot: slot + 1, next }) }) : inner;
    };

    const repeated = (once: Builder): Builder => {
      const [token, sign, from, comma, to, lazy] = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)$/.exec(tokens[at] ?? "") ?? [];
      if (!token) return once;
      at++;
      const least = from ? +from : +(sign === "+");
      const most = sign === "?" ? 1 : to ? +to : sign || comma ? Infinity : least;
      return (next) => {
        let state = next;
        if (most === Infinity) {
          state = fork(undefined, next, !!lazy);
          state[lazy ? "other" : "next"] = once(state);
        }
        for (let count = most === Infinity ? least : most; count > 0; count--) {
          if (states++ > MAX_STATES) throw RangeError("a pattern repeats too often");
          state = count > least ? fork(once(state), next, !!lazy) : once(state);
        }
        return state;
      };
    };

    const choice = (): Builder => {
      const options: Builder[][] = [[]];
      for (let token = tokens[at++]; token && token !== ")"; token = tokens[at++]) {
        if (token === "|") options.unshift([]);
        else options[0]?.unshift(repeated(single(token)));
      }
      return (next) =>
        options
          .map((parts) => parts.reduce((state, part) => part(state), next))
          .reduce((later, option) => fork(option, later));
    };
    return choice()({});
  }

  /** Whether the browser's own matcher would take long over `text`. */
  isSlowOn(text: string, budget: Budget): boolean {
    const allowed = Math.min(budget.steps, 200_000 + 10 * text.length);
    const left = { steps: allowed };
    try {
      this.test(text, left, true);
    } catch {
      return true;
    }
    budget.steps -= allowed - left.steps;
    return false;
  }

  /** Whether it matches anywhere in `text`. A `naive` match tries everything again, as the browser's does. */
  test(text: string, budget: Budget, naive = false): boolean {
    this.#start ??= this.#compile();
    const fold = (part: string) => (this.flags.includes("i") ? part.toLowerCase() : part);

    const splitsCharacter = (at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff;

    /** The slots of a match from `from`, which must end at `to` if that is given. */
    const run = (start: State, from: number, noted: number[], tried: Map<number, number>, to?: number) => {
      const [states, positions, notes] = [[start], [from], [noted]];
      for (let state = states.pop(); state; state = states.pop()) {
        let at = positions.pop() as number;
        let slots = notes.pop() as number[];
        for (; ; state = state.next) {
          spend(budget, 1);
          if (!state.next) {
            if (at === (to ?? at)) return slots;
            break;
          }
          if (state.atom) {
            state.atom.lastIndex = at;
            if (!state.atom.test(text)) break;
            at = state.atom.lastIndex;
          } else if (state.other) {
            // What failed here once fails again, unless a group's text matters. This is what makes the time linear.
            const key = (at >> 5) * 2 * MAX_STATES + (state.id as number);
            const bits = tried.get(key) ?? 0;
            if (bits & (1 << at)) break;
            if (!this.#refers && !naive) tried.set(key, bits | (1 << at));
            if (!bits) spend(budget, 4);
            states.push(state.other);
            positions.push(at);
            notes.push(slots);
          } else if (state.look) {
            const [inner, opener] = state.look;
            spend(budget, 10);
            const found = opener[2] === "<" ? behind(inner, at, slots) : run(inner, at, slots, new Map());
            if (!found !== opener.endsWith("!")) break;
            slots = found ?? slots;
          } else if (state.slot) {
            spend(budget, slots.length);
            slots = Object.assign([], slots, { [state.slot]: at });
          } else {
            const group = 2 * (state.again as number);
            const earlier = text.slice(slots[group] ?? 0, slots[group + 1] ?? 0);
            spend(budget, earlier.length >> 4);
            if (fold(text.substr(at, earlier.length)) !== fold(earlier)) break;
            at += earlier.length;
          }
        }
      }
    };
    const behind = (start: State, end: number, slots: number[]): number[] | undefined => {
      const tried = new Map();
      for (let from = end; from >= 0; from--) {
        const found = !splitsCharacter(from) && run(start, from, slots, tried, end);
        if (found) return found;
      }
    };

    const tried = new Map();
    const last = this.#start.atom?.source === "^" && !this.flags.includes("m") ? 0 : text.length;
    for (let from = 0; from <= last; from++)
      if (!splitsCharacter(from) && run(this.#start, from, [], tried)) return true;
    return false;
  }
}
