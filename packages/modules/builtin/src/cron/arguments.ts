import { arg, lineArg, wordArg } from '@saltern/kit';
import { isTruthy, str } from '@saltern/values';
import type * as z from 'zod';
import { accountName } from '../user/names.ts';

/** The fields of a schedule, each with the range from which `random` draws. */
const FIELDS = { minute: [0, 59], hour: [0, 23], daymonth: [1, 28], month: [1, 12], dayweek: [0, 6] } as const;

export const FIELD_NAMES = Object.keys(FIELDS) as (keyof typeof FIELDS)[];

export const fieldsOf = (schedule: readonly string[]) =>
  Object.fromEntries(FIELD_NAMES.map((field, at) => [field, schedule[at]]));

const fieldArg = (what: string) =>
  wordArg
    .default('*')
    .describe(`The ${what} in cron's syntax, or \`random\`, or \`LOW:HIGH\` for a random one of these.`);

export const scheduleArgs = {
  minute: fieldArg('minutes'),
  hour: fieldArg('hours'),
  daymonth: fieldArg('days of the month'),
  month: fieldArg('months'),
  dayweek: fieldArg('days of the week'),
};

export const userArg = accountName.describe('Whose crontab it is.');

export const commandArg = arg.text
  .transform((command) => command.trim())
  .refine((command) => /^[^\r\n\0]+$/.test(command), 'must be one line that is not empty')
  .meta({ type: 'text' })
  .describe('The command.');

export const specialArg = wordArg
  .refine((word) => word.startsWith('@'), 'must be a word such as @daily')
  .describe('`@reboot`, `@daily` or the like, in place of the five fields.');

export const labelArgs = {
  commented: arg.flag.default(false).describe('Keep the job in the table, but disabled.'),
  comment: arg.text.optional().describe('A comment above the job.'),
  identifier: arg.value
    .transform((value) => (isTruthy(value) || value === 0 ? str(value).trim() : value === null ? undefined : ''))
    .refine((text) => !/[\r\n]/.test(text ?? ''), 'must not hold a line break')
    .optional()
    .meta({ type: 'text' })
    .describe('The name by which the job is found again when its command changes.'),
};

export const variableNameArg = wordArg
  .refine((name) => !name.includes('='), "must not hold '='")
  .describe('The name of the variable.');

export const variableValueArg = lineArg.default('').describe('Its value. An empty one is written as `""`.');

/** A field that is to be random keeps the value that it drew before. `draws` are numbers from 0 up to 1. */
export function scheduleOf(
  args: z.output<z.ZodObject<typeof scheduleArgs>>,
  current: readonly string[] = [],
  draws: readonly number[],
): string[] {
  return FIELD_NAMES.map((field, at) => {
    const written = args[field].toLowerCase();
    const range = written === 'random' ? FIELDS[field] : /^(\d+):(\d+)$/.exec(written)?.slice(1).map(Number);
    if (range === undefined) return written;
    const [low = 0, high = 0] = range;
    const held = current[at] ?? '';
    const keeps = /^\d+$/.test(held) && (written === 'random' || (Number(held) >= low && Number(held) <= high));
    return keeps ? held : String(low + Math.floor((draws[at] ?? 0) * (high - low + 1)));
  });
}

export const drawForSchedule = (): number[] => FIELD_NAMES.map(() => Math.random());
