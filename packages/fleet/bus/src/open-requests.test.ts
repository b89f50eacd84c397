import { expect, onTestFinished, test, vi } from 'vitest';
import { OpenRequests } from './open-requests.ts';

const TIMEOUT_MS = 1000;

function session({ answersPings = true } = {}) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const seen = { sent: 0, isLeft: false, failed: [] as number[] };
  const open: OpenRequests = new OpenRequests({
    timeoutMs: TIMEOUT_MS,
    send: () => seen.sent++,
    ping() {
      if (answersPings) setTimeout(() => open.hear(), 1);
    },
    onSilence: () => {
      seen.isLeft = true;
    },
  });
  const ask = (number: number, name: 'pillar' | 'return'): unknown =>
    open.add(number, name, Buffer.alloc(0)).catch(() => seen.failed.push(number));
  return { open, seen, ask };
}

test('with a master that answers pings, a request fails after ten timeouts, and a return never', async () => {
  const { open, seen, ask } = session();
  ask(1, 'pillar');
  ask(2, 'return');
  await vi.advanceTimersByTimeAsync(10 * TIMEOUT_MS);
  expect(seen.failed).toEqual([]);
  await vi.advanceTimersByTimeAsync(100 * TIMEOUT_MS);
  expect(seen).toEqual({ sent: 2, isLeft: false, failed: [1] });
  expect(open.take(1)).toBeUndefined();
});

test('a master that answers no ping is left, but only while something is asked of it', async () => {
  const { open, seen, ask } = session({ answersPings: false });
  ask(1, 'return');
  await vi.advanceTimersByTimeAsync(TIMEOUT_MS);
  open.take(1);
  await vi.advanceTimersByTimeAsync(5 * TIMEOUT_MS);
  expect([seen.isLeft, vi.getTimerCount()]).toEqual([false, 0]);
  ask(2, 'return');
  await vi.advanceTimersByTimeAsync(1.25 * TIMEOUT_MS);
  expect(seen.isLeft).toBe(true);
});

test('no request is given up while pieces flow', async () => {
  const { open, seen, ask } = session();
  ask(1, 'pillar');
  setInterval(() => open.hear({ isPiece: true }), TIMEOUT_MS / 10);
  await vi.advanceTimersByTimeAsync(20 * TIMEOUT_MS);
  expect(seen.failed).toEqual([]);
});

test('a request that is given up before its turn is never sent, and takes no turn', async () => {
  const { open, seen, ask } = session();
  for (let number = 1; number <= 66; number++) ask(number, number === 65 ? 'pillar' : 'return');
  await vi.advanceTimersByTimeAsync(11 * TIMEOUT_MS);
  expect(seen).toMatchObject({ sent: 64, failed: [65] });
  open.take(1);
  open.take(2);
  expect(seen.sent).toBe(65);
});
