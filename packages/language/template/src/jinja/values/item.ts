import { isTruthy, repr, typeName, type Value, type WholeFloat } from '@saltern/values';
import type { Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import type { Frame } from '../runtime/frame.ts';

/** What an expression can be: a `Value`, or one of the objects that exist only inside templates. */
export type Item = null | boolean | number | bigint | WholeFloat | string | Uint8Array | Item[] | Dict | TemplateObject;
export type Dict = Map<Item, Item>;
export type Keywords = ReadonlyMap<string, Item>;

export const NO_KEYWORDS: Keywords = new Map();

/** A template sees only what these methods hand out, and never a JavaScript property. */
export abstract class TemplateObject {
  abstract readonly type: string;

  attribute(_name: string): Eventually<Item | undefined> {
    return undefined;
  }

  call?(args: readonly Item[], keywords: Keywords, frame: Frame): Eventually<Item>;
  iterate?(): readonly Item[];
  size?(): number;
  /** What printing it would show, for the limits on size and depth. */
  contents?(): Item;

  isTrue(): boolean {
    return this.size?.() !== 0;
  }

  /** What stands for it outside templates. */
  toData(): Item {
    return this.iterate?.().slice() ?? fail(`an object of type '${this.type}' cannot be used as data`);
  }

  /** Python's `str`. */
  text(): string {
    return this.toString();
  }

  /** Python's `repr`. The `repr` of a list or a dict reaches it under this name. */
  toString(): string {
    return `<${this.type} object>`;
  }
}

/** Text that is not escaped again. */
export class Markup extends TemplateObject {
  readonly type = 'Markup';

  constructor(readonly value: string) {
    super();
  }

  override size(): number {
    return characters(this.value).length;
  }

  override iterate(): readonly Item[] {
    return [...this.value];
  }

  override contents(): Item {
    return this.value;
  }

  override toData(): Item {
    return this.value;
  }

  override text(): string {
    return this.value;
  }

  override toString(): string {
    return `Markup(${repr(this.value)})`;
  }
}

export const unmarked = (item: Item): Item => (item instanceof Markup ? item.value : item);

export const typeOf = (item: Item): string => (item instanceof TemplateObject ? item.type : typeName(item as Value));

export function truth(item: Item): boolean {
  if (typeof item === 'boolean') return item;
  return item instanceof TemplateObject ? item.isTrue() : isTruthy(item as Value);
}

const SURROGATE = /[\ud800-\udfff]/;

/** Text that can be indexed and measured by code point, as Python's is. */
export const characters = (text: string): string | string[] => (SURROGATE.test(text) ? [...text] : text);

export function substring(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}
