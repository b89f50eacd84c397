import { queryOrFail } from '@saltern/host';
import type { Value } from '@saltern/values';
import { type BulkFactDefinition, BulkReader } from './facts-in-bulk.ts';
import type { ReadContext, StateIdentity } from './read-context.ts';

/** A fact may hold a file's contents, and states that share one mostly stand together. */
const MOST_KEYS_A_FACT = 64;

/** Something that states want to know of the machine. Call it to get its value, which is shared and must not be changed. */
export type Fact<T, Key = void> = (context: ReadContext, key: Key) => T;

interface FactDefinition<T, Key> {
  read(context: ReadContext, key: Key): T;
  /**
   * For a fact that is costly to read: a cheap text that changes whenever the fact does, such as the size and time of a
   * database. The fact is then kept across steps too, unless the text is `undefined`.
   */
  stamp?(context: ReadContext, key: Key): string | undefined;
  /** For keys that are objects: a text that is equal for those that mean the same. */
  identify?(key: Key): string;
}

interface CommandFactDefinition<T, Key> {
  /** It must change nothing. */
  command(key: Key): readonly string[];
  /** Exit statuses besides 0 that are an answer, not a failure. */
  readonly allow?: readonly number[];
  parse(output: string, key: Key): T;
  stamp?: FactDefinition<unknown, Key>['stamp'];
}

/** A state of the run, with its arguments as they were written. */
export type ExpectedState = StateIdentity & { readonly args?: ReadonlyMap<string, Value> };

interface Known {
  readonly value: unknown;
  /** A state with `runas` sees the machine through a host of its own. */
  readonly host: ReadContext['host'];
  readonly stamp?: string;
}

/** One job's facts. Those without a stamp go with whatever may change something: a step, a function, a failed state, a wait. */
class FactCache {
  readonly fleeting = new Map<object, Map<unknown, Known>>();
  readonly stamped = new Map<object, Map<unknown, Known>>();
  readonly bulkReaders = new Map<object, Pick<BulkReader<unknown, unknown>, 'forget'>>();
  states: readonly ExpectedState[] = [];
  /** Other states run meanwhile: beside a `parallel` one, or called by Python's. */
  changesUnderWay = 0;
}

const createCache = (): FactCache => new FactCache();

/** Only a state that inspects is sure to change nothing between two reads. */
const isAtRest = (cache: FactCache, context: ReadContext): boolean => cache.changesUnderWay === 0 && 'state' in context;

function lookUp<T, Key>(fact: FactDefinition<T, Key>, context: ReadContext, key: Key): T {
  const cache = context.shared(createCache);
  const stamp = fact.stamp?.(context, key);
  if (stamp === undefined && !isAtRest(cache, context)) return fact.read(context, key);
  const shelf = stamp === undefined ? cache.fleeting : cache.stamped;
  const byKey = shelf.get(fact) ?? new Map<unknown, Known>();
  const id = fact.identify?.(key) ?? key;
  const known = byKey.get(id);
  if (known && known.stamp === stamp && known.host === context.host) return known.value as T;
  const value = fact.read(context, key);
  if (byKey.size >= MOST_KEYS_A_FACT) byKey.clear();
  shelf.set(fact, byKey.set(id, { value, stamp, host: context.host }));
  if (value instanceof Promise) value.catch(() => byKey.delete(id));
  return value;
}

function lookUpInBulk<T, Key>(fact: BulkFactDefinition<T, Key>, context: ReadContext, key: Key): Promise<T> {
  const cache = context.shared(createCache);
  if (!isAtRest(cache, context)) return fact.read(context, key);
  const reader = (cache.bulkReaders.get(fact) as BulkReader<T, Key> | undefined) ?? new BulkReader(fact, cache.states);
  cache.bulkReaders.set(fact, reader);
  return reader.get(context, key);
}

/**
 * Declares a fact, by a `command` that prints it and its `parse`, or by a function `read(context, key)`. Keys are
 * compared as a `Map`'s are.
 */
export function defineFact<T, Key = void>(
  definition: CommandFactDefinition<T, Key> | BulkFactDefinition<T, Key>,
): Fact<Promise<T>, Key>;
export function defineFact<T, Key = void>(definition: FactDefinition<T, Key>): Fact<T, Key>;
export function defineFact<Key>(
  definition: FactDefinition<unknown, Key> | CommandFactDefinition<unknown, Key> | BulkFactDefinition<unknown, Key>,
): Fact<unknown, Key> {
  if ('readMany' in definition) return (context, key) => lookUpInBulk(definition, context, key);
  if ('read' in definition) return (context, key) => lookUp(definition, context, key);
  const { command, allow, parse, stamp } = definition;
  return defineFact({
    read: async ({ host }, key: Key) => parse(await queryOrFail(host.commands, command(key), { allow }), key),
    stamp,
  });
}

/** Tells the facts that are read in bulk which states are about to run, in their order. */
export function expectStates(context: ReadContext, states: readonly ExpectedState[]): void {
  const cache = context.shared(createCache);
  cache.states = states;
  cache.bulkReaders.clear();
}

export const expectedStates = (context: ReadContext): readonly ExpectedState[] => context.shared(createCache).states;

export function forgetFacts(context: ReadContext): void {
  const { fleeting, bulkReaders } = context.shared(createCache);
  if (fleeting.size > 0) fleeting.clear();
  for (const reader of bulkReaders.values()) reader.forget();
}

/** Awaits work that may change the machine, or during which others may. */
export async function changing<T>(context: ReadContext, work: () => T | Promise<T>): Promise<T> {
  const cache = context.shared(createCache);
  forgetFacts(context);
  cache.changesUnderWay++;
  try {
    return await work();
  } finally {
    cache.changesUnderWay--;
  }
}
