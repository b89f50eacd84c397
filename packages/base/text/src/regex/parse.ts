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

/** The leaves are in JavaScript's syntax, for the `u` flag. */
export type Node =
  | { readonly kind: 'character' | 'anchor'; readonly source: string }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Node[] }
  | { readonly kind: 'group'; readonly number: number; readonly body: Node }
  | { readonly kind: 'look'; readonly isBehind: boolean; readonly isNegated: boolean; readonly body: Node }
  | { readonly kind: 'atomic'; readonly body: Node }
  | { readonly kind: 'reference'; readonly number: number; readonly ignoreCase: boolean }
  | Repeat;

export interface Repeat {
  readonly kind: 'repeat';
  readonly body: Node;
  readonly least: number;
  readonly most: number;
  readonly isLazy: boolean;
}

export interface Pattern {
  readonly root: Node;
  readonly hasReferences: boolean;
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
const MAX_GROUP_NESTING = 200;

function withFlags(flags: RegexFlags, letters: string, value: boolean): RegexFlags {
  const names = Object.entries(FLAG_NAMES).filter(([letter]) => letters.includes(letter));
  return { ...flags, ...Object.fromEntries(names.map(([, name]) => [name, value])) };
}

function boundsOf([sign, exact, least, most]: RegExpExecArray): { least: number; most: number } {
  if (exact !== undefined) return { least: Number(exact), most: Number(exact) };
  return { least: sign === '+' ? 1 : Number(least ?? 0), most: sign === '?' ? 1 : Number(most || Infinity) };
}

const character = (source: string): Node => ({ kind: 'character', source });

const joined = (kind: 'sequence' | 'choice', parts: Node[]): Node =>
  parts.length === 1 ? (parts[0] as Node) : { kind, parts };

class Parser extends PatternReader {
  private readonly groupNames = new Map<string, number>();
  private readonly openGroups = new Set<number>();
  private groupCount = 0;
  private hasReferences = false;
  private depth = 0;
  /** How many repeats and alternatives have been read: the places to which matching may come back. */
  private choices = 0;
  private degree = 1;
  /** JavaScript ignores case for a whole pattern or not at all, so otherwise each letter gets its other case. */
  private readonly spellsCases: boolean;

  constructor(
    pattern: string,
    private readonly alphabet: Alphabet,
  ) {
    super(pattern);
    this.spellsCases = SCOPED_CASE.test(pattern);
  }

  parse(given: RegexFlags): Pattern {
    let flags = given;
    for (;;) {
      this.skipIgnored(flags);
      const letters = this.take(GLOBAL_FLAGS)?.[1];
      if (!letters) break;
      flags = withFlags(flags, letters, true);
    }
    const root = this.alternatives(flags);
    if (!this.isDone) throw this.fault('unbalanced parenthesis');
    const { groupCount, groupNames, degree, hasReferences } = this;
    const ignoreCase = Boolean(flags.ignoreCase) && !this.spellsCases;
    return { root, ignoreCase, hasReferences, groupCount, groupNames, degree };
  }

  private skipIgnored(flags: RegexFlags): void {
    while (this.take(COMMENT) || (flags.verbose && this.take(LAYOUT)));
  }

