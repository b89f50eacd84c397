import type { Output } from '../output.ts';
import type { Block } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { type Item, TemplateObject } from './item.ts';
import type { Scope } from './scope.ts';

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

/** An imported template: what it set at its top level, and the text that it wrote. */
export class Module extends TemplateObject {
  readonly type = 'jinja2.environment.TemplateModule';

  constructor(
    readonly path: string | undefined,
    readonly lineage: Lineage,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    const { imported, variables } = this.lineage;
    return name.startsWith('_') || imported.has(name) ? undefined : variables.names.get(name);
  }

  override toData(): Item {
    return this.text();
  }

  override text(): string {
    return this.lineage.output.asValue();
  }

  override contents(): Item {
    return this.text();
  }
}
