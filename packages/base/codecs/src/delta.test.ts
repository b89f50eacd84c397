import fc from 'fast-check';
import { expect, test } from 'vitest';
import { highstateOf } from '../../../../test/support/returns.ts';
import { applyDelta, DeltaBase } from './delta.ts';
import { pack } from './msgpack/codec.ts';

test('whatever is cut, moved or added comes back exactly', () => {
  const pieces = fc.array(fc.uint8Array({ maxLength: 300, size: 'max' }), { minLength: 1, maxLength: 8 });
  const order = fc.array(fc.nat(), { maxLength: 12 });
  fc.assert(
    fc.property(pieces, order, order, (all, ...orders) => {
      const [base, other] = orders.map((picks) => Buffer.concat(picks.map((pick) => all[pick % all.length])));
      expect(applyDelta(new DeltaBase(base).deltaTo(other), base).equals(other)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("one minion's highstate takes a twentieth beside another's", () => {
  const [base, other] = ['web1', 'web1000'].map((id) => pack(highstateOf(id)));
  const delta = new DeltaBase(base).deltaTo(other);
  expect(delta.length).toBeLessThan(other.length / 20);
  expect(applyDelta(delta, base).equals(other)).toBe(true);
});
