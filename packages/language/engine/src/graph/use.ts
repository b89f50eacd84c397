import type { Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { REQUISITES } from '../high/keywords.ts';
import type { ChunkIndex } from './chunk-index.ts';
import { referencesOf, referenceText, warnOf } from './references.ts';

/** Gives each state that uses another the arguments that it lacks. What a model itself uses is not passed on. */
export function applyUses(chunks: readonly Chunk[], index: ChunkIndex): void {
  const borrowed = new Map<Chunk, Map<string, Value>>();
  const lend = (model: Chunk, user: Chunk): void => {
    const args = borrowed.get(user) ?? new Map<string, Value>();
    borrowed.set(user, args);
    for (const [name, value] of model.args) {
      if (!user.args.has(name) && !REQUISITES.has(name) && name !== 'order') args.set(name, value);
    }
  };
  for (const chunk of chunks.filter(({ args }) => args.has('use') || args.has('use_in'))) {
    for (const argument of ['use', 'use_in']) {
      for (const reference of referencesOf(chunk, argument)) {
        const others = index.findByIdFirst(reference);
        if (others === undefined) {
          const words = `"${referenceText(reference)}" in ${argument} matches no state and was ignored.`;
          warnOf(chunk, argument, words, index.suggest(reference));
        }
        for (const other of others ?? []) {
          if (argument === 'use') lend(other, chunk);
          else lend(chunk, other);
        }
      }
    }
  }
  for (const [user, args] of borrowed) for (const [name, value] of args) user.args.set(name, value);
}
