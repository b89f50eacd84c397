import { expect, test, vi } from 'vitest';
import { append, obtain, oncePer } from './maps.ts';

test('lists keep the order of their keys and items', () => {
  const lists = new Map();
  for (const word of ['web1', 'db1', 'web2']) append(lists, word[0], word);
  expect([...lists.values()]).toEqual([['web1', 'web2'], ['db1']]);
});

test('an answer of undefined is worked out only once', () => {
  const find = vi.fn();
  ['a', 'b', 'a'].forEach(oncePer(find));
  expect(find.mock.calls).toEqual([['a'], ['b']]);
});

test('a failure is not kept', () => {
  const kept = new Map();
  expect(() => obtain(kept, 'a', () => JSON.parse('{'))).toThrow(SyntaxError);
  expect(obtain(kept, 'a', () => 1)).toBe(1);
});
