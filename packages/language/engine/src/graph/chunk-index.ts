import { isGlob } from '@saltern/text';
import { append, didYouMean, obtain } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { MOST_SUGGESTIONS } from '../high/faults.ts';
import { GlobIndex } from './glob-index.ts';
import type { Reference } from './references.ts';

const NONE: readonly Chunk[] = [];

/** Chunks by a text, found exactly or by a glob. */
class Table {
  readonly #chunks = new Map<string, Chunk[]>();
  #globs: GlobIndex | undefined;

  add(key: string, chunk: Chunk): void {
    append(this.#chunks, key, chunk);
  }

  keys(): Iterable<string> {
    return this.#chunks.keys();
  }

  exactly(key: string): readonly Chunk[] {
    return this.#chunks.get(key) ?? [];
  }

  /** A key that is spelled as the pattern counts too. */
  matching(pattern: string): Chunk[] {
    this.#globs ??= new GlobIndex([...this.#chunks.keys()]);
    return [pattern, ...this.#globs.matching(pattern)].flatMap((key) => this.exactly(key));
  }
}

/** Finds the chunks that a requisite names. Equal references get the very same list, in the order of the run. */
export class ChunkIndex {
  readonly #byIdOrName = new Table();
  readonly #bySls = new Table();
  readonly #rank = new Map<Chunk, number>();
  readonly #found = new Map<string, readonly Chunk[] | undefined>();
  readonly #foundById = new Map<string, readonly Chunk[] | undefined>();
  readonly #namesakes = new Map<string, readonly Chunk[]>();
  #suggestions = 0;

  constructor(
    ordered: readonly Chunk[],
    private readonly includes: ReadonlyMap<string, readonly string[]>,
  ) {
    for (const chunk of ordered) {
      this.#rank.set(chunk, this.#rank.size);
      this.#byIdOrName.add(chunk.id, chunk);
      if (chunk.name !== chunk.id) this.#byIdOrName.add(chunk.name, chunk);
      if (chunk.sls !== undefined) this.#bySls.add(chunk.sls, chunk);
    }
  }

  /** `undefined` when nothing matches. The list is empty only for an SLS of the run that yields no state. */
  find({ type, target }: Reference): readonly Chunk[] | undefined {
    const key = `${type}\0${target}`;
    return obtain(this.#found, key, () => this.#search(type, target));
  }

  /** For `_in` and `use`, where an ID hides the states that merely have it as their name. */
  findByIdFirst(reference: Reference): readonly Chunk[] | undefined {
    const key = `${reference.type}\0${reference.target}`;
    if (!this.#foundById.has(key)) {
      const found = this.find(reference);
      const byId = reference.type === 'sls' ? undefined : found?.filter(({ id }) => id === reference.target);
      this.#foundById.set(key, byId?.length ? byId : found);
    }
    return this.#foundById.get(key);
  }

  /** The states of the same module whose name is this one's ID. */
  namesakesOf({ id, module }: Chunk): readonly Chunk[] {
    const candidates = this.#byIdOrName.exactly(id);
    if (candidates.length < 2) return NONE;
    // All the items of a `names` ask the same.
    const key = `${module}\0${id}`;
    const found = this.#namesakes.get(key) ?? candidates.filter((other) => other.id !== id && other.module === module);
    this.#namesakes.set(key, found);
    return found;
  }

  /** Whether an SLS of the run has no states of its own. An `_in` requisite then reaches nothing, as in Salt. */
  standsForIncludes(sls: string): boolean {
    return this.includes.has(sls) && this.#bySls.exactly(sls).length === 0;
  }

  /** What a reference that matches nothing may have meant. */
  suggest({ type, target }: Reference): string | undefined {
    if (this.#suggestions++ >= MOST_SUGGESTIONS) return undefined;
    if (type === 'sls') return didYouMean(target, this.#bySls.keys()) ?? `Is "${target}" included?`;
    const [namesake] = this.#byIdOrName.exactly(target);
    if (namesake && type !== 'id' && namesake.module !== type) return `Did you mean "${namesake.module}: ${target}"?`;
    return didYouMean(target, this.#byIdOrName.keys());
  }

  #search(type: string, target: string): readonly Chunk[] | undefined {
    const table = type === 'sls' ? this.#bySls : this.#byIdOrName;
    const candidates = isGlob(target) ? this.#inOrder(table.matching(target)) : table.exactly(target);
    const found = type === 'sls' || type === 'id' ? candidates : candidates.filter(({ module }) => module === type);
    if (found.length > 0) return found;
    return type === 'sls' && this.includes.has(target) ? this.#includedBy(target) : undefined;
  }

  /** An SLS without states of its own stands for those that it includes. */
  #includedBy(sls: string): Chunk[] {
    const reached = new Set([sls]);
    for (const name of reached) for (const included of this.includes.get(name) ?? []) reached.add(included);
    return this.#inOrder([...reached].flatMap((name) => this.#bySls.exactly(name)));
  }

  #inOrder(chunks: readonly Chunk[]): Chunk[] {
    return [...new Set(chunks)].sort((a, b) => (this.#rank.get(a) as number) - (this.#rank.get(b) as number));
  }
}
