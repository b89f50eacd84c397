import { finishSlot, Marks, mayHoldPlaceholder, parseSlot, SLOT_PREFIX, textsIn } from '@saltern/template';
import { emptyLike, isMapping, type Mapping, messageOf, UserError, type Value } from '@saltern/values';
import type { Context } from '../context.ts';
import { callFunction } from '../definitions/call.ts';
import { REQUISITES } from '../high/keywords.ts';
import { hostKeeping } from './guarded-host.ts';
import type { Redactor } from './redactor.ts';

/** One string after another, in the order written, since a slot may depend on what the one before it did. Keys stay as written. */
async function mapStrings(value: Value, marks: Marks, change: (text: string) => Promise<Value>): Promise<Value> {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) {
    const items: Value[] = [];
    for (const item of value) items.push(await mapStrings(item, marks, change));
    return items;
  }
  if (!isMapping(value)) return value;
  const entries = emptyLike(value);
  for (const [key, item] of value) entries.set(marks.plain(key), await mapStrings(item, marks, change));
  return entries;
}

/** A state's arguments, whose slots and sealed tokens are each replaced once, when they are first needed. */
export class DeferredArguments {
  /** Without requisites and `order`. An argument that `resolve` has not reached is still as it was written. */
  readonly values = new Map<string, Value>();
  readonly #unresolved = new Set<string>();
  readonly #marks: Marks;
  readonly #plaintexts = new Set<string>();
  /** What slots and guards are called with. */
  readonly context: Context;

  constructor(
    private readonly written: ReadonlyMap<string, Value>,
    context: Context,
    private readonly redactor: Redactor,
  ) {
    this.#marks = context.provenance?.marks ?? new Marks();
    written.forEach((value, name) => {
      if (REQUISITES.has(name) || name === 'order') return;
      this.values.set(name, value);
      if (mayHoldPlaceholder(value)) this.#unresolved.add(name);
    });
    this.context = this.isPending
      ? context.derive({ host: hostKeeping(context.host, () => this.#secrets()) })
      : context;
  }

  get holdsSecret(): boolean {
    return this.#plaintexts.size > 0;
  }

  get plaintexts(): readonly string[] {
    return [...this.#plaintexts];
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
      this.values.set(
        name,
        await mapStrings(this.values.get(name) as Value, this.#marks, (text) => this.#resolveText(text)),
      );
      this.#unresolved.delete(name);
    }
  }

  /** Opens the tokens that the tree or the pillar spelled. */
  unseal(text: string): Promise<string> {
    return this.#marks.open(text, {
      token: (token) => this.context.secrets.open(token, (plaintext) => this.#keep(plaintext)),
      made: (made) => this.#keep(made),
      foreign: (token) => this.#refuseIfOurs(token),
    });
  }

  /** A text that the state also spells in clear, as its user's name, say, gives nothing away. */
  #secrets(): string[] {
    const clear = textsIn([...this.written.values()]);
    return Array.from(this.#plaintexts, (text) => text.trim()).filter(
      (text) => !clear.some((one) => one.includes(text)),
    );
  }

  #keep(plaintext: string): void {
    this.#plaintexts.add(plaintext);
    this.redactor.add(plaintext);
  }

  /** Another minion's token is text like any other. One of ours was meant as a secret, and is no password as it is. */
  async #refuseIfOurs(token: string): Promise<void> {
    let isOurs = false;
    const notice = (): void => {
      isOurs = true;
    };
    await this.context.secrets.open(token, notice).catch((error) => {
      if (!(error instanceof UserError)) throw error;
    });
    if (isOurs) {
      throw new UserError("Cannot open a sealed value: it comes neither from this minion's pillar nor from the tree", {
        hint: 'A token from the mine, a grain, an event, a command or an argument such as pillar= is never opened.',
      });
    }
  }

  async #resolveText(text: string): Promise<Value> {
    if (this.#marks.isSlot(text)) return this.#fill(this.#marks.slotText(text));
    if (text.startsWith(SLOT_PREFIX))
      this.context.log.warn('A slot that neither the tree nor the pillar spells is left as text');
    return this.unseal(text);
  }

  async #fill(written: string): Promise<Value> {
    const unsealAll = (value: Value): Promise<Value> => mapStrings(value, this.#marks, (text) => this.unseal(text));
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
