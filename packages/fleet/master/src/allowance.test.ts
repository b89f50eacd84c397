import { expect, test } from 'vitest';
import { Allowance } from './allowance.ts';

const REFUSAL = 'A minion may send 10 events at once, and then 2 a second';

test('a minion that has spent its allowance gets it back at the rate, and costs the others nothing', () => {
  const allowance = new Allowance('events', { atOnce: 10, perSecond: 2 });
  allowance.spend('web1', 10, 0);
  expect(() => allowance.spend('web1', 1, 499)).toThrow(REFUSAL);
  allowance.spend('web2', 10, 499);
  allowance.spend('web1', 1, 500);
  expect(() => allowance.spend('web1', 1, 500)).toThrow(REFUSAL);
});

test('a long silence saves up no more than one allowance', () => {
  const allowance = new Allowance('events', { atOnce: 10, perSecond: 2 });
  allowance.spend('web1', 1, 0);
  allowance.spend('web1', 10, 60_000);
  expect(() => allowance.spend('web1', 1, 60_000)).toThrow(REFUSAL);
});
