import { forgetPlain, isContainer, survey } from '../values/conversion.ts';
import type { Item } from '../values/item.ts';
import { Undefined } from '../values/undefined.ts';

/** Functions that only choose among their arguments or merge them. */
const CARRIES_DATA =
  /^(?:(?:grains|pillar|config|defaults)\.get|\w+\.filter_by|defaults\.(?:merge|update|deepcopy)|slsutil\.(?:merge|merge_all|update))$/;

/** Changes containers in place, since a function may change them too and the template must see that. */
function substitute(item: Item, swap: (leaf: Item) => Item): Item {
  if (!isContainer(item)) return swap(item);
  if (item instanceof Map) for (const [key, child] of item) item.set(key, substitute(child, swap));
  else for (const [index, child] of item.entries()) item[index] = substitute(child, swap);
  return item;
}

/**
 * Trees pass `grains.filter_by` tables that read another system's grains, and `pillar.get` defaults that exist only
 * when they are needed. So an undefined value may travel through such functions, as a stand-in of empty bytes.
 */
export class StandIns {
  private readonly originals = new Map<Item, Undefined>();

  constructor(private readonly functionName: string) {}

  /** `slot` is the argument's position or keyword. */
  hide(argument: Item, slot: number | string): Item {
    if (typeof argument !== 'object' || !CARRIES_DATA.test(this.functionName)) return argument;
    const isDefault = this.functionName.endsWith('.get') && (slot === 1 || slot === 'default');
    if (isContainer(argument) ? !survey(argument) : !isDefault) return argument;
    return substitute(argument, (leaf) => {
      if (!(leaf instanceof Undefined)) return leaf;
      const standIn = new Uint8Array();
      this.originals.set(standIn, leaf);
      return standIn;
    });
  }

  /** Puts the undefined values back, in the result and in all the arguments. */
  restore(result: Item, args: readonly Item[]): Item {
    if (this.originals.size === 0) return result;
    forgetPlain();
    const original = (leaf: Item): Item => this.originals.get(leaf) ?? leaf;
    for (const argument of args) substitute(argument, original);
    return substitute(result, original);
  }
}
