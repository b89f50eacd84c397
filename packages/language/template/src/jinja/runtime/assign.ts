import { Fault, fail } from '../faults.ts';
import type { Target } from '../syntax/tree.ts';
import { isIterable, itemsOf } from '../values/conversion.ts';
import { type Item, typeOf } from '../values/item.ts';
import { Namespace } from '../values/namespace.ts';
import type { Frame } from './frame.ts';
import type { Layout } from './layout.ts';

export type Assign = (item: Item, frame: Frame) => undefined;

/** What an import sets at the top level is not exported again. */
export function assignName(name: string, layout: Layout | undefined, isImported = false): Assign {
  if (layout) {
    const slot = layout.slotOf(name);
    return (item, frame) => {
      frame.values[slot] = item;
    };
  }
  return (item, { scope, lineage }) => {
    scope.names.set(name, item);
    if (scope !== lineage.variables) return;
    if (isImported) lineage.imported.add(name);
    else lineage.imported.delete(name);
  };
}

function assignMember(name: string, attribute: string): Assign {
  return (item, frame) => {
    const owner = frame.variable(name);
    if (!(owner instanceof Namespace)) {
      throw new Fault('syntax', 'cannot assign attribute on non-namespace object', {
        hint: 'Change a dict with update().',
      });
    }
    owner.attributes.set(attribute, item);
  };
}

function unpack(targets: readonly Assign[]): Assign {
  const wanted = targets.length;
  return (item, frame) => {
    const parts = isIterable(item) ? itemsOf(item) : fail(`cannot unpack non-iterable ${typeOf(item)} object`);
    if (parts.length > wanted) fail(`too many values to unpack (expected ${wanted})`);
    if (parts.length < wanted) fail(`not enough values to unpack (expected ${wanted}, got ${parts.length})`);
    for (let index = 0; index < wanted; index++) (targets[index] as Assign)(parts[index] as Item, frame);
  };
}

export function compileTarget(target: Target, layout: Layout | undefined): Assign {
  if (target.kind === 'name') return assignName(target.name, layout);
  if (target.kind === 'member') return assignMember(target.name, target.attribute);
  return unpack(target.targets.map((part) => compileTarget(part, layout)));
}
