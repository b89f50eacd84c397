import { repr, type Value } from '@saltern/values';
import { Fault, syntaxFault } from '../faults.ts';
import { grouped, LIMITS } from '../limits.ts';
import { endOfString, matchAt, readNumber, unescapeString } from './literals.ts';
import type { JinjaOptions } from './options.ts';

export type TokenType =
  'data' | 'print' | 'endPrint' | 'tag' | 'endTag' | 'name' | 'operator' | 'string' | 'integer' | 'float' | 'end';

export interface Token {
  readonly type: TokenType;
  /** A name, an operator, or template data. */
  readonly text: string;
  /** What a literal stands for. */
  readonly value: Value;
  readonly line: number;
  /** On the last token, if the source could not be read to its end. An earlier fault of grammar is reported first. */
  readonly fault?: Fault;
}

type Opener = 'print' | 'tag' | 'comment' | 'lineTag' | 'lineComment';

const quoted = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** The patterns that depend on the delimiters. */
export class Delimiters {
  readonly openers: readonly Opener[];
  readonly opening: RegExp;
  readonly rawStart: RegExp;
  readonly rawEnd: RegExp;

  constructor(readonly options: JinjaOptions) {
    const starts: [Opener, string, string][] = [
      ['print', options.variable_start_string, ''],
      ['lineTag', options.line_statement_prefix, '(?<![^\\n])[ \\t\\v]*'],
      ['lineComment', options.line_comment_prefix, '(?<![^\\S\\n])[^\\S\\n]*'],
      ['comment', options.comment_start_string, ''],
      ['tag', options.block_start_string, ''],
    ];
    const longestFirst = starts.filter(([, start]) => start).sort((a, b) => b[1].length - a[1].length);
    this.openers = longestFirst.map(([opener]) => opener);
    this.opening = new RegExp(longestFirst.map(([, start, lead]) => `(${lead}${quoted(start)})`).join('|'), 'g');
    const end = quoted(options.block_end_string);
    this.rawStart = new RegExp(`\\s*raw\\s*(?:-${end}\\s*|${end})`, 'y');
    this.rawEnd = new RegExp(`${quoted(options.block_start_string)}([-+]?)\\s*endraw\\s*(?=[-+]?${end})`, 'g');
  }
}

const SPACE = /\s*/y;
const NAME =
  /[A-Za-z_\u00a1-\u167f\u1681-\u1fff\u2070-\u2fff\u3001-\ufefe\uff00-\uffff][\w\u00a1-\u167f\u1681-\u1fff\u2070-\u2fff\u3001-\ufefe\uff00-\uffff]*/y;
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);

/** Cuts a source whose lines end in `\n` into tokens, and applies whitespace control on the way. */
export class Lexer {
  private readonly tokens: Token[] = [];
  private readonly options: JinjaOptions;
  private at = 0;
  private line = 1;
  private nextNewline: number;

  constructor(
    private readonly source: string,
    private readonly delimiters: Delimiters,
  ) {
    this.options = delimiters.options;
    this.nextNewline = source.indexOf('\n');
  }

  /** `omitted` is a stretch at the head of the source that is not part of the output. */
  tokenize(omitted?: { readonly start: number; readonly end: number }): Token[] {
    if (omitted) {
      this.data(omitted.start, '+');
      this.at = omitted.end;
    }
    let fault: Fault | undefined;
    try {
      this.scan();
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      fault = error;
    }
    this.tokens.push({ type: 'end', text: '', value: null, line: this.tokens.at(-1)?.line ?? 1, fault });
    return this.tokens;
  }

  private scan(): void {
    const { source } = this;
    const { opening, openers } = this.delimiters;
    while (this.at < source.length) {
      opening.lastIndex = this.at;
      const match = opening.exec(source);
      if (!match) break;
      const opener = openers[match.indexOf(match[0], 1) - 1] as Opener;
      const sign = this.signAt(opening.lastIndex);
      this.data(match.index, opener === 'print' && !sign ? '+' : sign);
      this.at = opening.lastIndex + sign.length;
      this.enter(opener);
    }
    this.data(source.length, '+');
  }

  private currentLine(): number {
    while (this.nextNewline >= 0 && this.nextNewline < this.at) {
      this.line++;
      this.nextNewline = this.source.indexOf('\n', this.nextNewline + 1);
    }
    return this.line;
  }

  private push(type: TokenType, text: string, value: Value = null): void {
    const line = this.currentLine();
    if (this.tokens.push({ type, text, value, line }) > LIMITS.tokens)
      throw syntaxFault(`the template has more tokens than the limit of ${grouped(LIMITS.tokens)}`, line);
  }

  private signAt(index: number): string {
    const character = this.source[index];
    return character === '-' || character === '+' ? character : '';
  }

  private withNewlines(text: string): string {
    return this.options.newline_sequence === '\n' ? text : text.replaceAll('\n', this.options.newline_sequence);
  }

