import { expect, onTestFinished, test, vi } from 'vitest';
import { PinnedRevisions } from './pinned-revisions.ts';

test('a remote that hangs holds a job up once, and is tried again until it gives the commits', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const tries: ((isWhole: boolean) => void)[] = [];
  const read = vi.fn(async (id: string) => ({ id, text: '[]', revision: new Map() }));
  const revisions = new PinnedRevisions({ read, obtain: () => new Promise((resolve) => tries.push(resolve)) });

  const first = revisions.withCommits('r');
  await vi.waitFor(() => expect(tries).toHaveLength(1));
  tries[0]?.(false);
  await first;

  vi.advanceTimersByTime(60_000);
  await revisions.withCommits('r');
  await revisions.withCommits('r');
  expect(tries).toHaveLength(2);

  tries[1]?.(true);
  vi.advanceTimersByTime(60_000);
  await revisions.withCommits('r');
  expect([tries.length, read.mock.calls.length]).toEqual([2, 1]);
});
