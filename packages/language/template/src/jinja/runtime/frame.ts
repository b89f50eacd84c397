import { didYouMean } from '@saltern/values';
import type { Block } from '../syntax/tree.ts';
import type { Item } from '../values/item.ts';
import { Undefined } from '../values/undefined.ts';
import type { Output } from './output.ts';
import type { Render } from './render.ts';
import type { Compiled, Template } from './template.ts';

export interface Loaded {
  readonly template: Template;
  readonly program: Compiled;
}

/** What a template shares with those that it extends. */
export class Lineage {
  /** The definitions of each block, the most derived first. */
  readonly blocks = new Map<string, (Loaded & { readonly block: Block })[]>();
  /** Names that came from an import, which are not exported again. */
  readonly imported = new Set<string>();
  /** Set once `extends` has run. */
  parent: Loaded | undefined;

  constructor(
    readonly variables: Scope,
    readonly output: Output,
  ) {}
}

export class Scope {
  constructor(
    readonly outer: Scope | undefined,
    readonly names = new Map<string, Item>(),
  ) {}

  find(name: string): Item | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) {
      const found = scope.names.get(name);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** Everything visible from here, as it is now. */
  snapshot(): Map<string, Item> {
    const names = this.outer?.snapshot() ?? new Map<string, Item>();
    for (const [name, item] of this.names) names.set(name, item);
    return names;
  }
}

/** Where a statement runs: its file, its variables and what it writes to. */
export class Frame {
  readonly lenient: boolean;

  constructor(
    readonly render: Render,
    readonly file: Loaded,
    readonly lineage: Lineage,
    readonly scope: Scope,
    readonly output: Output,
    readonly autoescape = file.program.options.autoescape,
  ) {
    this.lenient = render.lenient;
  }

  /** A frame whose assignments are its own. */
  inner(output = this.output, autoescape = this.autoescape): Frame {
    return new Frame(this.render, this.file, this.lineage, new Scope(this.scope), output, autoescape);
  }

  variable(name: string): Item {
    const found = this.scope.find(name);
    if (found !== undefined) return found;
    return new Undefined(this.lenient, () => ({
      message: `'${name}' is undefined`,
      hint: didYouMean(name, this.scope.snapshot().keys()),
    }));
  }
}
