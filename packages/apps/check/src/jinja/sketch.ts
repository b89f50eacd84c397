import { posix } from 'node:path';
import { fileVariables, type Jinja } from '@saltern/template';
import { isTruthy, str } from '@saltern/values';
import type { SourceFile } from '../source-tree.ts';
import { bind, constantOf, knownOf, type Macro, type Scope } from './known-values.ts';
import { asksForGrain, namesOf, namesSetIn } from './nodes.ts';
import { type Condition, type Line, Page, UNKNOWN } from './page.ts';

export interface Parsed extends SourceFile {
  readonly body: Jinja.Body;
}

/** Finds a template that another names, at the first of these paths. One that is missing is reported unless `isWanted` is off. */
export type Loader = (
  paths: readonly string[],
  from: { file: string; line: number },
  isWanted: boolean,
) => Promise<Parsed | undefined>;

interface Frame {
  readonly page: Page;
  readonly origin: Macro['origin'];
  readonly scope: Scope;
  readonly conditions: readonly Condition[];
  readonly depth: number;
}

type Of<Kind> = Jinja.Statement & { kind: Kind };

const MOST_SKETCHES = 100;
const DEEPEST = 6;
/** Macros that call each other several times would otherwise take time without end. */
const MOST_STATEMENTS = 500_000;
const FILE_VARIABLES = ['tpldir', 'tpldot', 'slspath', 'slsdotpath', 'sls'];

/** A template that asks what exists may well name what does not. */
export const asksWhatExists = ({ text }: { text: string }): boolean => /cp\.(list|stat|hash)_|_exists\b/.test(text);

export function scopeOf(path: string, sls?: string): Scope {
  const folder = posix.dirname(path).replace(/^\.$/, '');
  const own = sls === undefined ? {} : { sls, slspath: folder, slsdotpath: folder.replaceAll('/', '.') };
  return new Map(
    [...fileVariables(path), ...Object.entries(own)].map(([name, value]) => [name, { value: String(value) }]),
  );
}

/**
 * Draws what a template may render to, without running it: unknown values as a mark, each loop once, and as many
 * sketches as it takes for every branch to be in one.
 */
export class Sketcher {
  /** Some branch is in none of the sketches. */
  isCutShort = false;
  private readonly drawn = new Set<Jinja.Body>();
  private readonly modules = new Map<string, Scope>();
  private statements = 0;

  constructor(private readonly load: Loader) {}

  async sketches(template: Parsed, first: Scope, depth = 0): Promise<{ pages: Line[][]; scope: Scope }> {
    const pages: Line[][] = [];
    for (;;) {
      const frame = { page: new Page(depth === 0), origin: template, scope: new Map(first), conditions: [], depth };
      const isComplete = await this.draw(template.body, frame);
      pages.push(frame.page.finish());
      const isSpent = pages.length >= MOST_SKETCHES || this.statements > MOST_STATEMENTS;
      this.isCutShort ||= isSpent;
      if (isComplete || isSpent) return { pages, scope: frame.scope };
    }
  }

  /** True once every branch below has been drawn, now or before. */
  private async draw(body: Jinja.Body, frame: Frame): Promise<boolean> {
    let isComplete = true;
    for (const statement of body) {
      if (++this.statements > MOST_STATEMENTS) return true;
      if ((await this.drawStatement(statement, frame)) === false) isComplete = false;
    }
    return isComplete;
  }

  private async drawStatement(statement: Jinja.Statement, frame: Frame): Promise<boolean | undefined> {
    const { page, scope, origin, conditions } = frame;
    const pen = { file: origin.file, line: statement.line, conditions };
    switch (statement.kind) {
      case 'text':
        page.write(statement.text, pen, true);
        return true;
      case 'print': {
        const { value: printed } = statement;
        if (printed.kind === 'call') page.expectLines(pen);
        const callee = printed.kind === 'call' ? knownOf(printed.callee, scope) : undefined;
        if (printed.kind === 'call' && callee && 'macro' in callee && frame.depth < DEEPEST)
          return this.drawMacro(callee.macro, printed.args, frame);
        const value = constantOf(printed, scope);
        page.write(value === undefined ? UNKNOWN : str(value), pen, false);
        return true;
      }
      case 'if':
        return this.drawOneOf(this.optionsOf(statement, scope), statement, frame);
      case 'for':
        return this.drawOneOf(
          [statement.body, statement.otherwise].map((body) => ({ body, isByGrain: false })),
          statement,
          frame,
        );
      case 'with': {
        const inner = new Map(scope);
        for (const name of statement.targets.flatMap(namesOf)) inner.delete(name);
        return this.draw(statement.body, { ...frame, scope: inner });
      }
      case 'block':
      case 'autoescape':
      case 'profile':
        return this.draw(statement.body, frame);
      case 'set':
      case 'capture': {
        const known =
          statement.kind === 'set' && statement.target.kind === 'name' ? knownOf(statement.value, scope) : undefined;
        for (const name of namesOf(statement.target)) bind(scope, name, known);
        return true;
      }
      case 'macro':
        bind(scope, statement.macro.name, { macro: { shape: statement.macro, scope, origin } });
        return true;
      case 'import':
      case 'from':
        await this.takeImport(statement, frame);
        return true;
      case 'include':
      case 'extends':
      case 'filter':
      case 'call': {
        const named = 'template' in statement ? await this.find(statement, frame) : undefined;
        if (named && statement.kind === 'include' && frame.depth < DEEPEST) {
          const inner = statement.withContext ? new Map(scope) : scopeOf(named.path);
          return this.draw(named.body, { ...frame, origin: named, scope: inner, depth: frame.depth + 1 });
        }
        page.write(UNKNOWN, pen, false);
        return true;
      }
      default:
        return true;
    }
  }

