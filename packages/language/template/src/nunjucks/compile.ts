/// <reference path="./nunjucks.d.ts" />

import { messageOf, type Place } from '@saltern/values';
import nunjucks, { type Node } from 'nunjucks';
import transformer from 'nunjucks/src/transformer.js';
import { RenderError } from '../render-error.ts';

export interface Compiled {
  readonly path?: string;
  /** As the library's `Template` takes it. */
  readonly code: unknown;
  /** The variables that it names. */
  readonly names: ReadonlySet<string>;
  /** The texts that it spells in expressions. */
  readonly literals: ReadonlySet<string>;
}

const TAKE_UNDEFINED = ['default', 'd', 'defined', 'undefined'];
const PULL_IN = ['Include', 'Import', 'FromImport', 'Extends'];

function spellingOf({ typename, value, target, val }: Node): string {
  if (typename === 'Symbol') return String(value);
  if (typename !== 'LookupVal' || !target || !val) return '(...)';
  return spellingOf(target) + (val.typename === 'Literal' ? `.${val.value}` : '[...]');
}

/** The operand that may be undefined, of a node that has one. */
function lenientOperandOf(node: Node): unknown {
  if (node.typename === 'Set') return node.value;
  if (node.typename === 'Is') return TAKE_UNDEFINED.includes(String(node.right?.value)) && node.left;
  return node.typename === 'Filter' && TAKE_UNDEFINED.includes(String(node.name?.value)) && node.args?.children?.[0];
}

/**
 * The library's compiler, with calls to our `Pass`, which the code knows as `env`, around some nodes. By itself the
 * library lets an undefined value pass unless it is printed, and knows no line for most errors or for any output.
 * This leans on its private methods, so package.json names one version.
 */
class WatchingCompiler extends nunjucks.compiler.Compiler {
  readonly names = new Set<string>();
  readonly literals = new Set<string>();
  private readonly lenient = new Set<unknown>();
  /** Those whose member, item or method is asked for. */
  private readonly lookedInto = new Set<unknown>();

  constructor(private readonly path?: string) {
    super(path);
  }

  override compile(node: Node, frame?: unknown): void {
    const { typename } = node;
    const place = `${JSON.stringify(this.path)}, ${node.lineno + 1}`;
    const between = (before: string, after: string): void => {
      this._emit(before);
      super.compile(node, frame);
      this._emit(after);
    };
    if (this.lookedInto.delete(node)) {
      this._emit('env.refusingTokens(');
      this.compile(node, frame);
      this._emit(`, 'a method or an index', ${place})`);
      return;
    }
    if (typename === 'LookupVal') this.lookedInto.add(node.target);
    this.lenient.add(lenientOperandOf(node));
    if (typename === 'Symbol') this.names.add(String(node.value));
    if (typename === 'Literal') this.literals.add(String(node.value));

    if (typename === 'Output') for (const child of node.children ?? []) this.output(child, node, frame);
    else if ((typename === 'Symbol' || typename === 'LookupVal') && !this.lenient.has(node))
      between('env.defined(', `, ${JSON.stringify(spellingOf(node))}, ${place})`);
    else if (typename === 'Filter') between(`(env.reach(${place}), `, ')');
    else if (typename === 'FunCall') between(`(env.reach(${place}), env.enclose(env.pieces.length, `, '))');
    else if (typename === 'Capture') between('env.enclose(env.pieces.length, ', ')');
    else if (typename === 'Super') {
      const start = this._tmpid();
      between(`var ${start} = env.pieces.length;`, `env.enclose(${start}, ${node.symbol?.value});`);
    } else if (PULL_IN.includes(typename)) {
      // What an imported file prints is dropped.
      const start = this._tmpid();
      const after = typename.endsWith('Import') ? `env.pieces.length = ${start};` : '';
      between(`env.reach(${place}); var ${start} = env.pieces.length;`, after);
    } else super.compile(node, frame);
  }

  /** What a template that extends another prints outside its blocks is dropped too. */
  override _compileChildren(node: Node, frame: unknown): void {
    if (node.typename === 'Root') this._emit('var firstPiece = env.pieces.length;');
    super._compileChildren(node, frame);
    if (node.typename === 'Root') this._emit('if (parentTemplate) env.pieces.length = firstPiece;');
  }

  private output(child: Node, parent: Node, frame: unknown): void {
    const isText = child.typename === 'TemplateData';
    this._emit(`${this.buffer} += env.${isText ? 'write' : 'print'}(`);
    this.compile(child, frame);
    this._emit(`, ${JSON.stringify(this.path)}, ${(isText ? child : parent).lineno + 1});\n`);
  }
}

/** Like Jinja's, the message has the line, and the place has the file. */
export function nunjucksError(kind: string, message: string, place: Place, root?: string): RenderError {
  const line = place.line === undefined ? '' : `; line ${place.line}`;
  const file = place.file === undefined || place.file === root ? '' : ` of ${place.file}`;
  const [first, ...more] = message.split('\n');
  return new RenderError([`Nunjucks ${kind}: ${first}${line}${file}`, ...more].join('\n'), { place });
}

/** `root` is the file that is being rendered. None of the template is run. */
export function compileNunjucks(source: string, path?: string, root = path): Compiled {
  try {
    const compiler = new WatchingCompiler(path);
    compiler.compile(transformer.transform(nunjucks.parser.parse(source)));
    return { path, code: new Function(compiler.getCode())(), names: compiler.names, literals: compiler.literals };
  } catch (error) {
    // The parser names no line when the file ends too early.
    const line = (error as { lineno?: number }).lineno || source.trimEnd().split('\n').length;
    throw nunjucksError('syntax error', messageOf(error), { file: path, line }, root);
  }
}
