import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinLines, parseTextFile } from '../../../../base/host/src/text-file.ts';
import { scheduleOf } from './arguments.ts';
import { type CronTable, parseTable, removeJob, setJob, tableLines } from './table.ts';

const MARKER = '# Lines below here are managed by Salt, do not edit\n';
const file = (text: string) => parseTextFile('crontab', Buffer.from(text));
const read = (text: string): CronTable => parseTable(file(text).lines);
const print = (table: CronTable): string => joinLines(file(''), tableLines(table));

test('a job that is set is found as it was set, and goes without a trace', () => {
  const job = fc.record({
    schedule: fc.constantFrom(['@daily'], ['1', '*/2', '*', '*', 'mon-fri']),
    command: fc.constantFrom('A=1 run', 'a  b # c', 'x'),
    identifier: fc.constantFrom(undefined, 'id', 'two words'),
    comment: fc.constantFrom(undefined, 'one', 'one\n* * * * * two', 'a\n\nb'),
    commented: fc.boolean(),
  });
  const before = `0 0 * * * own\n${MARKER}A=1\n\nnonsense\n`;
  const property = fc.property(job, (wanted) => {
    const table = read(print(setJob(read(before), wanted).table));
    expect(table.entries.filter((entry) => entry.job)).toHaveLength(1);
    expect(setJob(table, wanted).outcome).toBe('present');
    expect(print(removeJob(table, wanted.command, wanted.identifier).table)).toBe(before);
  });
  fc.assert(property, { seed: 1 });
});

test('a random field is drawn once', () => {
  const args = { minute: 'random', hour: '2:4', daymonth: '*', month: '*', dayweek: 'MON' };
  expect(scheduleOf(args, [], [0.999, 0.999])).toEqual(['59', '4', '*', '*', 'mon']);
  expect(scheduleOf(args, ['7', '3'], [0, 0])).toEqual(['7', '3', '*', '*', 'mon']);
});
