import { join } from 'node:path';
import {
  absolutePath,
  arg,
  defineState,
  isDirectory,
  type Plan,
  refuseSystemFolder,
  settled,
  withoutEndSlash,
} from '@saltern/kit';
import { parseInstant } from '@saltern/schedule';
import { DAY_MS, isMapping, UserError } from '@saltern/values';
import * as z from 'zod';
import type { FileStep } from '../steps.ts';

/** Each names the period of a time, which is also given as `2026-03-07 09:15:00`. */
const PERIODS = {
  most_recent: (_clock: string, timeMs: number) => timeMs,
  first_of_hour: (clock: string) => clock.slice(0, 13),
  first_of_day: (clock: string) => clock.slice(0, 10),
  // Day 0 was a Thursday, and a week begins on Monday.
  first_of_week: (clock: string) => Math.floor((Date.parse(clock.slice(0, 10)) / DAY_MS + 3) / 7),
  first_of_month: (clock: string) => clock.slice(0, 7),
  first_of_year: (clock: string) => clock.slice(0, 4),
};

const RULES = Object.keys(PERIODS) as (keyof typeof PERIODS)[];
const countArg = z.union([z.literal('all').transform(() => Infinity), arg.integer.pipe(z.int().min(0))]);
const rulesArg = z.partialRecord(z.enum(RULES), countArg);

const retainArg = arg.value
  .transform((given, context) => {
    const rules = isMapping(given) && given.size > 0 ? rulesArg.safeParse(Object.fromEntries(given)).data : undefined;
    if (rules === undefined) context.addIssue(`must give a count or 'all' for some of ${RULES.join(', ')}`);
    return rules ?? z.NEVER;
  })
  .meta({ type: 'mapping' });

/** The times that the rules keep. */
export function retainedTimes(times: readonly number[], rules: z.output<typeof rulesArg>, timeZone?: string) {
  const clock = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium', timeZone });
  const newestFirst = times.toSorted((a, b) => b - a).map((timeMs) => [clock.format(timeMs), timeMs] as const);
  return new Set(
    RULES.flatMap((rule) => {
      const count = rules[rule];
      if (count === undefined) return [];
      const firsts = new Map(newestFirst.map(([text, timeMs]) => [PERIODS[rule](text, timeMs), timeMs]));
      // Salt keeps one week more than it is asked to, and what it would keep must not be removed.
      return [...firsts.values()].slice(0, rule === 'first_of_week' ? count + 1 : count);
    }),
  );
}

function timeInName(name: string, format: string): number | undefined {
  try {
    return parseInstant(name, format);
  } catch (error) {
    if (error instanceof UserError && error.message.startsWith(`'${name}' is not a date`)) return undefined;
    throw error;
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('sv', { timeZone }));
  } catch {
    return false;
  }
}

const retentionSchedule = defineState({
  doc: `Removes the backups in a directory that no rule keeps. Those of the very same time stay or go together.

An empty \`retain\` is refused. As in Salt, \`first_of_week\` keeps one week more than it says.`,
  examples: [
    '/var/backups/db:\n  file.retention_schedule:\n    - retain:\n        most_recent: 5\n        first_of_month: all',
  ],
  undoable: 'yes',
  args: z.object({
    name: arg.text.describe('The directory, by its absolute path.'),
    retain: retainArg.describe(
      `How many to keep, or \`all\`, by rule: ${RULES.map((rule) => `\`${rule}\``).join(', ')}.`,
    ),
    strptime_format: arg.text
      .optional()
      .describe('Take the time from names such as `db-%Y%m%d.gz`, and leave other names alone. Else it is the mtime.'),
    timezone: arg.text
      .refine(isTimeZone, 'must be a time zone such as Europe/Paris')
      .optional()
      .meta({ type: 'text' })
      .describe("The time zone of the periods, such as `Europe/Paris`, for mtimes. By default, the machine's."),
  }),
  inspect({ name, strptime_format: format }, { host }) {
    const root = withoutEndSlash(absolutePath(name, host));
    if (!isDirectory(host.files, root)) throw new UserError('Name provided to file.retention must be a directory');
    refuseSystemFolder(host.files, absolutePath(name, host), 'tidy');
    const timeOf = (entry: string) =>
      format ? timeInName(entry, format) : host.files.linkStatus(join(root, entry))?.modifiedMs;
    return { root, times: new Map(host.files.list(root).map((entry) => [entry, timeOf(entry)])) };
  },
  plan({ name, retain, strptime_format, timezone }, { root, times }): Plan<FileStep> {
    const known = [...times.values()].filter((time) => time !== undefined);
    const kept = retainedTimes(known, retain, strptime_format ? undefined : timezone);
    const changes = { retained: [] as string[], deleted: [] as string[], ignored: [] as string[] };
    for (const [entry, time] of [...times].reverse())
      changes[time === undefined ? 'ignored' : kept.has(time) ? 'retained' : 'deleted'].push(entry);
    const comment = (verb: string): string => `${changes.deleted.length} backups ${verb} removed from ${name}.\n`;
    if (changes.deleted.length === 0) return settled(comment('were'));
    const removals = changes.deleted.map(
      (entry): FileStep => ({ action: { do: 'remove', path: join(root, entry), root } }),
    );
    return { steps: [...removals, { changes }], would: comment('would have been'), did: comment('were') };
  },
});

export const states = { retention_schedule: retentionSchedule };
