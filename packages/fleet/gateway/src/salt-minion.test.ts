import { expect, test } from 'vitest';
import { MESSAGES_A_KEY, SaltMinion } from './salt-minion.ts';

test('no message opens twice: a key is replaced before any under it is forgotten', () => {
  const minion = new SaltMinion({}, { id: 'web1' });
  const { key } = minion;
  const first = key.seal({ cmd: 0 });
  expect(minion.open(first)).toBeDefined();
  for (let number = 1; number < MESSAGES_A_KEY - 1; number++) minion.open(key.seal({ cmd: number }));
  expect(minion.open(first)).toBeUndefined();
  expect(minion.open(key.seal({ cmd: 'last' })).get('cmd')).toBe('last');
  expect(() => minion.open(first)).toThrow('changed on its way');
  expect(minion.open(minion.key.seal({ cmd: 'next' })).get('cmd')).toBe('next');
});
