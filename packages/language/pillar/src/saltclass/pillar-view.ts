import { notePlain } from '@saltern/template';
import type { Mapping, Value } from '@saltern/values';

/** Gives a new copy of a mapping; of one key only, if that is given. */
export type PillarReader = (key?: string) => Mapping;

/**
 * A template's `__pillar__`, or a mapping in it. Merging everything for every file would take quadratic time, so a key
 * is merged when it is looked up, and the whole only for a template that goes through it or changes it.
 */
export class PillarView extends Map<Value, Value> {
  /** Dropped once the mapping is complete. */
  #read: PillarReader | undefined;
  #asked: Set<string> | undefined;
  readonly #count: (() => number | undefined) | undefined;

  /** `count` gives the number of keys, where that is known without merging. */
  constructor(read: PillarReader, count?: () => number | undefined) {
    super();
    this.#read = read;
    this.#count = count;
    notePlain(this);
  }

  #fetch(key: Value): void {
    if (typeof key !== 'string') this.#complete();
    else if (this.#read && !this.#asked?.has(key)) {
      this.#asked ??= new Set();
      this.#asked.add(key);
      for (const entry of this.#read(key)) super.set(...entry);
    }
  }

  /** What was fetched before stays, since the template may have changed it. */
  #complete(): void {
    if (!this.#read) return;
    const whole = new Map([...this.#read(), ...super.entries()]);
    this.#read = undefined;
    super.clear();
    for (const entry of whole) super.set(...entry);
  }

  override get(key: Value): Value | undefined {
    this.#fetch(key);
    return super.get(key);
  }

  override has(key: Value): boolean {
    this.#fetch(key);
    return super.has(key);
  }

  override set(key: Value, value: Value): this {
    this.#complete();
    return super.set(key, value);
  }

  override delete(key: Value): boolean {
    this.#complete();
    return super.delete(key);
  }

  override clear(): void {
    this.#read = undefined;
    super.clear();
  }

  override get size(): number {
    const known = this.#read && this.#count?.();
    if (known !== undefined) return known;
    this.#complete();
    return super.size;
  }

  override keys(): MapIterator<Value> {
    this.#complete();
    return super.keys();
  }

  override values(): MapIterator<Value> {
    this.#complete();
    return super.values();
  }

  override entries(): MapIterator<[Value, Value]> {
    this.#complete();
    return super.entries();
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Value, map: Mapping) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }
}
