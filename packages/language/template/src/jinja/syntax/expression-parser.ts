import type { Value } from '@saltern/values';
import { describeToken, type TokenStream } from './token-stream.ts';
import type {
  Application,
  Arguments,
  ArithmeticOperator,
  ComparisonOperator,
  Expression,
  Requirement,
} from './tree.ts';

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS = new Set(['==', '!=', '<', '<=', '>', '>=', 'in']);
const NONE: Expression = { kind: 'constant', value: null };
const NO_ARGUMENTS: Arguments = { positional: [], keywords: [] };

const [OR, AND, NOT, COMPARISON, SUM, CONCAT, PRODUCT, POWER] = [1, 2, 3, 4, 5, 6, 7, 8] as const;
const PRECEDENCE = new Map<string, number>([
  ['or', OR],
  ['and', AND],
  ...Array.from(COMPARISONS, (operator) => [operator, COMPARISON] as const),
  ['not', COMPARISON],
  ['+', SUM],
  ['-', SUM],
  ['~', CONCAT],
  ['*', PRODUCT],
  ['/', PRODUCT],
  ['//', PRODUCT],
  ['%', PRODUCT],
  ['**', POWER],
]);

export const isConstantName = (name: string): boolean => CONSTANTS.has(name);

export class ExpressionParser {
  /** The variables read so far, in order. */
  readonly names: string[] = [];
  /** Under a condition, an unknown filter or test is an error only if it is reached. */
  readonly requirements: Requirement[] = [];
  /** Guarded or not. */
  usesFilterOrTest = false;
  guarded = false;

  constructor(private readonly tokens: TokenStream) {}

  expression(): Expression {
    return this.tokens.nested(() => {
      const required = this.requirements.length;
      let result = this.unconditional();
      while (this.tokens.skip('if')) {
        const test = this.unconditional();
        result = { kind: 'choice', test, yes: result, no: this.tokens.skip('else') ? this.expression() : undefined };
        this.requirements.length = required;
      }
      return result;
    });
  }

  /** An expression that leaves a following `if` alone. */
  unconditional(): Expression {
    return this.binary(OR);
  }

  /** One item, or a tuple if there is a comma. */
  tuple(item: () => Expression = () => this.expression(), inBrackets = false): Expression {
    const { tokens } = this;
    const items: Expression[] = [];
    while (!tokens.isA('endPrint') && !tokens.isA('endTag') && !tokens.is(')')) {
      items.push(item());
      if (!tokens.skip(',')) return items.length === 1 ? (items[0] as Expression) : { kind: 'tuple', items };
    }
    if (items.length === 0 && !inBrackets)
      tokens.fail(`Expected an expression, got '${describeToken(tokens.current)}'`);
    return { kind: 'tuple', items };
  }

  /** A filter's name and arguments. */
  filter(): Application {
    const name = this.dottedName('filter');
    return { name, args: this.tokens.is('(') ? this.arguments() : NO_ARGUMENTS };
  }

  /** Every operator binds to the left, `**` too. */
  private binary(weakest: number): Expression {
    const { tokens } = this;
    let left: Expression =
      weakest <= NOT && tokens.skip('not')
        ? { kind: 'not', operand: tokens.nested(() => this.binary(NOT)) }
        : this.filtered(this.unary());
    for (;;) {
      const operator = tokens.current.text;
      const level = PRECEDENCE.get(operator) ?? 0;
      if (level < weakest || (operator === 'not' && tokens.following.text !== 'in')) return left;
      if (level === COMPARISON) left = this.comparison(left);
      else if (level === CONCAT) {
        const items: Expression[] = [left];
        while (tokens.skip('~')) items.push(this.binary(PRODUCT));
        left = { kind: 'concat', items };
      } else {
        tokens.next();
        const right = this.binary(level + 1);
        left =
          operator === 'or' || operator === 'and'
            ? { kind: operator, left, right }
            : { kind: 'arithmetic', operator: operator as ArithmeticOperator, left, right };
      }
    }
  }

  private comparison(first: Expression): Expression {
    const { tokens } = this;
    const links: [ComparisonOperator, Expression][] = [];
    for (;;) {
      const negated = tokens.following.text === 'in' && tokens.skip('not');
      if (!COMPARISONS.has(tokens.current.text)) return { kind: 'compare', first, links };
      const operator = tokens.next().text as ComparisonOperator;
      links.push([negated ? 'not in' : operator, this.binary(SUM)]);
    }
  }

  private unary(): Expression {
    const { tokens } = this;
    if (!tokens.is('-') && !tokens.is('+')) return this.postfix(this.primary());
    return { kind: tokens.next().text === '-' ? 'negate' : 'plus', operand: tokens.nested(() => this.unary()) };
  }

