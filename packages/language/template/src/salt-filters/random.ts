import { createHash, randomBytes, randomInt } from 'node:crypto';
import { SeededRandom, str, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { hashNamed } from './hashing.ts';
import { checkGenerated, itemsOf, textOf, wholeOf } from './operands.ts';

/** With a seed, the choice is the very one that Salt makes, so a move to Saltern changes no file. */
function sample(items: readonly Value[], size: number, seed: Value): Value[] {
  if (size < 0 || size > items.length) throw new UserError('Sample larger than population or is negative');
  const digest = createHash('sha512').update(seed === null ? randomBytes(32) : str(seed));
  return new SeededRandom(digest.digest('hex')).sample(items, size);
}

function randomText(size: number): string {
  checkGenerated(size);
  return Array.from({ length: size }, () => String.fromCharCode(randomInt(0x21, 0x7f))).join('');
}

const LARGEST_RANDOM = 2 ** 48 - 2;

const randomHash = defineFilter({ hash_type: null }, (size, { hash_type }) =>
  hashNamed(textOf(hash_type ?? 'md5'))
    .update(String(randomInt(Math.min(Math.max(wholeOf(size), 0), LARGEST_RANDOM) + 1)))
    .digest('hex'),
);

/** With a `seed`, `random_sample` and `random_shuffle` choose what Salt chooses. */
export const randomFilters: FilterTable = {
  random_hash: randomHash,
  rand_str: randomHash,
  random_str: defineFilter({}, (size) => randomText(wholeOf(size))),
  random_sample: defineFilter({ size: REQUIRED, seed: null }, (value, { size, seed }) =>
    sample(itemsOf(value), wholeOf(size), seed),
  ),
  random_shuffle: defineFilter({ seed: null }, (value, { seed }) =>
    sample(itemsOf(value), itemsOf(value).length, seed),
  ),
  gen_mac: defineFilter(
    {},
    (prefix) => textOf(prefix) + randomBytes(3).toString('hex').toUpperCase().replace(/../g, ':$&'),
  ),
};
