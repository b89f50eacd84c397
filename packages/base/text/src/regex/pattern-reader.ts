import { repr, UserError } from '@saltern/values';
import { type Alphabet, CONTROL_ESCAPES, literal, otherCases } from './characters.ts';

const CODE_ESCAPE = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;
const OCTAL_ESCAPE = /[0-7]{1,3}/y;
const CATEGORY = /\\[dswDSW]/y;

/** A position in a Python pattern, and the parts of its syntax that stand for single characters. */
export class PatternReader {
  at = 0;

  constructor(readonly pattern: string) {}

  get isDone(): boolean {
    return this.at >= this.pattern.length;
  }

  fault(problem: string, at = this.at): UserError {
    const shown = this.pattern.length > 200 ? `${this.pattern.slice(0, 200)}...` : this.pattern;
    return new UserError(`Invalid regular expression ${repr(shown)}: ${problem} at position ${at}`);
  }

  accept(text: string): boolean {
    const found = this.pattern.startsWith(text, this.at);
    if (found) this.at += text.length;
    return found;
  }

  take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const match = sticky.exec(this.pattern);
    if (match) this.at = sticky.lastIndex;
    return match;
  }

  /** A character, written as it is or as an escape. */
  character(): string {
    const { at } = this;
    if (!this.accept('\\')) return this.codePoint();
    if (this.isDone) throw this.fault('bad escape (end of pattern)', at);
    const hex = this.take(CODE_ESCAPE)?.[0].slice(1);
    const octal = hex ? undefined : this.take(OCTAL_ESCAPE)?.[0];
    if (hex || octal) {
      const code = hex ? Number.parseInt(hex, 16) : Number.parseInt(octal as string, 8);
      if (code > (hex ? 0x10ffff : 0xff)) throw this.fault(`bad escape ${this.pattern.slice(at, this.at)}`, at);
      return String.fromCodePoint(code);
    }
    const escaped = this.codePoint();
    if (escaped === 'N') throw this.fault('characters by name (\\N) are not supported', at);
    const control = CONTROL_ESCAPES[escaped];
    if (control === undefined && /[A-Za-z\d]/.test(escaped)) throw this.fault(`bad escape \\${escaped}`, at);
    return control ?? escaped;
  }

  /** `\d`, `\W` and their kin. */
  category(alphabet: Alphabet): { members: string; isNegated: boolean } | undefined {
    const letter = this.take(CATEGORY)?.[0].charAt(1);
    if (!letter) return undefined;
    return { members: alphabet[letter.toLowerCase() as keyof Alphabet], isNegated: letter < 'a' };
  }

  /** Translates a set whose `[` has been read. */
  characterSet(alphabet: Alphabet, addsCases: boolean): string {
    const start = this.at - 1;
    const isNegated = this.accept('^');
    const complements: string[] = [];
    let members = '';
    do {
      if (this.isDone) throw this.fault('unterminated character set', start);
      const { at } = this;
      const category = this.category(alphabet);
      const low = category ? '' : this.character();
      const isRange = this.take(/-(?=[^\]])/y) !== null;
      const high = isRange ? (this.category(alphabet) ? '' : this.character()) : low;
      if (isRange && !((low.codePointAt(0) ?? Number.NaN) <= (high.codePointAt(0) ?? Number.NaN))) {
        throw this.fault(`bad character range ${this.pattern.slice(at, this.at)}`, at);
      }
      if (category?.isNegated) complements.push(`[^${category.members}]`);
      else if (category) members += category.members;
      else members += literal(low) + (isRange ? `-${literal(high)}` : '') + (addsCases ? otherCases(low, high) : '');
    } while (!this.accept(']'));
    if (complements.length === 0) return `[${isNegated ? '^' : ''}${members}]`;
    // A lookahead, as a plain choice among overlapping sets would backtrack.
    return `(?:(?${isNegated ? '!' : '='}[${members}]|${complements.join('|')})[^])`;
  }

  private codePoint(): string {
    const character = String.fromCodePoint(this.pattern.codePointAt(this.at) as number);
    this.at += character.length;
    return character;
  }
}
