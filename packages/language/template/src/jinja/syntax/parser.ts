import { didYouMean } from '@saltern/values';
import { ExpressionParser, isConstantName } from './expression-parser.ts';
import type { Token } from './lexer.ts';
import { TokenStream } from './token-stream.ts';
import type { Block, Body, Program, Statement, Target } from './tree.ts';

/** What the tags around a statement allow in it. */
interface Surroundings {
  readonly inLoop: boolean;
  readonly topLevel: boolean;
}

export type TagParser = (parser: Parser, line: number) => Statement;

const listed = (tags: readonly string[]): string => tags.map((tag) => `'${tag}'`).join(' or ');

/** The structure of a template. What each tag holds is in `tags.ts`. */
export class Parser {
  readonly tokens: TokenStream;
  readonly expressions: ExpressionParser;
  readonly blocks = new Map<string, Block>();
  surroundings: Surroundings = { inLoop: false, topLevel: true };
  private readonly openTags: string[] = [];
  private readonly awaitedTags: (readonly string[])[] = [];

  constructor(
    tokens: readonly Token[],
    private readonly tags: ReadonlyMap<string, TagParser>,
  ) {
    this.tokens = new TokenStream(tokens);
    this.expressions = new ExpressionParser(this.tokens);
  }

  program(): Program {
    const body = this.statements([]);
    const { names, requirements, usesFilterOrTest } = this.expressions;
    return { body, blocks: this.blocks, names: new Set(names), requirements, usesFilterOrTest };
  }

  /** The rest of the current tag and what follows it, up to the name of one of the end tags. */
  bodyUntil(...endTags: string[]): Body {
    const { tokens } = this;
    tokens.skip(':');
    tokens.expectA('endTag');
    this.awaitedTags.push(endTags);
    const body = tokens.nested(() => this.statements(endTags));
    if (tokens.isA('end')) this.misplaced();
    this.awaitedTags.pop();
    return body;
  }

  /** As `bodyUntil`, for a body with variables of its own. */
  scopeUntil(endTags: string[], inLoop = this.surroundings.inLoop): Body {
    const [outer, guarded] = [this.surroundings, this.expressions.guarded];
    this.surroundings = { inLoop, topLevel: false };
    this.expressions.guarded = false;
    const body = this.bodyUntil(...endTags);
    [this.surroundings, this.expressions.guarded] = [outer, guarded];
    return body;
  }

  /** A body with variables of its own, and its end tag. */
  scope(endTag: string, inLoop?: boolean): Body {
    const body = this.scopeUntil([endTag], inLoop);
    this.tokens.next();
    return body;
  }

  assignableName(): string {
    const { text, line } = this.tokens.expectA('name');
    return isConstantName(text) ? this.tokens.fail("can't assign to 'const'", line) : text;
  }

  /** A name, or names to unpack into. */
  target(): Target {
    const { tokens } = this;
    const targets: Target[] = [];
    do {
      if (tokens.is(')') || (targets.length > 0 && tokens.isA('endTag'))) break;
      targets.push(this.singleTarget());
      if (targets.length === 1 && !tokens.is(',')) return targets[0] as Target;
    } while (tokens.skip(','));
    return { kind: 'unpack', targets };
  }

  private singleTarget(): Target {
    const { tokens } = this;
    if (tokens.skip('(')) {
      const inner = tokens.nested(() => this.target());
      tokens.expect(')');
      return inner;
    }
    if (tokens.isA('name')) return { kind: 'name', name: this.assignableName() };
    const { line } = tokens.current;
    const { kind } = this.expressions.tuple();
    return tokens.fail(`can't assign to '${kind === 'constant' ? 'const' : kind}'`, line);
  }

  private statements(endTags: readonly string[]): Body {
    const { tokens } = this;
    const body: Statement[] = [];
    while (!tokens.isA('end')) {
      const { type, text, line } = tokens.next();
      if (type === 'data') body.push({ kind: 'text', line, text });
      else if (type === 'print') {
        body.push({ kind: 'print', line: tokens.current.line, value: this.expressions.tuple() });
        tokens.expectA('endPrint');
      } else if (endTags.includes(tokens.current.text)) break;
      else {
        body.push(this.tag());
        tokens.expectA('endTag');
      }
    }
    return body;
  }

  private tag(): Statement {
    const { type, text, line } = this.tokens.current;
    if (type !== 'name') this.tokens.fail('tag name expected');
    const parse = this.tags.get(text) ?? this.misplaced(text);
    this.tokens.next();
    this.openTags.push(text);
    const statement = parse(this, line);
    this.openTags.pop();
    return statement;
  }

  /** Reports a tag that has no place here or, without one, the end of the template. */
  private misplaced(tag?: string): never {
    const sentences = [tag === undefined ? 'Unexpected end of template.' : `Encountered unknown tag '${tag}'.`];
    const awaited = this.awaitedTags.at(-1) ?? [];
    const closesOuter = this.awaitedTags.some((tags) => tag !== undefined && tags.includes(tag));
    if (closesOuter) {
      sentences.push(
        `You probably made a nesting mistake. Jinja is expecting this tag, but currently looking for ${listed(awaited)}.`,
      );
    } else if (awaited.length > 0) sentences.push(`Jinja was looking for the following tags: ${listed(awaited)}.`);
    if (this.openTags.length > 0)
      sentences.push(`The innermost block that needs to be closed is '${this.openTags.at(-1)}'.`);
    const hint = tag === undefined || closesOuter ? undefined : didYouMean(tag, [...awaited, ...this.tags.keys()]);
    return this.tokens.fail(sentences.join(' '), undefined, hint);
  }
}
