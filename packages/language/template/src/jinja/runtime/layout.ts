import type { Body, Target } from '../syntax/tree.ts';

/**
 * The variables of a loop's turn, a macro or another body with its own, each with its place in the frame's values.
 * The top level of a file or a block has no layout, since other files look into it by name.
 */
export class Layout {
  readonly slots = new Map<string, number>();

  constructor(readonly outer: Layout | undefined) {}

  slotOf(name: string): number {
    if (!this.slots.has(name)) this.slots.set(name, this.slots.size);
    return this.slots.get(name) as number;
  }

  private addTarget(target: Target): void {
    if (target.kind === 'name') this.slotOf(target.name);
    else if (target.kind === 'unpack') for (const part of target.targets) this.addTarget(part);
  }

  /** Whatever the body may set. A macro can read a name that is set only after its definition, so this comes first. */
  addBody(body: Body): this {
    for (const node of body) {
      if (node.kind === 'set' || node.kind === 'capture') this.addTarget(node.target);
      else if (node.kind === 'macro') this.slotOf(node.macro.name);
      else if (node.kind === 'import') this.slotOf(node.alias);
      else if (node.kind === 'from') for (const [, alias] of node.names) this.slotOf(alias);
      else if (node.kind === 'profile') this.addBody(node.body);
      else if (node.kind === 'if') {
        for (const branch of node.branches) this.addBody(branch.body);
        this.addBody(node.otherwise);
      }
    }
    return this;
  }
}
