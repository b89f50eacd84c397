import { didYouMean, repr, type Value } from '@saltern/values';
import { Fault } from '../faults.ts';
import { type Item, TemplateObject, typeOf } from './item.ts';

interface Absence {
  readonly message: string;
  readonly hint?: string;
}

/**
 * A name or a key that is not there. A lenient one prints as nothing, is false and is empty; anything else done to
 * it, but for testing it, is an error. Most are only tested, so the message is made when it is needed.
 */
export class Undefined extends TemplateObject {
  readonly type: string;

  constructor(
    readonly lenient: boolean,
    readonly explain: () => Absence,
  ) {
    super();
    this.type = lenient ? 'Undefined' : 'StrictUndefined';
  }

  raise(): never {
    const { message, hint } = this.explain();
    throw new Fault('undefined', message, { hint });
  }

  override call(..._call: unknown[]): Promise<Item> {
    return this.raise();
  }

  override iterate(): readonly Item[] {
    return this.lenient ? [] : this.raise();
  }

  override size(): number {
    return this.lenient ? 0 : this.raise();
  }

  override toData(): Item {
    return this.lenient ? null : this.raise();
  }

  override text(): string {
    return this.lenient ? '' : this.raise();
  }

  override toString(): string {
    return 'Undefined';
  }
}

export const undefinedBecause = (lenient: boolean, message: string): Undefined =>
  new Undefined(lenient, () => ({ message }));

export function missingMember(
  lenient: boolean,
  owner: Item,
  key: Item,
  known: () => Iterable<Item> = () => [],
): Undefined {
  return new Undefined(lenient, () => {
    const subject = owner === null ? 'None' : `${typeOf(owner)} object`;
    if (typeof key !== 'string') {
      return {
        message: `${subject} has no element ${typeof key === 'object' && key ? `of type '${typeOf(key)}'` : repr(key as Value)}`,
      };
    }
    const names = [...known()].filter((name) => typeof name === 'string');
    return { message: `'${subject}' has no attribute ${repr(key)}`, hint: didYouMean(key, names) };
  });
}

export function defined(item: Item): Item {
  return item instanceof Undefined ? item.raise() : item;
}
