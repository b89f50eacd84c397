import { UserError } from '@saltern/values';
import type { ReadContext, StateIdentity } from './read-context.ts';

/** They have to fit on one command line. */
const MOST_KEYS_AHEAD = 500;

/** A service may die by itself while the states before its own wait for a server. */
const LIFETIME_MS = 1000;

/** A fact that one command can tell for many states. Reading in bulk only saves time: `read` defines the answer. */
export interface BulkFactDefinition<T, Key> {
  read(context: ReadContext, key: Key): Promise<T>;
  /** The key that a state of the run is likely to ask for, if any. Its name has not been checked yet. */
  keyOf(state: StateIdentity): Key | undefined;
  /** Only the answers that `read` would give too. A key that is left out, or all after a failure, goes to `read`. */
  readMany(context: ReadContext, keys: readonly Key[]): Promise<ReadonlyMap<Key, T>>;
}

/** What has been read since the last change. */
interface Round<T, Key> {
  readonly host: ReadContext['host'];
  readonly batches: Map<Key, Promise<ReadonlyMap<Key, T>>>;
  readonly answers: Map<Key, Promise<T>>;
  /** How many further keys the next read may take along. */
  allowance: number;
  expiresAt: number;
}

/**
 * The first read is for the whole run. After that, each answer that is used earns two keys of reading ahead, so that
 * the work stays linear however often changes throw it away.
 */
export class BulkReader<T, Key> {
  readonly #expected: Key[];
  readonly #positions: Map<Key, number>;
  #isFirstRead = true;
  #round?: Round<T, Key>;

  constructor(
    private readonly fact: BulkFactDefinition<T, Key>,
    states: readonly StateIdentity[],
  ) {
    this.#expected = [...new Set(states.map(fact.keyOf))].filter((key) => key !== undefined);
    this.#positions = new Map(this.#expected.map((key, position) => [key, position]));
  }

  forget(): void {
    this.#round = undefined;
  }

  get(context: ReadContext, key: Key): Promise<T> {
    if (this.#round?.host !== context.host || performance.now() > this.#round.expiresAt)
      this.#round = { host: context.host, batches: new Map(), answers: new Map(), allowance: 0, expiresAt: Infinity };
    const round = this.#round;
    const known = round.answers.get(key);
    if (known) return known;
    const batch = round.batches.get(key) ?? this.#readAhead(context, key, round);
    const answer = batch.then((found) => (found.has(key) ? (found.get(key) as T) : this.fact.read(context, key)));
    round.answers.set(key, answer);
    round.allowance += 2;
    answer.then(
      () => (round.expiresAt = Math.min(round.expiresAt, performance.now() + LIFETIME_MS)),
      () => this.forget(),
    );
    return answer;
  }

  #readAhead(context: ReadContext, key: Key, round: Round<T, Key>): Promise<ReadonlyMap<Key, T>> {
    const position = this.#positions.get(key);
    if (position === undefined) return Promise.resolve(new Map());
    const [from, count] = this.#isFirstRead ? [0, Infinity] : [position + 1, round.allowance];
    const others = this.#expected.slice(from, from + Math.min(count, MOST_KEYS_AHEAD));
    const keys = [...new Set([key, ...others.filter((other) => !round.batches.has(other))])];
    this.#isFirstRead = false;
    round.allowance = 0;
    if (keys.length === 1) return Promise.resolve(new Map());
    const batch = this.fact.readMany(context, keys).catch((error) => {
      // One state's bad name must not fail the others.
      if (!(error instanceof UserError)) throw error;
      return new Map<Key, T>();
    });
    for (const one of keys) round.batches.set(one, batch);
    return batch;
  }
}
