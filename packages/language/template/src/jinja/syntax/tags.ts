import type { Parser, TagParser } from './parser.ts';
import type { Application, Block, Branch, DataFormat, Expression, MacroShape, Target } from './tree.ts';

const parseIf: TagParser = (parser, line) => {
  const { tokens, expressions } = parser;
  const { guarded } = expressions;
  expressions.guarded = true;
  const branches: Branch[] = [];
  let ending: string;
  do {
    const at = tokens.current.line;
    const test = expressions.tuple(() => expressions.unconditional());
    branches.push({ line: branches.length === 0 ? line : at, test, body: parser.bodyUntil('elif', 'else', 'endif') });
    ending = tokens.next().text;
  } while (ending === 'elif');
  const otherwise = ending === 'else' ? parser.bodyUntil('endif') : [];
  if (ending === 'else') tokens.next();
  expressions.guarded = guarded;
  return { kind: 'if', line, branches, otherwise };
};

const assigns = (target: Target, name: string): boolean =>
  target.kind === 'unpack' ? target.targets.some((part) => assigns(part, name)) : target.name === name;

const parseFor: TagParser = (parser, line) => {
  const { tokens, expressions } = parser;
  const target = parser.target();
  if (assigns(target, 'loop')) tokens.fail("Can't assign to special loop variable in for-loop target");
  tokens.expect('in');
  const items = expressions.tuple(() => expressions.unconditional());
  const condition = tokens.skip('if') ? expressions.expression() : undefined;
  const recursive = tokens.skip('recursive');
  const body = parser.scopeUntil(['endfor', 'else'], true);
  const otherwise = tokens.next().text === 'else' ? parser.scope('endfor', recursive ? false : undefined) : [];
  return { kind: 'for', line, target, items, condition, recursive, body, otherwise };
};

const loopControl =
  (kind: 'break' | 'continue'): TagParser =>
  ({ surroundings, tokens }, line) =>
    surroundings.inLoop ? { kind, line } : tokens.fail(`'${kind}' outside loop`, line);

function moreFilters({ tokens, expressions }: Parser, filters: Application[]): Application[] {
  while (tokens.skip('|')) filters.push(expressions.filter());
  return filters;
}

function setTarget(parser: Parser): Target {
  const { tokens } = parser;
  if (tokens.following.text !== '.') return parser.target();
  const name = tokens.expectA('name').text;
  tokens.next();
  return { kind: 'member', name, attribute: tokens.expectA('name').text };
}

const parseSet: TagParser = (parser, line) => {
  const target = setTarget(parser);
  if (parser.tokens.skip('=')) return { kind: 'set', line, target, value: parser.expressions.tuple() };
  return { kind: 'capture', line, target, filters: moreFilters(parser, []), body: parser.scope('endset') };
};

const parseWith: TagParser = (parser, line) => {
  const { tokens } = parser;
  const targets: Target[] = [];
  const values: Expression[] = [];
  while (!tokens.isA('endTag')) {
    if (targets.length > 0) tokens.expect(',');
    targets.push(parser.target());
    tokens.expect('=');
    values.push(parser.expressions.expression());
  }
  return { kind: 'with', line, targets, values, body: parser.scope('endwith') };
};

function parameterList(parser: Parser): MacroShape['parameters'] {
  const { tokens } = parser;
  const parameters = new Map<string, Expression | undefined>();
  let fallback: Expression | undefined;
  tokens.expect('(');
  while (!tokens.skip(')')) {
    if (parameters.size > 0) tokens.expect(',');
    const name = parser.assignableName();
    if (parameters.has(name)) tokens.fail(`duplicate argument '${name}' in macro definition`);
    if (tokens.skip('=')) fallback = parser.expressions.expression();
    else if (fallback) tokens.fail('non-default argument follows default argument');
    parameters.set(name, fallback);
  }
  return Array.from(parameters, ([name, fallback]) => ({ name, fallback }));
}

function macroShape(parser: Parser, name: string, parameters: MacroShape['parameters'], endTag: string): MacroShape {
  const { names } = parser.expressions;
  const [start, { line }] = [names.length, parser.tokens.current];
  const body = parser.scope(endTag, false);
  const takes = (special: string): boolean =>
    names.includes(special, start) && !parameters.some((own) => own.name === special);
  return {
    line,
    name,
    parameters,
    body,
    takes: { varargs: takes('varargs'), kwargs: takes('kwargs'), caller: takes('caller') },
  };
}

const parseMacro: TagParser = (parser, line) => ({
  kind: 'macro',
  line,
  macro: macroShape(parser, parser.assignableName(), parameterList(parser), 'endmacro'),
});

const parseCall: TagParser = (parser, line) => {
  const parameters = parser.tokens.is('(') ? parameterList(parser) : [];
  const call = parser.expressions.expression();
  if (call.kind !== 'call') return parser.tokens.fail('expected call', line);
  return { kind: 'call', line, call, caller: macroShape(parser, 'caller', parameters, 'endcall') };
};

