import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CompactMapping, textInParts, toJson, toYaml } from '@saltern/codecs';
import { minionSchema, silentLog } from '@saltern/config';
import { mapping, toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { highstateOf } from '../../../../../test/support/returns.ts';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { createPrinter } from './printer.ts';

/** Large enough to end a part. */
const bulk = (end) => `${'x'.repeat(2 ** 19)}${end}`;
const ENTRIES = [
  ...['e', 'd', 'c', 'b'].map((id) => [id, bulk('')]),
  ['web 1', highstateOf('web 1', 'web', 3)],
  ['10', bulk('\n\n')],
  ['empty', new Map()],
  ['list', [bulk(' '), [], mapping({ a: null })]],
  ['é"', bulk('\nmore\n')],
  ['a', ''],
  ['z', bulk(' \n ')],
  ['zz', ''],
];

function compact(isSpread = false) {
  const large = Object.assign(new CompactMapping(), { isSpread });
  for (const [key, value] of ENTRIES) large.set(key, value);
  return large;
}

const LARGE = compact();
const SHAPES = [(returns) => returns, (returns) => toValue({ job: { Result: returns, User: 'kim' } })];

test.each([
  ['nested', { color: true }],
  ['highstate', { color: true }],
  ['json', {}],
  ['json', { output_indent: -1 }],
  ['json', { output_indent: 'pretty' }],
  ['yaml', {}],
  ['txt', {}],
  ['raw', {}],
])('%s %o prints large returns in parts as it would whole', async (output, more) => {
  async function printed(value) {
    const output_file = join(scratchFolder(), 'out');
    (await createPrinter(minionSchema.parse({ output, output_file, ...more }), silentLog)).print(value);
    return readFileSync(output_file, 'utf8').replace(/x{1000,}/g, (bulky) => bulky.length);
  }
  for (const shape of SHAPES) expect(await printed(shape(LARGE))).toBe(await printed(shape(new Map(ENTRIES))));
});

test.each([
  [toJson, { isJson: true }],
  [toYaml, { sortsKeys: true }],
])('so does an answer with several, or with an item for each minion', (write, layout) => {
  const short = (text) => text.replace(/x{1000,}/g, (bulky) => bulky.length);
  const pieces = [...textInParts({ info: [{ Result: LARGE }], return: [compact(), compact(true), 1] }, write, layout)];
  const [whole, items] = [new Map(ENTRIES), ENTRIES.map((entry) => new Map([entry]))];
  expect(pieces.length).toBeGreaterThan(9);
  expect(short(pieces.join(''))).toBe(short(write({ info: [{ Result: whole }], return: [whole, ...items, 1] })));
});
