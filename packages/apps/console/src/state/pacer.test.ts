import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pacer } from './pacer.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

function paced(takesMs, intervalMs) {
  const starts = [];
  const work = () => {
    starts.push(Date.now());
    return new Promise((resolve) => setTimeout(resolve, takesMs));
  };
  return { starts, pacer: new Pacer(work, () => intervalMs) };
}

test('a flood of events makes few runs, and one after the last event', async () => {
  const { starts, pacer } = paced(10);
  for (let ms = 0; ms < 1000; ms++) {
    pacer.soon();
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect(starts).toEqual([0, 410, 820, 1230]);
});

test('a slow answer earns a longer rest', async () => {
  const { starts, pacer } = paced(1000, 1500);
  pacer.now();
  await vi.advanceTimersByTimeAsync(11_000);
  expect(starts).toEqual([0, 5000, 10_000]);
});

test('a stall earns no longer a rest than a slow answer', async () => {
  const { starts, pacer } = paced(60_000, 1500);
  pacer.now();
  await vi.advanceTimersByTimeAsync(70_000);
  expect(starts).toEqual([0, 64_000]);
});

test('what the user waits on follows the run under way without a rest', async () => {
  const { starts, pacer } = paced(100);
  pacer.now();
  await vi.advanceTimersByTimeAsync(50);
  pacer.now();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(starts).toEqual([0, expect.closeTo(100, -1)]);
});

test('nothing runs once it is stopped', async () => {
  const { starts, pacer } = paced(100, 1000);
  pacer.now();
  await vi.advanceTimersByTimeAsync(50);
  pacer.stop();
  pacer.soon();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(starts).toEqual([0]);
});
