import { repr, UserError } from '@saltern/values';
import { UNICODE, UNICODE_WITHIN_ASCII } from './characters.ts';
import { withDeadline } from './deadline.ts';
import { parseReplacement } from './replacement.ts';
import { type RegexFlags, type Translation, translate } from './translate.ts';

export interface RegexOptions extends RegexFlags {
  /** How long one search or replacement may take. */
  readonly timeoutMs?: number;
}

export interface PyMatch {
  /** All that matched. `start` and `end` are offsets for `slice`. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** Python's `groups()`: group 1 comes first, and a group that took no part is null. */
  readonly groups: readonly (string | null)[];
}

const DEFAULT_TIMEOUT_MS = 10_000;
/** Work that cannot take more steps than this needs no deadline. */
const HARMLESS_STEPS = 1e9;

const FORMS = {
  anywhere: (source: string) => source,
  start: (source: string) => source,
  whole: (source: string) => `(?:${source})$`,
  // JavaScript lets an optional group match only if it consumes something.
  nonEmpty: (source: string) => `(?:${source})?`,
};

/** A regular expression with the syntax and the results of Python's `re`. */
export class PyRegex {
  private readonly translation: Translation;
  private readonly compiled = new Map<string, RegExp>();

  constructor(
    readonly pattern: string,
    private readonly options: RegexOptions,
  ) {
    this.translation = translate(pattern, options, UNICODE_WITHIN_ASCII);
  }

  get groupCount(): number {
    return this.translation.groupCount;
  }

  /** The number of each named group. */
  get groupNames(): ReadonlyMap<string, number> {
    return this.translation.groupNames;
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
    return this.guarded(text, ['anywhere', 'nonEmpty'], ([anywhere, nonEmpty]) => {
      const matches: PyMatch[] = [];
      let match = limit < 0 ? undefined : this.run(anywhere, text, 0);
      while (match && matches.push(match) !== limit) {
        const { end } = match;
        const longer = match.text === '' ? this.run(nonEmpty, text, end) : undefined;
        match = longer?.text ? longer : this.run(anywhere, text, match.text === '' ? after(text, end) : end);
      }
      return matches;
    });
  }

  /** The function that fills in a template such as `\1` or `\g<name>` from a match. */
  expander(template: string): (match: PyMatch) => string {
    const parts = parseReplacement(template, this.translation);
    return ({ text, groups }) =>
      parts.map((part) => (typeof part === 'string' ? part : part === 0 ? text : (groups[part - 1] ?? ''))).join('');
  }

  /** Python's `sub`. A `count` of 0 means all. */
  replace(text: string, replacement: string | ((match: PyMatch) => string), count = 0): string {
    const expand = typeof replacement === 'string' ? this.expander(replacement) : replacement;
    let [result, from] = ['', 0];
    for (const match of this.matchAll(text, count)) {
      result += text.slice(from, match.start) + expand(match);
      from = match.end;
    }
    return result + text.slice(from);
  }

  /** The pieces between matches, with the groups of each match between them. */
  split(text: string, maxSplit = 0): (string | null)[] {
    const pieces: (string | null)[] = [];
    let from = 0;
    for (const { start, end, groups } of this.matchAll(text, maxSplit)) {
      pieces.push(text.slice(from, start), ...groups);
      from = end;
    }
    return [...pieces, text.slice(from)];
  }

  private first(form: keyof typeof FORMS, text: string): PyMatch | undefined {
    return this.guarded(text, [form], ([regExp]) => this.run(regExp, text, 0));
  }

  private regExp(form: keyof typeof FORMS, isAscii: boolean): RegExp {
    const key = isAscii ? form : `${form} unicode`;
    let regExp = this.compiled.get(key);
    if (!regExp) {
      const { source, ignoreCase } = isAscii ? this.translation : translate(this.pattern, this.options, UNICODE);
      regExp = new RegExp(FORMS[form](source), `u${form === 'anywhere' ? 'g' : 'y'}${ignoreCase ? 'i' : ''}`);
      this.compiled.set(key, regExp);
    }
    return regExp;
  }

  private run(regExp: RegExp, text: string, from: number): PyMatch | undefined {
    regExp.lastIndex = from;
    let found = regExp.exec(text);
    // V8 also tries lookarounds between the two halves of a character.
    while (found && after(text, found.index - 1) > found.index) {
      regExp.lastIndex = found.index + 1;
      found = regExp.exec(text);
    }
    if (!found) return undefined;
    const groups: (string | null)[] = [];
    for (let number = 1; number <= this.groupCount; number++) groups.push(found.groups?.[`g${number}`] ?? null);
    return { text: found[0], start: found.index, end: found.index + found[0].length, groups };
  }

  /** The forms are compiled first, so that a deadline can interrupt nothing but matching. */
  private guarded<T, const Forms extends readonly (keyof typeof FORMS)[]>(
    text: string,
    forms: Forms,
    match: (regExps: { [At in keyof Forms]: RegExp }) => T,
  ): T {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.options;
    const failure = (what: string, cause?: unknown): UserError =>
      new UserError(`The regular expression ${repr(this.pattern.slice(0, 200))} ${what}`, {
        hint: 'Simplify it: a repeat within a repeat, as in (a+)+, can take for ever.',
        cause,
      });
    try {
      const isAscii = isAsciiText(text);
      const regExps = forms.map((form) => this.regExp(form, isAscii)) as { [At in keyof Forms]: RegExp };
      const work = (): T => match(regExps);
      if ((text.length + 2) ** this.translation.degree <= HARMLESS_STEPS) return work();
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
