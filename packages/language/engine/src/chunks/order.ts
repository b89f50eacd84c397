import { compareText, isInteger, isNumeric, toNumber, type Value } from '@saltern/values';
import type { Chunk, OrderedChunk } from './chunk.ts';

const LAST = 1_000_000;
const STEP_BETWEEN_NAMES = 10_000;

/** The order of states that have none: after every numbered one. The figure is Salt's, which `show_low_sls` prints. */
function unnumberedOrder(chunks: readonly Chunk[]): number {
  let cap = 1;
  for (const { args } of chunks) {
    const order = args.get('order');
    if (isInteger(order) && order >= cap) cap = Number(order) + 100;
  }
  return cap;
}

function rankOf(order: Value | undefined, unnumbered: number): number {
  if (order === 'first') return 0;
  if (order === 'last') return unnumbered + LAST;
  if (!isNumeric(order)) return unnumbered;
  return toNumber(order) < 0 ? unnumbered + LAST + toNumber(order) : toNumber(order);
}

const tieBreaker = ({ module, name, fun }: Chunk): string => module + name + fun;

/** Sorts by `order`, then by the place in `names`, then by module, name and function. */
export function orderChunks(chunks: readonly Chunk[]): OrderedChunk[] {
  const unnumbered = unnumberedOrder(chunks);
  const ranked = chunks.map((chunk) => {
    const order = chunk.args.get('order');
    return { chunk, rank: rankOf(order, unnumbered), position: order === undefined ? 0 : chunk.position };
  });
  ranked.sort(
    (a, b) => a.rank - b.rank || a.position - b.position || compareText(tieBreaker(a.chunk), tieBreaker(b.chunk)),
  );
  return ranked.map(({ chunk, rank, position }) => ({ chunk, order: rank + position / STEP_BETWEEN_NAMES }));
}