  private primary(): Expression {
    const { tokens } = this;
    const token = tokens.next();
    if (token.type === 'name') {
      const value = CONSTANTS.get(token.text);
      if (value !== undefined) return { kind: 'constant', value };
      this.names.push(token.text);
      return { kind: 'name', name: token.text };
    }
    if (token.type === 'string') {
      let value = token.value as string;
      while (tokens.isA('string')) value += tokens.next().value as string;
      return { kind: 'constant', value };
    }
    if (token.type === 'integer' || token.type === 'float') return { kind: 'constant', value: token.value };
    if (token.text === '(') {
      const inner = this.tuple(undefined, true);
      tokens.expect(')');
      return inner;
    }
    if (token.text !== '[' && token.text !== '{') tokens.fail(`unexpected '${describeToken(token)}'`, token.line);
    const items: Expression[] = [];
    this.separated(token.text === '[' ? ']' : '}', () => {
      items.push(this.expression());
      if (token.text === '[') return;
      tokens.expect(':');
      items.push(this.expression());
    });
    return { kind: token.text === '[' ? 'list' : 'dict', items };
  }

  /** Items between commas, of which one may trail, up to and including the closing bracket. */
  private separated(closer: string, item: () => void): void {
    while (!this.tokens.skip(closer)) {
      item();
      if (!this.tokens.is(closer)) this.tokens.expect(',');
    }
  }

  private postfix(start: Expression): Expression {
    const { tokens } = this;
    for (let owner = start; ; ) {
      if (tokens.skip('.')) {
        const { type, text, value, line } = tokens.next();
        if (type === 'name') owner = { kind: 'attribute', owner, name: text };
        else if (type === 'integer') owner = { kind: 'item', owner, key: { kind: 'constant', value } };
        else tokens.fail('expected name or number', line);
      } else if (tokens.skip('[')) owner = this.subscript(owner);
      else if (tokens.is('(')) owner = { kind: 'call', callee: owner, args: this.arguments() };
      else return owner;
    }
  }

  private subscript(owner: Expression): Expression {
    const { tokens } = this;
    const bound = (): Expression => (tokens.is(':') || tokens.is(']') ? NONE : this.expression());
    const items = tokens.is(']') ? [] : [bound()];
    if (tokens.skip(':')) {
      items.push(bound(), tokens.skip(':') ? bound() : NONE);
      tokens.expect(']');
      return { kind: 'slice', items: [owner, ...items] };
    }
    while (!tokens.skip(']')) {
      tokens.expect(',');
      items.push(this.expression());
    }
    return { kind: 'item', owner, key: items.length === 1 ? (items[0] as Expression) : { kind: 'tuple', items } };
  }

  private filtered(start: Expression): Expression {
    const { tokens } = this;
    for (let operand = start; ; ) {
      if (tokens.skip('|')) operand = { kind: 'filter', operand, ...this.filter() };
      else if (tokens.skip('is')) operand = this.test(operand);
      else if (tokens.is('(')) operand = { kind: 'call', callee: operand, args: this.arguments() };
      else return operand;
    }
  }

  private test(operand: Expression): Expression {
    const negated = this.tokens.skip('not');
    const test: Expression = { kind: 'test', operand, name: this.dottedName('test'), args: this.testArguments() };
    return negated ? { kind: 'not', operand: test } : test;
  }

  /** A test may take one argument without brackets, as in `is divisibleby 3`. */
  private testArguments(): Arguments {
    const { tokens } = this;
    if (tokens.is('(')) return this.arguments();
    if (tokens.is('is')) tokens.fail('You cannot chain multiple tests with is');
    const { type, text } = tokens.current;
    const isLiteral = type === 'string' || type === 'integer' || type === 'float' || text === '[' || text === '{';
    const isName = type === 'name' && text !== 'else' && text !== 'or' && text !== 'and';
    return isLiteral || isName ? { positional: [this.postfix(this.primary())], keywords: [] } : NO_ARGUMENTS;
  }

  private dottedName(kind: Requirement['kind']): string {
    const { text, line } = this.tokens.expectA('name');
    let name = text;
    while (this.tokens.skip('.')) name += `.${this.tokens.expectA('name').text}`;
    this.usesFilterOrTest = true;
    if (!this.guarded) this.requirements.push({ kind, name, line });
    return name;
  }

  private arguments(): Arguments {
    const { tokens } = this;
    const { line } = tokens.expect('(');
    const positional: Expression[] = [];
    const keywords = new Map<string, Expression>();
    let spread: Expression | undefined;
    let spreadKeywords: Expression | undefined;
    const refuseIf = (misplaced: unknown): void => {
      if (misplaced) tokens.fail('invalid syntax for function call expression', line);
    };
    this.separated(')', () => {
      refuseIf(spreadKeywords);
      if (tokens.skip('**')) spreadKeywords = this.expression();
      else if (tokens.skip('*')) {
        refuseIf(spread);
        spread = this.expression();
      } else if (tokens.isA('name') && tokens.following.text === '=') {
        const name = tokens.next().text;
        if (keywords.has(name)) tokens.fail(`keyword argument repeated: ${name}`);
        tokens.next();
        keywords.set(name, this.expression());
      } else {
        refuseIf(spread || keywords.size > 0);
        positional.push(this.expression());
      }
    });
    return { positional, keywords: [...keywords], spread, spreadKeywords };
  }
}
