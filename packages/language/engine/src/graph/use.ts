import { oncePer, type Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { REQUISITES } from '../high/keywords.ts';
import { Batches } from './batches.ts';
import type { ChunkIndex } from './chunk-index.ts';
import { referencesOf, referenceText, warnOf } from './references.ts';

type Arguments = ReadonlyMap<string, Value>;

/** Of those that have the same argument, the last wins. */
function lendable(all: readonly Arguments[]): Arguments {
  const args = new Map<string, Value>();
  for (const one of all)
    for (const [name, value] of one) if (!REQUISITES.has(name) && name !== 'order') args.set(name, value);
  return args;
}

/** Gives each state that uses another the arguments that it lacks. What a model itself uses is not passed on. */
export function applyUses(chunks: readonly Chunk[], index: ChunkIndex): void {
  const loans = new Batches<Chunk, Arguments>();
  const lentBy = oncePer((models: readonly Chunk[]) => lendable(models.map(({ args }) => args)));
  for (const chunk of chunks.filter(({ args }) => args.has('use') || args.has('use_in'))) {
    for (const argument of ['use', 'use_in']) {
      for (const reference of referencesOf(chunk, argument)) {
        const others = index.findByIdFirst(reference);
        if (others === undefined) {
          const words = `"${referenceText(reference)}" in ${argument} matches no state and was ignored.`;
          warnOf(chunk, argument, words, index.suggest(reference));
        } else if (argument === 'use') loans.give([chunk], lentBy(others));
        else loans.give(others, lentBy([chunk]));
      }
    }
  }
  const merged = oncePer(lendable);
  for (const [{ args }, batches] of loans.byReceiver)
    for (const [name, value] of lendable(batches.map(merged))) if (!args.has(name)) args.set(name, value);
}
