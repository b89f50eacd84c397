import { splitWords, UserError } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { globTarget } from './id.ts';
import { SIMPLE_MATCHERS } from './simple.ts';

type GroupFinder = (name: string) => Target;

const TYPE_OF_LETTER: Readonly<Record<string, string>> = {
  G: 'grain',
  P: 'grain_pcre',
  I: 'pillar',
  J: 'pillar_pcre',
  L: 'list',
  S: 'ipcidr',
  E: 'pcre',
  K: 'saltclass',
};

/** Only the letters for grains and pillar may have a delimiter of their own before the `@`. */
const PREFIXED = /^(?:([GPIJ])(.)?|([LSEKNR]))@(.+)$/s;
const DEEPEST_NESTING = 100;
/** Under a time limit, which only patterns are charged to. */
const MOST_WORDS = 10_000;

export const OPERATORS: ReadonlySet<string> = new Set(['and', 'or', 'not', '(', ')']);

export const hasTypePrefix = (word: string): boolean => PREFIXED.test(word);

function wordTarget(word: string, findGroup: GroupFinder, options: TargetOptions): Target {
  const [, dataLetter, delimiter = ':', otherLetter, pattern] = PREFIXED.exec(word) ?? [];
  if (pattern === undefined) return globTarget(word, options);
  if (otherLetter === 'N') return findGroup(pattern);
  const matcher = SIMPLE_MATCHERS.get(TYPE_OF_LETTER[dataLetter ?? otherLetter ?? ''] ?? '');
  if (!matcher) throw new UserError(`Range targets such as '${word}' are not supported`);
  return matcher(pattern, { ...options, delimiter });
}

/** `or` when a true term decides, and `and` when a false one does. Short of that, an unknown term leaves it unknown. */
function joined(terms: readonly Target[], deciding: boolean): Target {
  if (terms.length === 1) return terms[0] as Target;
  return {
    matches(subject) {
      let isKnown = true;
      for (const term of terms) {
        const verdict = term.matches(subject);
        if (verdict === deciding) return deciding;
        isKnown &&= verdict !== undefined;
      }
      return isKnown ? !deciding : undefined;
    },
  };
}

const negation = (term: Target): Target => ({
  matches(subject) {
    const verdict = term.matches(subject);
    return verdict === undefined ? undefined : !verdict;
  },
});

/** Recursive descent, with `not` binding tightest and `or` loosest. */
class Parser {
  #at = 0;

  constructor(
    private readonly words: readonly string[],
    private readonly targetOf: (word: string) => Target,
  ) {}

  parse(): Target {
    const target = this.#alternatives(0);
    if (this.#at === this.words.length) return target;
    throw this.words[this.#at] === ')' ? this.#fault("a ')' has no '('") : this.#missingOperator();
  }

  #alternatives(depth: number): Target {
    const terms = [this.#conjunction(depth)];
    while (this.#take('or')) terms.push(this.#conjunction(depth));
    return joined(terms, true);
  }

  #conjunction(depth: number): Target {
    const terms = [this.#operand(depth)];
    // `a not b` means `a and not b`.
    while (this.#take('and') || this.words[this.#at] === 'not') terms.push(this.#operand(depth));
    return joined(terms, false);
  }

  #operand(depth: number): Target {
    if (depth > DEEPEST_NESTING) throw this.#fault(`it is nested more than ${DEEPEST_NESTING} deep`);
    if (this.#take('not')) return negation(this.#operand(depth + 1));
    if (this.#take('(')) {
      const inner = this.#alternatives(depth + 1);
      if (this.#take(')')) return inner;
      throw this.#at < this.words.length ? this.#missingOperator() : this.#fault("a '(' is never closed");
    }
    const word = this.words[this.#at++];
    if (word === undefined) throw this.#fault(this.words.length > 0 ? 'a target is missing at its end' : 'it is empty');
    if (OPERATORS.has(word)) throw this.#fault(`a target is missing before '${word}'`);
    // As a glob it would match nothing, and so `not (a or b)` would match everything.
    if (word.startsWith('(') || (word.endsWith(')') && !hasTypePrefix(word))) {
      throw this.#fault(`the bracket in '${word}' needs a space on each side`);
    }
    return this.targetOf(word);
  }

  #take(word: string): boolean {
    const found = this.words[this.#at] === word;
    if (found) this.#at++;
    return found;
  }

  #missingOperator(): UserError {
    return this.#fault(`'and' or 'or' is missing before '${this.words[this.#at]}'`);
  }

  #fault(cause: string): UserError {
    return new UserError(`Invalid compound target '${this.words.join(' ')}': ${cause}`);
  }
}

/** A list is taken as the expression's words, which may then hold spaces. */
export function compoundTarget(
  expression: string | readonly string[],
  findGroup: GroupFinder,
  options: TargetOptions,
): Target {
  const words = typeof expression === 'string' ? splitWords(expression) : expression;
  if (options.timeLimit && words.length > MOST_WORDS)
    throw new UserError(`A compound target can have at most ${MOST_WORDS} words`);
  return new Parser(words, (word) => wordTarget(word, findGroup, options)).parse();
}
