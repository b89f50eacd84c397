import { expect, test } from 'vitest';
import { RateLimit } from './rate-limit.ts';

const REFUSAL = 'A minion may send 10 events at once, and then 2 a second';

test('a minion that has spent its allowance gets it back at the rate, and costs the others nothing', () => {
  const limit = new RateLimit('events', { atOnce: 10, perSecond: 2 });
  limit.spend('web1', 10, 0);
  expect(() => limit.spend('web1', 1, 499)).toThrow(REFUSAL);
  limit.spend('web2', 10, 499);
  limit.spend('web1', 1, 500);
  expect(() => limit.spend('web1', 1, 500)).toThrow(REFUSAL);
});

test('a long silence saves up no more than one allowance', () => {
  const limit = new RateLimit('events', { atOnce: 10, perSecond: 2 });
  limit.spend('web1', 1, 0);
  limit.spend('web1', 10, 60_000);
  expect(() => limit.spend('web1', 1, 60_000)).toThrow(REFUSAL);
});
