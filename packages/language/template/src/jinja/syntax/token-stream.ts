import { syntaxFault } from '../faults.ts';
import { LIMITS } from '../limits.ts';
import type { Token, TokenType } from './lexer.ts';

const DESCRIPTIONS: Partial<Record<TokenType, string>> = {
  data: 'template data / text',
  print: 'begin of print statement',
  endPrint: 'end of print statement',
  tag: 'begin of statement block',
  endTag: 'end of statement block',
  end: 'end of template',
};

export const describeToken = ({ type, text }: Token): string => DESCRIPTIONS[type] ?? (text || type);

/** A parser's place among the tokens. */
export class TokenStream {
  current: Token;
  private index = 0;
  private depth = 0;

  constructor(private readonly tokens: readonly Token[]) {
    this.current = this.tokenAt(0);
  }

  get following(): Token {
    return this.tokens[this.index + 1] ?? this.current;
  }

  next(): Token {
    const passed = this.current;
    if (passed.type !== 'end') this.current = this.tokenAt(++this.index);
    return passed;
  }

  isA(type: TokenType): boolean {
    return this.current.type === type;
  }

  /** Whether this name or operator is next. */
  is(text: string): boolean {
    return this.current.text === text && this.current.type !== 'data';
  }

  skip(text: string): boolean {
    if (this.current.text !== text || this.current.type === 'data') return false;
    this.next();
    return true;
  }

  expect(text: string): Token {
    return this.is(text) ? this.next() : this.missing(text);
  }

  expectA(type: TokenType): Token {
    return this.isA(type) ? this.next() : this.missing(DESCRIPTIONS[type] ?? type);
  }

  fail(message: string, line = this.current.line, hint?: string): never {
    throw syntaxFault(message, line, hint);
  }

  /** Every rule that can contain itself passes through here, so that no source overflows the stack. */
  nested<T>(parse: () => T): T {
    if (++this.depth > LIMITS.syntaxDepth) this.fail(`nested deeper than the limit of ${LIMITS.syntaxDepth} levels`);
    const result = parse();
    this.depth--;
    return result;
  }

  private tokenAt(index: number): Token {
    const token = this.tokens[index] as Token;
    if (token.fault) throw token.fault;
    return token;
  }

  private missing(wanted: string): never {
    if (this.isA('end')) this.fail(`unexpected end of template, expected '${wanted}'.`);
    return this.fail(`expected token '${wanted}', got '${describeToken(this.current)}'`);
  }
}
