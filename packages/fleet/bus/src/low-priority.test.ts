import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { atLowPriority } from './low-priority.ts';

test('a wave of steps is spread over turns, and keeps its order', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const taken = [];
  const ask = (name) =>
    atLowPriority(() => {
      taken.push(name);
      vi.advanceTimersByTime(2);
    });
  for (const name of 'abcdefg') ask(name);
  expect(taken.join('')).toBe('abc');
  await nextTurn();
  ask('h');
  expect(taken.join('')).toBe('abcdef');
  await nextTurn();
  expect(taken.join('')).toBe('abcdefgh');
});