const parseBlock: TagParser = (parser, line) => {
  const { tokens, blocks } = parser;
  const name = tokens.expectA('name').text;
  const [scoped, required] = [tokens.skip('scoped'), tokens.skip('required')];
  if (tokens.is('-')) {
    tokens.fail(
      'Block names in Jinja have to be valid Python identifiers and may not contain hyphens, use an underscore instead.',
    );
  }
  const body = parser.scope('endblock', false);
  if (required && body.some((part) => part.kind !== 'text' || part.text.trim() !== '')) {
    tokens.fail('Required blocks can only contain comments or whitespace');
  }
  tokens.skip(name);
  if (blocks.has(name)) tokens.fail(`block '${name}' defined twice`, line);
  const block: Block = { kind: 'block', line, name, scoped, required, body };
  blocks.set(name, block);
  return block;
};

const parseExtends: TagParser = ({ surroundings, tokens, expressions }, line) =>
  surroundings.topLevel
    ? { kind: 'extends', line, template: expressions.expression() }
    : tokens.fail('cannot use extend from a non top-level scope', line);

/** `with context` or `without context`, if one is next. */
function contextClause({ tokens }: Parser): boolean | undefined {
  if (tokens.following.text !== 'context' || !(tokens.is('with') || tokens.is('without'))) return undefined;
  const withContext = tokens.next().text === 'with';
  tokens.next();
  return withContext;
}

const parseInclude: TagParser = (parser, line) => {
  const { tokens } = parser;
  const template = parser.expressions.expression();
  const ignoreMissing = tokens.following.text === 'missing' && tokens.skip('ignore') && tokens.skip('missing');
  return { kind: 'include', line, template, ignoreMissing, withContext: contextClause(parser) ?? true };
};

const parseImport =
  (format?: DataFormat): TagParser =>
  (parser, line) => {
    const template = parser.expressions.expression();
    parser.tokens.expect('as');
    return {
      kind: 'import',
      line,
      template,
      format,
      alias: parser.assignableName(),
      withContext: contextClause(parser) ?? false,
    };
  };

const parseFrom: TagParser = (parser, line) => {
  const { tokens } = parser;
  const template = parser.expressions.expression();
  tokens.expect('import');
  const names: [string, string][] = [];
  let withContext = contextClause(parser);
  while (withContext === undefined) {
    const name = parser.assignableName();
    if (name.startsWith('_')) tokens.fail('names starting with an underline can not be imported');
    names.push([name, tokens.skip('as') ? parser.assignableName() : name]);
    withContext = tokens.skip(',') ? contextClause(parser) : (contextClause(parser) ?? false);
  }
  return { kind: 'from', line, template, names, withContext };
};

const parseLoad =
  (format: DataFormat): TagParser =>
  (parser, line) => {
    parser.tokens.expect('as');
    const filters = [{ name: `load_${format}`, args: { positional: [], keywords: [] } }];
    return { kind: 'capture', line, target: parser.target(), filters, body: parser.scope('endload') };
  };

const parseProfile: TagParser = (parser, line) => {
  parser.tokens.expect('as');
  const label = parser.expressions.expression();
  const body = parser.bodyUntil('endprofile');
  parser.tokens.next();
  return { kind: 'profile', line, label, body };
};

const parsePrint: TagParser = ({ tokens, expressions }, line) => {
  const items: Expression[] = [];
  while (!tokens.isA('endTag')) {
    if (items.length > 0) tokens.expect(',');
    items.push(expressions.expression());
  }
  return { kind: 'print', line, value: { kind: 'concat', items } };
};

export const TAGS: ReadonlyMap<string, TagParser> = new Map(
  Object.entries<TagParser>({
    if: parseIf,
    for: parseFor,
    break: loopControl('break'),
    continue: loopControl('continue'),
    set: parseSet,
    do: ({ expressions }, line) => ({ kind: 'do', line, value: expressions.tuple() }),
    print: parsePrint,
    with: parseWith,
    filter: (parser, line) => ({
      kind: 'filter',
      line,
      filters: moreFilters(parser, [parser.expressions.filter()]),
      body: parser.scope('endfilter'),
    }),
    autoescape: (parser, line) => ({
      kind: 'autoescape',
      line,
      enabled: parser.expressions.expression(),
      body: parser.scope('endautoescape'),
    }),
    macro: parseMacro,
    call: parseCall,
    block: parseBlock,
    extends: parseExtends,
    include: parseInclude,
    import: parseImport(),
    from: parseFrom,
    import_yaml: parseImport('yaml'),
    import_json: parseImport('json'),
    import_text: parseImport('text'),
    load_yaml: parseLoad('yaml'),
    load_json: parseLoad('json'),
    load_text: parseLoad('text'),
    profile: parseProfile,
  }),
);