  private alternatives(flags: RegexFlags): Node {
    let parts: Node[] = [];
    const branches = [parts];
    for (this.skipIgnored(flags); !this.isDone && this.pattern[this.at] !== ')'; this.skipIgnored(flags)) {
      if (this.accept('|')) {
        this.choices++;
        parts = [];
        branches.push(parts);
      } else {
        const source = this.anchor(flags);
        parts.push(source ? { kind: 'anchor', source } : this.repeated(flags));
      }
    }
    return joined(
      'choice',
      branches.map((branch) => joined('sequence', branch)),
    );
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

  private repeated(flags: RegexFlags): Node {
    const { at, choices } = this;
    if (this.take(REPEAT)) throw this.fault('nothing to repeat', at);
    const atom = this.atom(flags);
    this.skipIgnored(flags);
    const repeat = this.take(REPEAT);
    if (!repeat) return atom;
    const [[sign, exact], bounds] = [repeat, boundsOf(repeat)];
    if (bounds.least > bounds.most) throw this.fault('min repeat greater than max repeat', repeat.index);
    if (sign !== '?' && this.choices > choices) this.degree = Number.POSITIVE_INFINITY;
    if (exact === undefined) {
      this.choices++;
      this.degree += sign === '?' ? 0.25 : 1;
    }
    const isLazy = this.accept('?');
    const body: Node = { kind: 'repeat', body: atom, ...bounds, isLazy };
    const result: Node = !isLazy && this.accept('+') ? { kind: 'atomic', body } : body;
    this.skipIgnored(flags);
    const again = this.take(REPEAT);
    if (again) throw this.fault('multiple repeat', again.index);
    return result;
  }

  private atom(flags: RegexFlags): Node {
    const { at } = this;
    const alphabet = flags.ascii ? ASCII : this.alphabet;
    const addsCases = this.spellsCases && Boolean(flags.ignoreCase);
    if (this.accept('.')) return character(flags.dotAll ? '[^]' : '[^\\n]');
    if (this.accept('[')) return character(this.characterSet(alphabet, addsCases));
    if (this.accept('(')) return this.group(flags, at);
    const category = this.category(alphabet);
    if (category) return character(`[${category.isNegated ? '^' : ''}${category.members}]`);
    const number = this.take(GROUP_NUMBER)?.[1];
    if (number) return this.reference(Number(number), flags, at);
    const written = this.character();
    return character(addsCases ? `[${literal(written)}${otherCases(written)}]` : literal(written));
  }

  private group(flags: RegexFlags, start: number): Node {
    const scoped = this.take(SCOPED_FLAGS);
    if (scoped) {
      const inner = withFlags(withFlags(flags, scoped[1] ?? '', true), scoped[2] ?? '', false);
      return this.groupBody(inner, start);
    }
    const lookaround = this.take(/\?<?[=!]/y)?.[0];
    if (lookaround) {
      const body = this.groupBody(flags, start);
      return { kind: 'look', isBehind: lookaround.includes('<'), isNegated: lookaround.includes('!'), body };
    }
    if (this.accept('?>')) return { kind: 'atomic', body: this.groupBody(flags, start) };
    const referred = this.take(/\?P=([^)]*)\)/y)?.[1];
    if (referred !== undefined) {
      const number = this.groupNames.get(referred);
      if (number === undefined) throw this.fault(`unknown group name '${referred}'`, start);
      return this.reference(number, flags, start);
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
    return { kind: 'group', number, body };
  }

  private unknownExtension(): string {
    if (this.accept('(')) return 'conditional groups are not supported';
    if (this.take(/[aimsux]+\)/y)) return 'global flags not at the start of the expression';
    return `unknown extension ?${this.pattern.charAt(this.at)}`;
  }

  private groupBody(flags: RegexFlags, start: number): Node {
    if (++this.depth > MAX_GROUP_NESTING) throw this.fault(`groups are nested more than ${MAX_GROUP_NESTING} deep`);
    const body = this.alternatives(flags);
    if (!this.accept(')')) throw this.fault('missing ), unterminated subpattern', start);
    this.depth--;
    return body;
  }

  private reference(number: number, { ignoreCase = false }: RegexFlags, at: number): Node {
    if (number > this.groupCount) throw this.fault(`invalid group reference ${number}`, at);
    if (this.openGroups.has(number)) throw this.fault('cannot refer to an open group', at);
    this.hasReferences = true;
    return { kind: 'reference', number, ignoreCase };
  }
}

/** Reads a pattern of Python's `re`. Throws a `UserError` if it is wrong or not supported. */
export function parsePattern(pattern: string, flags: RegexFlags, alphabet: Alphabet): Pattern {
  return new Parser(pattern, alphabet).parse(flags);
}