  /** The text up to a delimiter, less the white space that the delimiter's sign or `lstrip_blocks` removes. */
  private data(end: number, sign: string): void {
    let text = this.source.slice(this.at, end);
    if (sign === '-') text = text.trimEnd();
    else if (sign === '' && this.options.lstrip_blocks) {
      const lineStart = text.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || this.at === 0 || this.source[this.at - 1] === '\n';
      if (startsLine && text.slice(lineStart).trim() === '') text = text.slice(0, lineStart);
    }
    if (text) this.push('data', this.withNewlines(text));
  }

  private enter(opener: Opener): void {
    if (opener === 'comment') this.comment();
    else if (opener === 'lineComment') {
      const end = this.source.indexOf('\n', this.at);
      this.at = end < 0 ? this.source.length : end;
    } else if (opener !== 'tag' || !this.raw()) this.code(opener);
  }

  private comment(): void {
    const delimiter = this.options.comment_end_string;
    const end = this.source.indexOf(delimiter, this.at);
    if (end < 0) throw syntaxFault('Missing end of comment tag', this.currentLine());
    this.at = end > this.at && this.signAt(end - 1) ? end - 1 : end;
    this.close(delimiter, true);
  }

  private raw(): boolean {
    const { rawStart, rawEnd } = this.delimiters;
    const start = matchAt(rawStart, this.source, this.at);
    if (!start) return false;
    this.at += start.length;
    rawEnd.lastIndex = this.at;
    const end = rawEnd.exec(this.source);
    if (!end) throw syntaxFault('Missing end of raw directive', this.currentLine());
    this.data(end.index, end[1] as string);
    this.at = rawEnd.lastIndex;
    return this.close(this.options.block_end_string, true);
  }

  /** Passes a closing delimiter, if one is next, and the white space that it removes. */
  private close(delimiter: string, isBlock: boolean): boolean {
    if (this.source[this.at] !== delimiter[0] && this.source[this.at + 1] !== delimiter[0]) return false;
    const sign = this.source.startsWith(delimiter, this.at + 1) ? this.signAt(this.at) : '';
    if ((sign === '+' && !isBlock) || !this.source.startsWith(delimiter, this.at + sign.length)) return false;
    this.at += sign.length + delimiter.length;
    if (sign === '-') this.skipSpace();
    else if (sign === '' && isBlock && this.options.trim_blocks && this.source[this.at] === '\n') this.at++;
    return true;
  }

  private skipSpace(): void {
    if (this.source[this.at] === ' ') this.at++;
    const next = this.source.charCodeAt(this.at);
    if (next > 32 && next < 127) return;
    SPACE.lastIndex = this.at;
    SPACE.test(this.source);
    this.at = SPACE.lastIndex;
  }

  /** A line statement ends with its line, and takes the blank lines after it along. */
  private closeLine(spaceStart: number): boolean {
    if (this.at === this.source.length) return true;
    const lastNewline = this.source.slice(spaceStart, this.at).lastIndexOf('\n');
    if (lastNewline >= 0) this.at = spaceStart + lastNewline + 1;
    return lastNewline >= 0;
  }

  private code(opener: 'print' | 'tag' | 'lineTag'): void {
    const isPrint = opener === 'print';
    const delimiter = isPrint ? this.options.variable_end_string : this.options.block_end_string;
    const brackets: string[] = [];
    this.push(isPrint ? 'print' : 'tag', '');
    for (;;) {
      const spaceStart = this.at;
      this.skipSpace();
      const line = this.currentLine();
      if (
        brackets.length === 0 &&
        (opener === 'lineTag' ? this.closeLine(spaceStart) : this.close(delimiter, !isPrint))
      ) {
        this.tokens.push({ type: isPrint ? 'endPrint' : 'endTag', text: '', value: null, line });
        return;
      }
      if (this.at >= this.source.length) return;
      this.at += this.word(brackets, line);
    }
  }

  /** Reads one token inside a tag, and gives its length. */
  private word(brackets: string[], line: number): number {
    const { source, at } = this;
    const first = source[at] as string;
    if (first >= '0' && first <= '9') {
      const { type, text, value } = readNumber(source, at, line);
      this.push(type, '', value);
      return text.length;
    }
    const end = first === "'" || first === '"' ? endOfString(source, at) : -1;
    if (end >= 0) {
      this.push('string', '', unescapeString(this.withNewlines(source.slice(at + 1, end)), line));
      return end + 1 - at;
    }
    const name = matchAt(NAME, source, at);
    const text = name ?? matchAt(OPERATOR, source, at);
    if (text === undefined) throw syntaxFault(`unexpected char ${repr(first)} at ${at}`, line);
    if (name === undefined) balance(brackets, text, line);
    this.push(name === undefined ? 'operator' : 'name', text);
    return text.length;
  }
}

function balance(brackets: string[], operator: string, line: number): void {
  const closer = CLOSERS.get(operator);
  if (closer) brackets.push(closer);
  else if (operator === ')' || operator === ']' || operator === '}') {
    const expected = brackets.pop();
    if (expected !== operator)
      throw syntaxFault(`unexpected '${operator}'${expected ? `, expected '${expected}'` : ''}`, line);
  }
}
