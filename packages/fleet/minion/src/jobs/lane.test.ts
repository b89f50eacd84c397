import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Lane } from './lane.ts';
import { PATIENCE } from './queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The most jobs that ran at once. All must have run, in their order. */
async function mostAtOnce(patience, count, work) {
  const [lane, started] = [new Lane(patience), []];
  let [running, most] = [0, 0];
  const numbers = Array.from({ length: count }, (_, number) => number);
  const job = async (number) => {
    started.push(number);
    most = Math.max(most, ++running);
    await work(number);
    running--;
    return number;
  };
  const all = Promise.all(numbers.map((number) => lane.add(() => job(number))));
  await vi.runAllTimersAsync();
  expect([await all, started]).toEqual([numbers, numbers]);
  return most;
}

test.each([
  ['reactor', 20, 4],
  ['reactor', 900, 7],
  ['reactor', 3_600_000, 32],
  ['others', 20, 4],
  ['others', 3_600_000, 64],
])('300 jobs of the %s lane that take %d ms run %d at once', async (lane, ms, most) => {
  expect(await mostAtOnce(PATIENCE[lane], 300, () => sleep(ms))).toBe(most);
});

test('jobs that wait for a later one get it', async () => {
  let release = (_) => {};
  const released = new Promise((resolve) => (release = resolve));
  expect(await mostAtOnce(PATIENCE.reactor, 20, (number) => (number === 19 ? release(0) : released))).toBe(20);
});

test('a job that fails gives its place up', async () => {
  const lane = new Lane((running) => (running < 1 ? 0 : Infinity));
  const [first, second] = [lane.add(() => Promise.reject(new Error('no'))), lane.add(async () => 'ran')];
  await expect(first).rejects.toThrow('no');
  expect(await second).toBe('ran');
});