  private optionsOf({ branches, otherwise }: Of<'if'>, scope: Scope): Condition[] {
    const options: Condition[] = [];
    for (const { test, body } of branches) {
      const value = constantOf(test, scope);
      if (value === undefined || isTruthy(value)) options.push({ body, isByGrain: asksForGrain(test) });
      if (isTruthy(value)) return options;
    }
    return [...options, { body: otherwise, isByGrain: false }];
  }

  private async drawOneOf(all: readonly Condition[], whole: Of<'if' | 'for'>, frame: Frame): Promise<boolean> {
    const options = all.filter(({ body }) => body.length > 0);
    const chosen = options.find(({ body }) => !this.drawn.has(body)) ?? options[0];
    const uncertain = namesSetIn(whole);
    const scope = new Map(frame.scope);
    if (whole.kind === 'for') for (const name of uncertain) scope.delete(name);
    if (chosen && (await this.draw(chosen.body, { ...frame, scope, conditions: [...frame.conditions, chosen] })))
      this.drawn.add(chosen.body);
    if (whole.kind === 'if') for (const name of uncertain) frame.scope.delete(name);
    return options.every(({ body }) => this.drawn.has(body));
  }

  private drawMacro({ shape, origin, ...macro }: Macro, args: Jinja.Arguments, frame: Frame): Promise<boolean> {
    const scope = new Map(macro.scope);
    for (const [index, { name, fallback }] of shape.parameters.entries()) {
      const given = args.positional[index] ?? args.keywords.find(([keyword]) => keyword === name)?.[1];
      const otherwise = fallback && !args.spread && !args.spreadKeywords ? knownOf(fallback, scope) : undefined;
      bind(scope, name, given ? knownOf(given, frame.scope) : otherwise);
    }
    return this.draw(shape.body, { ...frame, origin, scope, depth: frame.depth + 1 });
  }

  private async find(use: Of<'import' | 'from' | 'include' | 'extends'>, frame: Frame): Promise<Parsed | undefined> {
    const { origin, scope, conditions } = frame;
    const name = constantOf(use.template, scope);
    if (typeof name !== 'string') return undefined;
    const folder = constantOf({ kind: 'name', name: 'tpldir' }, scope);
    const folders = [posix.dirname(origin.path), str(folder ?? '.')];
    const paths = /^\.\.?\//.test(name) ? folders.map((start) => posix.join(start, name)) : [name];
    const isOptional =
      ('ignoreMissing' in use && use.ignoreMissing) || (conditions.length > 0 && asksWhatExists(origin));
    return this.load(paths, { file: origin.file, line: use.line }, !isOptional);
  }

  private async takeImport(use: Of<'import' | 'from'>, frame: Frame): Promise<void> {
    const named = await this.find(use, frame);
    let module: Scope | undefined;
    if (named && frame.depth < DEEPEST) {
      const inherited = [...frame.scope].filter(([name]) => FILE_VARIABLES.includes(name));
      const first = use.withContext ? new Map(inherited) : scopeOf(named.path);
      const key = JSON.stringify([named.path, [...first]]);
      if (!this.modules.has(key)) this.modules.set(key, (await this.sketches(named, first, frame.depth + 1)).scope);
      module = this.modules.get(key);
    }
    if (use.kind === 'import') bind(frame.scope, use.alias, module && !use.format ? { module } : undefined);
    else for (const [name, alias] of use.names) bind(frame.scope, alias, module?.get(name));
  }
}
