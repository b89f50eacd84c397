import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { StartedJobs } from './started-jobs.ts';

const jid = (count: number): string => String(count).padStart(20, '0');

test('a job is known again after a restart, also past a line that was cut short', () => {
  const folder = scratchFolder();
  expect(new StartedJobs(folder).add(jid(1))).toBe(true);
  appendFileSync(join(folder, 'started-jobs.v1'), '\n0000');
  expect(new StartedJobs(folder).add(jid(2))).toBe(true);
  const started = new StartedJobs(folder);
  expect([1, 2, 3, 3].map((count) => started.add(jid(count)))).toEqual([false, false, true, false]);
});

test('the oldest make room', () => {
  const folder = scratchFolder({ 'started-jobs.v1': Array.from({ length: 19_999 }, (_, n) => jid(n)).join('\n') });
  new StartedJobs(folder).add(jid(19_999));
  const kept = readFileSync(join(folder, 'started-jobs.v1'), 'utf8').split('\n');
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([10_000, jid(10_000), jid(19_999)]);
});
