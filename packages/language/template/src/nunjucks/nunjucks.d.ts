// What we use of the library. The published types leave out its parser and compiler.
declare module 'nunjucks' {
  export interface Node {
    readonly typename: string;
    /** From 0. */
    readonly lineno: number;
    readonly value?: unknown;
    readonly name?: Node;
    readonly target?: Node;
    readonly val?: Node;
    readonly left?: Node;
    readonly right?: Node;
    readonly symbol?: Node;
    readonly args?: Node;
    readonly children?: readonly Node[];
  }

  export class Environment {
    constructor(loaders: readonly never[], options: { autoescape: boolean; dev: boolean });
    globals: object;
    addFilter(name: string, filter: (...args: never[]) => unknown): void;
    getFilter(name: string): (...args: unknown[]) => unknown;
  }

  export class Template {
    constructor(compiled: { type: 'code'; obj: unknown }, environment: Environment, path?: string, isEager?: boolean);
    render(context: object): string;
  }

  export class Compiler {
    constructor(templateName?: string);
    buffer: string;
    compile(node: Node, frame?: unknown): void;
    getCode(): string;
    _emit(code: string): void;
    _tmpid(): string;
    _compileChildren(node: Node, frame: unknown): void;
  }

  const library: {
    Environment: typeof Environment;
    Template: typeof Template;
    compiler: { Compiler: typeof Compiler };
    parser: { parse(source: string): Node };
    runtime: { SafeString: new (text: string) => object };
  };
  export default library;
}

declare module 'nunjucks/src/transformer.js' {
  import type { Node } from 'nunjucks';

  const transformer: { transform(root: Node): Node };
  export default transformer;
}
