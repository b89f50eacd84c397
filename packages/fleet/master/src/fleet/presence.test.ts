import { expect, onTestFinished, test, vi } from 'vitest';
import { alone } from '../cluster/alone.ts';
import { Presence } from './presence.ts';

function started() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const presence = new Presence(alone({}).cluster.sessions);
  const signIn = (id) => {
    const session = { id };
    presence.arrive(session);
    presence.markReady(session);
    return session;
  };
  return { presence, signIn };
}

/** Time passes, and no timer runs. */
const freeze = (ms) => vi.setSystemTime(Date.now() + ms);

test('the minions of a lost master are expected for as long as they keep coming back, and no others', () => {
  const { presence } = started();
  const expected = () => ['quick', 'slow', 'down'].filter((minion) => presence.isExpected(minion));
  for (const minion of ['quick', 'slow', 'down']) presence.notice(minion);
  vi.advanceTimersByTime(60_000);
  expect(expected()).toEqual([]);

  presence.expectBack(['quick', 'slow']);
  vi.advanceTimersByTime(14_000);
  presence.notice('quick');
  vi.advanceTimersByTime(4000);
  expect([presence.isAwaited('slow'), presence.isExpected('down')]).toEqual([true, false]);
  vi.advanceTimersByTime(2000);
  expect(expected()).toEqual([]);
});

test('a stall is not counted, and the minions that it has cost are awaited', () => {
  const { presence, signIn } = started();
  const [healthy, down] = [signIn('healthy'), signIn('down')];
  vi.advanceTimersByTime(60_000);
  presence.leave(down);
  freeze(45_000);
  presence.leave(healthy);
  expect([presence.listenedMs(), presence.isUnsure()]).toEqual([60_000, true]);
  vi.advanceTimersByTime(14_000);
  freeze(45_000);
  vi.advanceTimersByTime(14_000);
  expect([presence.isAwaited('healthy'), presence.isAwaited('down'), presence.isUnsure()]).toEqual([
    true,
    false,
    false,
  ]);
  vi.advanceTimersByTime(2000);
  expect(presence.isAwaited('healthy')).toBe(false);
});

test('after a start, minions are awaited while others come, and while their own sign-in is queued', () => {
  const { presence, signIn } = started();
  presence.arrive({ id: 'queued' });
  for (let count = 0; count < 100; count++) {
    signIn(`m${count}`);
    vi.advanceTimersByTime(3000);
  }
  expect(presence.isAwaited('last')).toBe(true);
  vi.advanceTimersByTime(3000);
  expect([presence.isAwaited('last'), presence.isAwaited('queued')]).toEqual([false, true]);
  vi.advanceTimersByTime(300_000);
  expect(presence.isAwaited('queued')).toBe(false);
});

test('a minion that comes and goes does not prolong the wait for one that is down', () => {
  const { presence } = started();
  for (let count = 0; count < 10; count++) {
    const session = { id: 'restless' };
    presence.arrive(session);
    presence.leave(session);
    vi.advanceTimersByTime(2000);
  }
  expect(presence.isAwaited('down')).toBe(false);
});
