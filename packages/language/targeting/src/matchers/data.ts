import { isGlob } from '@saltern/text';
import { lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { SlowTargetError, spending, type TimeLimit } from '../time-limit.ts';
import { checkPattern, globTest, startTest, type TextTest } from './patterns.ts';
import { termTarget } from './term.ts';

type Comparison = 'glob' | 'pcre' | 'exact';

const MOST_PARTS = 32;

/** For a text in lower case. */
function textTest(pattern: string, comparison: Comparison, limit: TimeLimit | undefined): TextTest {
  if (comparison === 'pcre') return startTest(pattern, true, limit);
  const wanted = pattern.toLowerCase();
  return comparison === 'glob' ? globTest(wanted, limit) : (text) => text === wanted;
}

/** The parts of an expression from one of them on, read as the pattern for a value. */
interface Tail {
  readonly text: string;
  /** Absent where cutting a regular expression at its own colon leaves no valid one. */
  readonly test?: TextTest;
  readonly fault?: UserError;
}

function tailOf(text: string, comparison: Comparison, limit: TimeLimit | undefined): Tail {
  try {
    return { text, test: textTest(text, comparison, limit) };
  } catch (fault) {
    if (!(fault instanceof UserError) || fault instanceof SlowTargetError) throw fault;
    return { text, fault };
  }
}

/** A pattern may hold the delimiter too, so `a:b:c` asks for `c` at `a:b` and for `b:c` at `a`. */
class PathPattern {
  constructor(
    private readonly parts: readonly string[],
    private readonly tails: readonly Tail[],
    /** What stands for any key; nothing does in an exact match. */
    private readonly anyKey: string | undefined,
    private readonly limit: TimeLimit | undefined,
  ) {}

  /** Whether the parts from `start` on are a path into `data` and a pattern for what is there. */
  foundIn(data: Mapping, start: number): boolean {
    if (start === this.parts.length - 1) return false;
    if (this.parts[start] === this.anyKey && this.#underAnyKey(data, start + 1)) return true;
    for (let cut = start + 1; cut < this.parts.length; cut++) {
      const value = lookupParts(data, this.parts.slice(start, cut));
      if (value === undefined) return false;
      if (this.#fits(value, cut)) return true;
    }
    return false;
  }

  #fits(value: Value, at: number): boolean {
    this.limit?.check();
    if (value instanceof Map) return this.#fitsMapping(value, at);
    if (!Array.isArray(value)) return this.#fitsText(value, at);
    return value.some((item) => (item instanceof Map && this.#fitsMapping(item, at)) || this.#fitsText(item, at));
  }

  #fitsText(value: Value, at: number): boolean {
    return this.tails[at]?.test?.(str(value).toLowerCase()) ?? false;
  }

  /** A mapping is matched by the name of one of its keys, by `*`, or by a path further in. */
  #fitsMapping(mapping: Mapping, at: number): boolean {
    const { text } = this.tails[at] as Tail;
    return mapping.size > 0 && (text === this.anyKey || mapping.has(text) || this.foundIn(mapping, at));
  }

  #underAnyKey(mapping: Mapping, at: number): boolean {
    if (this.#fitsMapping(mapping, at)) return true;
    for (const value of mapping.values()) if (this.#fits(value, at)) return true;
    return false;
  }
}

/** `path:pattern` against grains or pillar. Values are compared as text, in any letter case. */
export const dataTarget =
  (source: 'grains' | 'pillar', asked: Comparison) =>
  (expression: string, options: TargetOptions): Target => {
    const { timeLimit } = options;
    checkPattern(expression, timeLimit);
    const comparison = source === 'pillar' && options.exactPillar ? 'exact' : asked;
    const isPattern = comparison === 'pcre' || (comparison === 'glob' && isGlob(expression));
    if (source === 'pillar' && isPattern) options.onPillarPattern?.(expression);
    const delimiter = options.delimiter || ':';
    const parts = expression.split(delimiter);
    if (parts.length < 2) {
      throw new UserError(`The ${source} target '${expression}' has no '${delimiter}'`, {
        hint: `Write it as KEY${delimiter}VALUE.`,
      });
    }
    if (parts.length > MOST_PARTS) throw new UserError(`A ${source} target may have at most ${MOST_PARTS} parts`);
    const tails = parts.map((_, at) =>
      at === 0 ? { text: '' } : tailOf(parts.slice(at).join(delimiter), comparison, timeLimit),
    );
    if (!tails.some(({ test }: Tail) => test)) throw (tails[1] as Tail).fault;
    const anyKey = comparison === 'exact' ? undefined : '*';
    const pattern = new PathPattern(parts, tails, anyKey, timeLimit);
    // Without a `*`, that is all but the last part.
    const open = parts.findIndex((part, at) => part === anyKey || tails[at]?.text === anyKey);
    // Half of a surrogate pair has no bytes to be looked for.
    const path = [delimiter, ...parts].every((part) => part.isWellFormed()) ? parts.slice(0, open) : [];
    const key = JSON.stringify([source, comparison, delimiter, expression]);
    const fits = (data: Mapping): boolean => spending(timeLimit, () => pattern.foundIn(data, 0));
    return termTarget({ source, key, path, delimiter, fits }, options);
  };
