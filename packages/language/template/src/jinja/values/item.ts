import { isTruthy, repr, typeName, type Value, type WholeFloat } from '@saltern/values';
import type { Getter, RenderEnvironment, RenderRequest } from '../../environment.ts';
import type { Masks } from '../../provenance/masks.ts';
import type { Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import type { Budget } from '../limits.ts';
import type { Origin, Output } from '../output.ts';
import type { Requirement } from '../syntax/tree.ts';

/** What an expression can be: a `Value`, or one of the objects that exist only inside templates. */
export type Item = null | boolean | number | bigint | WholeFloat | string | Uint8Array | Item[] | Dict | TemplateObject;
export type Dict = Map<Item, Item>;
export type Keywords = ReadonlyMap<string, Item>;

export const NO_KEYWORDS: Keywords = new Map();

/** A filter, method, operator or function, applied to its operand and then its arguments. */
export type Run = (inputs: readonly Item[]) => Eventually<Item>;

/** What a call may use of the render that makes it. */
export interface RenderState {
  readonly request: RenderRequest;
  readonly environment: RenderEnvironment;
  readonly budget: Budget;
  /** By function; `undefined` for one that has none. */
  readonly getters: Map<string, Getter | undefined>;
  /** See `Nesting`. */
  readonly nesting: { admit(container: Item[] | Dict, item: Item): void; forget(): void };
  /** Only for text that will be read as data. */
  readonly masks: Masks | undefined;
  /** What the last macro or block wrote, for the statement that prints it. */
  readonly captured: Output | undefined;
  /** False for most templates of files, in which `operate` has nothing to watch for. */
  readonly followsTexts: boolean;
  /** Applies a filter, a method or an operator that may make new text of its inputs. */
  operate(name: string, inputs: readonly Item[], run: Run, isPure?: boolean): Eventually<Item>;
  /** Puts the error that is about to be thrown at another place than the running statement. */
  blame(origin: Origin): void;
}

/** The place in a template from which an object or a builtin is called, and through which it can call others. */
export interface CallSite {
  readonly render: RenderState;
  readonly lenient: boolean;
  readonly autoescape: boolean;
  readonly newline: string;
  /** What the template sees at its top level, as it is now. */
  topVariables(): Map<string, Item>;
  itemOf(owner: Item, key: Item): Eventually<Item>;
  hasBuiltin(kind: Requirement['kind'], name: string): boolean;
  applyBuiltin(
    kind: Requirement['kind'],
    name: string,
    operand: Item,
    args: readonly Item[],
    keywords: Keywords,
  ): Eventually<Item>;
}

/** A template sees only what these methods hand out, and never a JavaScript property. */
export abstract class TemplateObject {
  abstract readonly type: string;

  attribute(_name: string): Eventually<Item | undefined> {
    return undefined;
  }

  call?(args: readonly Item[], keywords: Keywords, frame: CallSite): Eventually<Item>;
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
