import { expect, onTestFinished, test, vi } from 'vitest';
import { Presence } from './presence.ts';

test('the minions of a lost master are expected for as long as they keep coming back, and no others', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const presence = new Presence();
  const expected = () => ['quick', 'slow', 'down'].filter((minion) => presence.isExpected(minion));
  for (const minion of ['quick', 'slow', 'down']) presence.notice(minion);
  vi.advanceTimersByTime(60_000);
  expect(expected()).toEqual([]);

  presence.expectBack(['quick', 'slow']);
  vi.advanceTimersByTime(14_000);
  presence.notice('quick');
  vi.advanceTimersByTime(4000);
  expect([presence.isMoving('slow'), presence.isExpected('down')]).toEqual([true, false]);
  vi.advanceTimersByTime(2000);
  expect(expected()).toEqual([]);
});
