import { repr, UserError } from '@saltern/values';
import { UNICODE, UNICODE_WITHIN_ASCII } from './characters.ts';
import { withDeadline } from './deadline.ts';
import { backtrackingMatcher, type Form, type Matcher, type PyMatch, translatedMatcher } from './matcher.ts';
import { type Pattern, parsePattern, type RegexFlags } from './parse.ts';
import { parseReplacement } from './replacement.ts';
import { isTranslatable } from './translate.ts';

export type { PyMatch };

export interface RegexOptions extends RegexFlags {
  /** How long one search or replacement may take. */
  readonly timeoutMs?: number;
}

const DEFAULT_TIMEOUT_MS = 10_000;
/** By default a large text gets a second more for each of these. */
const MEBI = 2 ** 20;
const PIECES_JOINED_AT_ONCE = 8192;
/** Work that cannot take more steps than this needs no deadline. */
const HARMLESS_STEPS = 1e9;

/** A regular expression with the syntax and the results of Python's `re`. */
export class PyRegex {
  private readonly parsed: Pattern;
  private readonly isTranslatable: boolean;
  private readonly matchers = new Map<string, Matcher>();

  constructor(
    readonly pattern: string,
    private readonly options: RegexOptions,
  ) {
    this.parsed = parsePattern(pattern, options, UNICODE_WITHIN_ASCII);
    this.isTranslatable = isTranslatable(this.parsed);
  }

  /** A match at the start of the text. */
  match(text: string): PyMatch | undefined {
    return this.first('start', text);
  }

  fullMatch(text: string): PyMatch | undefined {
    return this.first('whole', text);
  }

  search(text: string): PyMatch | undefined {
    return this.first('anywhere', text);
  }

  /** Python's `finditer`. A `limit` of 0 means all. */
  matchAll(text: string, limit = 0): PyMatch[] {
    const matches: PyMatch[] = [];
    this.eachMatch(text, limit, (match) => matches.push(match));
    return matches;
  }

  /** The function that fills in a template such as `\1` or `\g<name>` from a match. */
  expander(template: string): (match: PyMatch) => string {
    const parts = parseReplacement(template, this.parsed);
    return ({ text, groups }) =>
      parts.map((part) => (typeof part === 'string' ? part : part === 0 ? text : (groups[part - 1] ?? ''))).join('');
  }

  /** Python's `sub`. A `count` of 0 means all. */
  replace(text: string, replacement: string | ((match: PyMatch) => string), count = 0): string {
    const expand = typeof replacement === 'string' ? this.expander(replacement) : replacement;
    const [joined, pieces]: [string[], string[]] = [[], []];
    let from = 0;
    const put = (match: PyMatch): void => {
      if (pieces.push(text.slice(from, match.start), expand(match)) >= PIECES_JOINED_AT_ONCE)
        joined.push(pieces.splice(0).join(''));
      from = match.end;
    };
    // A large file has too many matches to hold at once, but a caller's function must not be cut off by the deadline.
    if (typeof replacement === 'string') this.eachMatch(text, count, put);
    else for (const match of this.matchAll(text, count)) put(match);
    return [...joined, ...pieces, text.slice(from)].join('');
  }

  private eachMatch(text: string, limit: number, use: (match: PyMatch) => void): void {
    this.guarded(text, ['anywhere', 'nonEmpty'], ([anywhere, nonEmpty]) => {
      for (let count = 1, match = limit < 0 ? undefined : anywhere(text, 0); match; count++) {
        use(match);
        if (count === limit) return;
        const { end } = match;
        const longer: PyMatch | undefined = match.text === '' ? nonEmpty(text, end) : undefined;
        match = longer?.text ? longer : anywhere(text, match.text === '' ? after(text, end) : end);
      }
    });
  }

  private first(form: Form, text: string): PyMatch | undefined {
    return this.guarded(text, [form], ([matcher]) => matcher(text, 0));
  }

  private matcher(form: Form, isAscii: boolean): Matcher {
    const key = isAscii ? form : `${form} unicode`;
    let matcher = this.matchers.get(key);
    if (!matcher) {
      const parsed = isAscii ? this.parsed : parsePattern(this.pattern, this.options, UNICODE);
      matcher = (this.isTranslatable ? translatedMatcher : backtrackingMatcher)(parsed, form);
      this.matchers.set(key, matcher);
    }
    return matcher;
  }

  /** The forms are compiled first, so that a deadline can interrupt nothing but matching. */
  private guarded<T, const Forms extends readonly Form[]>(
    text: string,
    forms: Forms,
    match: (matchers: { [At in keyof Forms]: Matcher }) => T,
  ): T {
    const { timeoutMs = DEFAULT_TIMEOUT_MS + 1000 * Math.floor(text.length / MEBI) } = this.options;
    const failure = (what: string, cause?: unknown): UserError =>
      new UserError(`The regular expression ${repr(this.pattern.slice(0, 200))} ${what}`, {
        hint: 'Simplify it: a repeat within a repeat, as in (a+)+, can take for ever.',
        cause,
      });
    try {
      const isAscii = isAsciiText(text);
      const matchers = forms.map((form) => this.matcher(form, isAscii)) as { [At in keyof Forms]: Matcher };
      const work = (): T => match(matchers);
      if (this.isTranslatable && (text.length + 2) ** this.parsed.degree <= HARMLESS_STEPS) return work();
      return withDeadline(timeoutMs, work, () => failure(`was stopped after ${timeoutMs / 1000} seconds`));
    } catch (error) {
      throw error instanceof RangeError || error instanceof SyntaxError
        ? failure('needs too much memory', error)
        : error;
    }
  }
}

const isAsciiText = (text: string): boolean => !/[\x80-\uffff]/.test(text);

/** The offset after the character at `at`. */
const after = (text: string, at: number): number => at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

/** Throws a `UserError` for a pattern that is wrong, or that uses one of the few things that JavaScript lacks. */
export function compileRegex(pattern: string, options: RegexOptions = {}): PyRegex {
  return new PyRegex(pattern, options);
}
