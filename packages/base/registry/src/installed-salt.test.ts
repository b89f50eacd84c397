import { expect, onTestFinished, test, vi } from 'vitest';
import { installedSalt } from './installed-salt.ts';

test('a Python that failed only after a long time is not asked again at once', () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValueOnce(0).mockReturnValue(30_000);
  onTestFinished(() => clock.mockRestore());
  const first = installedSalt('/bin/false');
  expect(first.fault).toContain('Nothing can be borrowed');
  clock.mockReturnValue(90_000);
  expect(installedSalt('/bin/false')).toBe(first);
  clock.mockReturnValue(900_000);
  expect(installedSalt('/bin/false')).not.toBe(first);
});
