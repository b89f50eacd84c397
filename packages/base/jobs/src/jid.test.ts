import { expect, onTestFinished, test, vi } from 'vitest';
import { isOwnJid, nextJid } from './jid.ts';

test('ids rise and no two are alike, though the clock stands still and is set back', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const kinds = (['job', 'run', 'own'] as const).map((kind) => {
    const some = () => Array.from({ length: 1500 }, () => nextJid(kind));
    const before = some();
    vi.setSystemTime(Date.now() - 1);
    return [...before, ...some()];
  });
  for (const ids of kinds) expect(ids).toEqual(ids.toSorted());
  expect(new Set(kinds.flat()).size).toBe(9000);
  expect(kinds.map((ids) => ids.filter(isOwnJid).length)).toEqual([0, 0, 3000]);
});
