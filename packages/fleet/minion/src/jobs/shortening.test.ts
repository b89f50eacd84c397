import { pack } from '@saltern/codecs';
import { toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sendable } from './execute.ts';
import { shortenedBy } from './shortening.ts';

const reportOf = (outputs: string[]) =>
  toValue(Object.fromEntries(outputs.map((stdout, at) => [`s${at}`, { __run_num__: at, changes: { stdout } }])));

test('a report is shortened by as much as is asked, and by little more', () => {
  const output = fc.tuple(fc.constantFrom('a', '€', 'line\n'), fc.integer({ min: 5000, max: 50_000 }));
  const property = fc.property(
    fc.array(output, { minLength: 1 }),
    fc.integer({ min: 1, max: 70 }),
    (parts, percent) => {
      const report = reportOf(parts.map(([text, times]) => text.repeat(times)));
      const excess = Math.ceil((pack(report).length * percent) / 100);
      const saved = pack(report).length - pack(shortenedBy(report, excess)).length;
      expect(saved).toBeGreaterThanOrEqual(excess);
      expect(saved).toBeLessThan(excess + 100 * parts.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('many long outputs are sent with their ends and a note, and short ones whole', () => {
  const report = reportOf(['short', ...Array(8).fill(`first\n${'x'.repeat(5_000_000)}\nlast`)]);
  const { value, retcode } = sendable({ value: new Map([['state.apply', report]]), retcode: 2 });
  const outputs = [...value.get('state.apply').values()].map((result) => result.get('changes').get('stdout'));
  expect([retcode, outputs.length, outputs[0]]).toEqual([2, 9, 'short']);
  expect(outputs[8].replaceAll('x', '')).toBe('first\n\n[The output was too long, and its middle was dropped]\n\nlast');
});
