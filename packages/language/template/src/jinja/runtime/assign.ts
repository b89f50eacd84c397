import { Fault, fail } from '../faults.ts';
import type { Target } from '../syntax/tree.ts';
import { isIterable, itemsOf } from '../values/conversion.ts';
import { type Item, typeOf } from '../values/item.ts';
import { Namespace } from '../values/namespace.ts';
import type { Frame } from './frame.ts';

export function assign(target: Target, item: Item, frame: Frame): undefined {
  if (target.kind === 'name') {
    frame.scope.names.set(target.name, item);
    if (frame.scope === frame.lineage.variables) frame.lineage.imported.delete(target.name);
  } else if (target.kind === 'member') {
    const owner = frame.variable(target.name);
    if (!(owner instanceof Namespace)) {
      throw new Fault('syntax', 'cannot assign attribute on non-namespace object', {
        hint: 'Change a dict with update().',
      });
    }
    owner.attributes.set(target.attribute, item);
  } else {
    const parts = isIterable(item) ? itemsOf(item) : fail(`cannot unpack non-iterable ${typeOf(item)} object`);
    const wanted = target.targets.length;
    if (parts.length > wanted) fail(`too many values to unpack (expected ${wanted})`);
    if (parts.length < wanted) fail(`not enough values to unpack (expected ${wanted}, got ${parts.length})`);
    for (let index = 0; index < wanted; index++) assign(target.targets[index] as Target, parts[index] as Item, frame);
  }
}
