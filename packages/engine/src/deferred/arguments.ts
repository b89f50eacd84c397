import { emptyLike, isMapping, type Mapping, messageOf, UserError, type Value } from '@saltern/data';
import type { Context } from '../context.ts';
import { callFunction } from '../definitions/call.ts';
import { REQUISITES } from '../high/keywords.ts';
import type { Redactor } from './redactor.ts';
import { finishSlot, parseSlot, SLOT_PREFIX } from './slot.ts';

const TOKEN_PREFIX = 'sealed:v1:';

function holdsPlaceholder(value: Value): boolean {
  if (typeof value === 'string') return value.startsWith(SLOT_PREFIX) || value.includes(TOKEN_PREFIX);
  if (Array.isArray(value)) return value.some(holdsPlaceholder);
  if (isMapping(value)) for (const item of value.values()) if (holdsPlaceholder(item)) return true;
  return false;
}

/** One string after another, in the order written, since a slot may depend on what the one before it did. */
async function mapStrings(value: Value, change: (text: string) => Promise<Value>): Promise<Value> {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) {
    const items: Value[] = [];
    for (const item of value) items.push(await mapStrings(item, change));
    return items;
  }
  if (!isMapping(value)) return value;
  const entries = emptyLike(value);
  for (const [key, item] of value) entries.set(key, await mapStrings(item, change));
  return entries;
}

/** A state's arguments, whose slots and sealed tokens are each replaced once, when they are first needed. */
export class DeferredArguments {
  /** Without requisites and `order`. An argument that `resolve` has not reached is still as it was written. */
  readonly values = new Map<string, Value>();
  readonly #unresolved = new Set<string>();
  /** Plaintexts that look as if they held a token. */
  readonly #lookalikes = new Set<string>();
  #holdsSecret = false;

  constructor(
    written: ReadonlyMap<string, Value>,
    /** What slots are called with. */
    readonly context: Context,
    private readonly redactor: Redactor,
  ) {
    written.forEach((value, name) => {
      if (REQUISITES.has(name) || name === 'order') return;
      this.values.set(name, value);
      if (holdsPlaceholder(value)) this.#unresolved.add(name);
    });
  }

  get holdsSecret(): boolean {
    return this.#holdsSecret;
  }

  get isPending(): boolean {
    return this.#unresolved.size > 0;
  }

  isResolved(name: string): boolean {
    return !this.#unresolved.has(name);
  }

  /** Resolves the arguments that `isWanted` picks, or all. Throws a `UserError` for one that cannot be resolved. */
  async resolve(isWanted?: (name: string) => boolean): Promise<void> {
    for (const name of this.#unresolved) {
      if (isWanted && !isWanted(name)) continue;
      const replace = (text: string): Promise<Value> =>
        text.startsWith(SLOT_PREFIX) ? this.#fill(text) : this.#open(text);
      this.values.set(name, await mapStrings(this.values.get(name) as Value, replace));
      this.#unresolved.delete(name);
    }
  }

  /** For what a template made of the arguments: plaintext that it copied from them is not searched again. */
  async unseal(text: string): Promise<string> {
    const plaintext = [...this.#lookalikes].find((each) => text.includes(each));
    if (plaintext === undefined) return this.#open(text);
    return (await Promise.all(text.split(plaintext).map((part) => this.unseal(part)))).join(plaintext);
  }

  async #open(text: string): Promise<string> {
    if (!text.includes(TOKEN_PREFIX)) return text;
    return this.context.secrets.open(text, (plaintext) => {
      this.#holdsSecret = true;
      this.redactor.add(plaintext);
      if (plaintext.includes(TOKEN_PREFIX)) this.#lookalikes.add(plaintext);
    });
  }

  async #fill(written: string): Promise<Value> {
    const unsealAll = (value: Value): Promise<Value> => mapStrings(value, (text) => this.#open(text));
    try {
      const slot = parseSlot(written);
      if (slot === undefined) throw new UserError('malformed slot');
      const args = (await unsealAll([...slot.args])) as Value[];
      const kwargs = (await unsealAll(new Map(slot.kwargs))) as Mapping;
      const { value } = await callFunction(this.context, slot.fun, args, kwargs);
      return await unsealAll(finishSlot(slot, value));
    } catch (cause) {
      throw new UserError(`Slot '${written}' failed: ${messageOf(cause)}`, { cause });
    }
  }
}
