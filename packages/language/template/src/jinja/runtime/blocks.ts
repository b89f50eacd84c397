import { append } from '@saltern/values';
import { after, type Eventually } from '../eventually.ts';
import { Fault } from '../faults.ts';
import { Output } from '../output.ts';
import type { Block } from '../syntax/tree.ts';
import type { Loaded } from '../template.ts';
import { type Item, type Keywords, TemplateObject } from '../values/item.ts';
import type { Lineage } from '../values/module.ts';
import { Scope, type Visible } from '../values/scope.ts';
import { bind } from '../values/signature.ts';
import { undefinedBecause } from '../values/undefined.ts';
import { capturedText, Frame, nothing } from './frame.ts';

/** One definition of a block, as `super` and `self.name` give it. Level 0 is the most derived. */
class BlockReference extends TemplateObject {
  readonly type = 'jinja2.runtime.BlockReference';

  constructor(
    private readonly name: string,
    private readonly level: number,
    private readonly frame: Frame,
    private readonly visible: Visible,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    return name === 'super' ? this.overridden() : undefined;
  }

  override call(args: readonly Item[], keywords: Keywords): Eventually<Item> {
    bind(this.name, {}, args, keywords);
    const inner = this.frame.writingTo(new Output(this.frame.render.masks));
    return after(this.writeTo(inner.output), () => capturedText(inner));
  }

  writeTo(output: Output): Eventually<undefined> {
    const { render, lineage, execute } = this.frame;
    const definition = lineage.blocks.get(this.name)?.[this.level] as Loaded & { block: Block };
    const scope = new Scope(this.visible, new Map([['super', this.overridden()]]));
    const frame = new Frame(render, definition, lineage, scope, output, execute);
    return after(
      render.within(definition.template, () => execute(definition.block.body, frame)),
      nothing,
    );
  }

  private overridden(): Item {
    const { name, level, frame, visible } = this;
    if (frame.lineage.blocks.get(name)?.[level + 1]) return new BlockReference(name, level + 1, frame, visible);
    return undefinedBecause(frame.lenient, `there is no parent block called '${name}'.`);
  }
}

/** The `self` variable. */
export class TemplateReference extends TemplateObject {
  readonly type = 'jinja2.runtime.TemplateReference';

  constructor(private readonly frame: Frame) {
    super();
  }

  override attribute(name: string): Item | undefined {
    const { lineage } = this.frame;
    return lineage.blocks.has(name) ? new BlockReference(name, 0, this.frame, lineage.variables) : undefined;
  }
}

export function addBlocks({ blocks }: Lineage, file: Loaded): void {
  for (const [name, block] of file.program.blocks) append(blocks, name, { ...file, block });
}

export function runBlock({ name, scoped, required }: Block, frame: Frame): Eventually<undefined> {
  const { lineage } = frame;
  if (required && lineage.blocks.get(name)?.length === 1)
    throw new Fault('syntax', `Required block '${name}' not found`);
  return new BlockReference(name, 0, frame, scoped ? frame.kept() : lineage.variables).writeTo(frame.output);
}
