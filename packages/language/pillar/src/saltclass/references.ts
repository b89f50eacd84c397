import { type Mapping, str, UserError, type Value } from '@saltern/values';
import { mayHoldReference, type Piece, parseReferences, type Reference } from './reference-syntax.ts';

/** A value of the merged pillar as it was written, and where it lies. */
interface Slot {
  readonly value: Value;
  readonly key: Value;
  readonly parent?: Slot;
}

/** What a string stands for: final text, or the slot that its one reference names. */
type Meaning = string | Slot;

const LONGEST_CHAIN = 500;
/** References can double the data at each step, so what they add is counted: a character as 1, a value as 16. */
const MOST_ADDED = 64 * 1024 * 1024;
const COST_OF_A_VALUE = 16;

function pathOf(slot: Slot): string {
  const keys: string[] = [];
  for (let at = slot; at.parent; at = at.parent) keys.unshift(str(at.key));
  return keys.join(':');
}

const isSameSlot = (left: Slot, right: Slot): boolean =>
  left.key === right.key && left.parent?.value === right.parent?.value;

class Expansion {
  readonly #root: Slot;
  /** What a string means depends on its text alone. */
  readonly #meanings = new Map<string, Meaning>();
  readonly #keysByText = new Map<Mapping, Map<string, Value>>();
  /** The strings whose meaning is being worked out, and those whose target is being copied. */
  readonly #reading: Slot[] = [];
  readonly #copying: Slot[] = [];
  #depth = 0;
  #added = 0;

  constructor(
    pillars: Mapping,
    private readonly onMissing: (message: string) => void,
  ) {
    this.#root = { value: pillars, key: null };
  }

  /** A new value, with every reference in it expanded. */
  finalValue(slot: Slot = this.#root, depth = 0): Value {
    const { value } = slot;
    if (depth > LONGEST_CHAIN) throw this.#tooDeep(this.#copying[0] ?? slot);
    if (this.#copying.length > 0) this.#count(COST_OF_A_VALUE + (typeof value === 'string' ? value.length : 0), slot);
    if (Array.isArray(value))
      return value.map((item, key) => this.finalValue({ value: item, key, parent: slot }, depth + 1));
    if (value instanceof Map) {
      const copy: Mapping = new Map();
      value.forEach((item, key) => void copy.set(key, this.finalValue({ value: item, key, parent: slot }, depth + 1)));
      return copy;
    }
    if (!mayHoldReference(value)) return value;
    const meaning = this.#meaningOf(slot, value);
    if (typeof meaning !== 'string') return this.#within(this.#copying, slot, () => this.finalValue(meaning, depth));
    this.#count(meaning.length, slot);
    return meaning;
  }

  #meaningOf(slot: Slot, text: string): Meaning {
    const known = this.#meanings.get(text);
    if (known !== undefined) return known;
    const meaning = this.#within(this.#reading, slot, () => {
      const pieces = parseReferences(text);
      const only = pieces[0];
      if (pieces.length === 1 && typeof only === 'object') return this.#target(only, slot) ?? text;
      return this.#join(pieces, slot, true) ?? text;
    });
    this.#meanings.set(text, meaning);
    return meaning;
  }

  /** Pieces as text. A reference that leads nowhere stays if `keepsMissing`, and else there is no text. */
  #join(pieces: readonly Piece[], owner: Slot, keepsMissing: boolean): string | undefined {
    let text = '';
    for (const piece of pieces) {
      const next = typeof piece === 'string' ? piece : this.#textOf(piece, owner);
      if (next === undefined && !keepsMissing) return undefined;
      text += next ?? (piece as Reference).written;
    }
    return text;
  }

  #textOf(reference: Reference, owner: Slot): string | undefined {
    const target = this.#target(reference, owner);
    if (target === undefined) return undefined;
    const value = typeof target === 'string' ? target : target.value;
    if (value instanceof Map || Array.isArray(value)) {
      throw new UserError(`${pathOf(owner)}: reference ${reference.written} is not a scalar`);
    }
    const text = str(value);
    this.#count(text.length, owner);
    return text;
  }

  /** Follows a path without expanding what lies beside it, so `a: ${b}` and `b: {x: ${a:y}, y: 1}` are no loop. */
  #target(reference: Reference, owner: Slot): Meaning | undefined {
    if (++this.#depth > LONGEST_CHAIN) throw this.#tooDeep(owner);
    const path = this.#join(reference.path, owner, false);
    let at: Meaning | undefined = path === undefined ? undefined : this.#root;
    for (const part of path?.split(':') ?? []) {
      at = typeof at === 'object' ? this.#child(at, part) : undefined;
      if (at && mayHoldReference(at.value)) at = this.#meaningOf(at, at.value);
    }
    this.#depth--;
    if (at === undefined && path !== undefined)
      this.onMissing(`${pathOf(owner)}: reference ${reference.written} not found`);
    return at;
  }

  #child(parent: Slot, part: string): Slot | undefined {
    const { value: holder } = parent;
    let key: Value | undefined;
    let value: Value | undefined;
    if (Array.isArray(holder) && /^\d+$/.test(part)) [key, value] = [Number(part), holder[Number(part)]];
    if (holder instanceof Map) {
      key = holder.has(part) ? part : this.#otherKeys(holder).get(part);
      value = key === undefined ? undefined : holder.get(key);
    }
    return key === undefined || value === undefined ? undefined : { value, key, parent };
  }

  #otherKeys(holder: Mapping): Map<string, Value> {
    const keys = this.#keysByText.get(holder) ?? new Map(Array.from(holder.keys(), (key) => [str(key), key]));
    this.#keysByText.set(holder, keys);
    return keys;
  }

  #within<T>(stack: Slot[], slot: Slot, work: () => T): T {
    const start = stack.findIndex((open) => isSameSlot(open, slot));
    if (start >= 0) throw new UserError(`reference loop: ${[...stack.slice(start), slot].map(pathOf).join(' -> ')}`);
    if (stack.push(slot) > LONGEST_CHAIN) throw this.#tooDeep(stack[0] as Slot);
    const result = work();
    stack.pop();
    return result;
  }

  #tooDeep(slot: Slot): UserError {
    return new UserError(`${pathOf(slot)}: references are chained or nested more than ${LONGEST_CHAIN} deep`);
  }

  #count(size: number, slot: Slot): void {
    this.#added += size;
    if (this.#added > MOST_ADDED)
      throw new UserError(`${pathOf(this.#copying[0] ?? slot)}: references add more than 64 MiB`);
  }
}

/** A copy of the merged pillars with each `${a:b}` expanded. `onMissing` hears of those that lead nowhere. */
export function expandReferences(pillars: Mapping, onMissing: (message: string) => void): Mapping {
  return new Expansion(pillars, onMissing).finalValue() as Mapping;
}
