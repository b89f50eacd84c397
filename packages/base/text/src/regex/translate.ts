import { type Alphabet, ASCII, literal, otherCases } from './characters.ts';
import { PatternReader } from './pattern-reader.ts';

export interface RegexFlags {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  readonly verbose?: boolean;
  /** `\w`, `\d`, `\s` and `\b` know only ASCII. */
  readonly ascii?: boolean;
}

export interface Translation {
  /** For the `u` flag. Python's group 1 is named `g1`, since atomic groups take up numbers. */
  readonly source: string;
  readonly ignoreCase: boolean;
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
  /** At worst, matching takes the length of the text to this power. Infinite when it can be exponential. */
  readonly degree: number;
}

const FLAG_NAMES = { i: 'ignoreCase', m: 'multiline', s: 'dotAll', x: 'verbose', a: 'ascii' } as const;
const GLOBAL_FLAGS = /\(\?([aimsux]+)\)/y;
const SCOPED_FLAGS = /\?([aimsux]*)(?:-([imsx]+))?:/y;
const SCOPED_CASE = /\(\?[amsux-]*i[aimsux-]*:/;
const REPEAT = /[*+?]|\{(?:(\d+)|(\d*),(\d*))\}/y;
const COMMENT = /\(\?#[^)]*\)/y;
const LAYOUT = /[ \t-\r]+|#[^\n]*/y;
const GROUP_NUMBER = /\\(?![0-7]{3})([1-9]\d?)/y;
const REFERENCE = /\\[1-9]|\(\?P=/;
const MAX_GROUP_NESTING = 200;

function withFlags(flags: RegexFlags, letters: string, value: boolean): RegexFlags {
  const names = Object.entries(FLAG_NAMES).filter(([letter]) => letters.includes(letter));
  return { ...flags, ...Object.fromEntries(names.map(([, name]) => [name, value])) };
}

function repetition(atom: string, quantifier: string, isLazy: boolean): string {
  // JavaScript's `?` refuses an empty match, and would leave the group of `(.*)?` unset.
  if (quantifier === '?') return isLazy ? `(?:|${atom})` : `(?:${atom}|)`;
  return `(?:${atom})${quantifier}${isLazy ? '?' : ''}`;
}

/**
 * JavaScript lets a reference to a group that took no part succeed, like one to an empty group. So each group notes a
 * character beside it, and a reference first asks whether that note is there. An empty text has none to note.
 */
const noteOf = (group: number): string => `(?=(?<next${group}>[^])|(?<=(?<last${group}>[^]))|)`;

function tookPart(group: number): string {
  const note = `\\k<next${group}>\\k<last${group}>`;
  return `(?=(?:${note})*(?!${note})|^$)`;
}

class Translator extends PatternReader {
  private readonly groupNames = new Map<string, number>();
  private readonly openGroups = new Set<number>();
  private groupCount = 0;
  private atomicCount = 0;
  private depth = 0;
  /** How many repeats and alternatives have been read: the places to which matching may come back. */
  private choices = 0;
  private degree = 1;
  /** JavaScript ignores case for a whole pattern or not at all, so otherwise each letter gets its other case. */
  private readonly spellsCases: boolean;
  private readonly mayRefer: boolean;

  constructor(
    pattern: string,
    private readonly alphabet: Alphabet,
  ) {
    super(pattern);
    this.spellsCases = SCOPED_CASE.test(pattern);
    this.mayRefer = REFERENCE.test(pattern);
  }

  translate(given: RegexFlags): Translation {
    let flags = given;
    for (;;) {
      this.skipIgnored(flags);
      const letters = this.take(GLOBAL_FLAGS)?.[1];
      if (!letters) break;
      flags = withFlags(flags, letters, true);
    }
    const source = this.alternatives(flags);
    if (!this.isDone) throw this.fault('unbalanced parenthesis');
    const { groupCount, groupNames, degree } = this;
    return { source, ignoreCase: Boolean(flags.ignoreCase) && !this.spellsCases, groupCount, groupNames, degree };
  }

  private skipIgnored(flags: RegexFlags): void {
    while (this.take(COMMENT) || (flags.verbose && this.take(LAYOUT)));
  }

  private alternatives(flags: RegexFlags): string {
    let source = '';
    for (this.skipIgnored(flags); !this.isDone && this.pattern[this.at] !== ')'; this.skipIgnored(flags)) {
      if (this.accept('|')) {
        this.choices++;
        source += '|';
      } else source += this.anchor(flags) ?? this.repeated(flags);
    }
    return source;
  }

  private anchor({ multiline, ascii }: RegexFlags): string | undefined {
    if (this.accept('^')) return multiline ? '(?<=^|\\n)' : '^';
    if (this.accept('$')) return multiline ? '(?=\\n|$)' : '(?=\\n?$)';
    if (this.accept('\\A')) return '^';
    if (this.accept('\\Z')) return '$';
    const boundary = this.take(/\\[bB]/y)?.[0];
    if (!boundary || ascii || this.alphabet.w === ASCII.w) return boundary;
    const word = `[${this.alphabet.w}]`;
    return `(?${boundary === '\\b' ? '=' : '!'}(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  }

  private repeated(flags: RegexFlags): string {
    const { at, choices } = this;
    if (this.take(REPEAT)) throw this.fault('nothing to repeat', at);
    const atom = this.atom(flags);
    this.skipIgnored(flags);
    const repeat = this.take(REPEAT);
    if (!repeat) return atom;
    const [sign, exact, least, most] = repeat;
    if (most && Number(least) > Number(most)) throw this.fault('min repeat greater than max repeat', repeat.index);
    if (sign !== '?' && this.choices > choices) this.degree = Number.POSITIVE_INFINITY;
    if (exact === undefined) {
      this.choices++;
      this.degree += sign === '?' ? 0.25 : 1;
    }
    const isLazy = this.accept('?');
    const source = repetition(atom, least === '' ? `{0,${most}}` : sign, isLazy);
    const result = !isLazy && this.accept('+') ? this.atomic(source) : source;
    this.skipIgnored(flags);
    const again = this.take(REPEAT);
    if (again) throw this.fault('multiple repeat', again.index);
    return result;
  }

  private atom(flags: RegexFlags): string {
    const { at } = this;
    const alphabet = flags.ascii ? ASCII : this.alphabet;
    const addsCases = this.spellsCases && Boolean(flags.ignoreCase);
    if (this.accept('.')) return flags.dotAll ? '[^]' : '[^\\n]';
    if (this.accept('[')) return this.characterSet(alphabet, addsCases);
    if (this.accept('(')) return this.group(flags, at);
    const category = this.category(alphabet);
    if (category) return `[${category.isNegated ? '^' : ''}${category.members}]`;
    const number = this.take(GROUP_NUMBER)?.[1];
    if (number) return this.reference(Number(number), at);
    const character = this.character();
    return addsCases ? `[${literal(character)}${otherCases(character)}]` : literal(character);
  }

  private group(flags: RegexFlags, start: number): string {
    const scoped = this.take(SCOPED_FLAGS);
    if (scoped) {
      const inner = withFlags(withFlags(flags, scoped[1] ?? '', true), scoped[2] ?? '', false);
      return `(?:${this.groupBody(inner, start)})`;
    }
    const lookaround = this.take(/\?<?[=!]/y)?.[0];
    if (lookaround) return `(${lookaround}${this.groupBody(flags, start)})`;
    if (this.accept('?>')) return this.atomic(this.groupBody(flags, start));
    const referred = this.take(/\?P=([^)]*)\)/y)?.[1];
    if (referred !== undefined) {
      const number = this.groupNames.get(referred);
      if (number === undefined) throw this.fault(`unknown group name '${referred}'`, start);
      return this.reference(number, start);
    }
    const name = this.take(/\?P<([^>]*)>/y)?.[1];
    if (name === undefined && this.accept('?')) throw this.fault(this.unknownExtension(), start);
    const number = ++this.groupCount;
    if (name !== undefined) {
      if (!/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name))
        throw this.fault(`bad character in group name '${name}'`, start);
      if (this.groupNames.has(name)) throw this.fault(`redefinition of group name '${name}'`, start);
      this.groupNames.set(name, number);
    }
    this.openGroups.add(number);
    const body = this.groupBody(flags, start);
    this.openGroups.delete(number);
    return `(?<g${number}>${body})${this.mayRefer ? noteOf(number) : ''}`;
  }

  private unknownExtension(): string {
    if (this.accept('(')) return 'conditional groups are not supported';
    if (this.take(/[aimsux]+\)/y)) return 'global flags not at the start of the expression';
    return `unknown extension ?${this.pattern.charAt(this.at)}`;
  }

  private groupBody(flags: RegexFlags, start: number): string {
    if (++this.depth > MAX_GROUP_NESTING) throw this.fault(`groups are nested more than ${MAX_GROUP_NESTING} deep`);
    const body = this.alternatives(flags);
    if (!this.accept(')')) throw this.fault('missing ), unterminated subpattern', start);
    this.depth--;
    return body;
  }

  /** Matching never returns into a lookahead, so what one captured is fixed. */
  private atomic(source: string): string {
    const name = `atomic${++this.atomicCount}`;
    return `(?=(?<${name}>${source}))\\k<${name}>`;
  }

  private reference(number: number, at: number): string {
    if (number > this.groupCount) throw this.fault(`invalid group reference ${number}`, at);
    if (this.openGroups.has(number)) throw this.fault('cannot refer to an open group', at);
    return `${tookPart(number)}\\k<g${number}>`;
  }
}

/** Rewrites a pattern of Python's `re` for JavaScript. Throws a `UserError` if it is wrong or has no equivalent. */
export function translate(pattern: string, flags: RegexFlags, alphabet: Alphabet): Translation {
  return new Translator(pattern, alphabet).translate(flags);
}
