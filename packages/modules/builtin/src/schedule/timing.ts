import { minionDaemonOf } from '@saltern/config';
import { arg, type Context, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { ISO_FORMAT, parseInstant } from '@saltern/schedule';
import { isTruthy, mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { type Answer, findJob, jobName, pillarsOwn, sectionOf, setJob, test } from './items.ts';

const time_fmt = arg.text.default(ISO_FORMAT).describe('The format of the times.');
const skipped = arg.text.describe('The time of the run to leave out.');
const answer = (result: boolean, comment: string): Answer => ({ comment, result });

function isDate(text: string, format: string): boolean {
  try {
    return Number.isFinite(parseInstant(text, format));
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

/** Adds a time to each of these lists of a job, until the daemon ends or the schedule is saved. */
async function addTimes(
  { name, ...args }: { name: string; time_fmt: string; test: boolean },
  times: Record<string, string>,
  { would, did }: { would: string; did: string },
  context: Context,
): Promise<Answer> {
  if (!Object.values(times).every((time) => isDate(time, args.time_fmt)))
    return answer(false, 'Date string could not be parsed.');
  const found = await findJob(context, name);
  if (!found) return answer(false, `Job ${name} does not exist.`);
  if (found.isPillars) return answer(false, pillarsOwn('change', name));
  if (args.test) return answer(true, would);
  const { item } = found;
  for (const [list, time] of Object.entries(times))
    item.set(list, [...[item.get(list) ?? []].flat(), mapping({ time, time_fmt: args.time_fmt })]);
  await setJob(context, name, item, false);
  return answer(true, did);
}

export const functions: Record<string, FunctionDefinition> = {
  run_job: defineFunction({
    doc: 'Has the daemon run a scheduled job now, as a job of its own.',
    examples: ['salt web1 schedule.run_job highstate'],
    args: z.object({ name: jobName, force: arg.flag.default(false).describe('Even if it is disabled.') }),
    async run({ name, force }, context) {
      const found = await findJob(context, name);
      if (!found) return answer(false, `Job ${name} does not exist.`);
      if (!force && !isTruthy(found.item.get('enabled'))) return answer(true, `Job ${name} is disabled.`);
      if (!minionDaemonOf(context.settings))
        return answer(false, `Failed to run job ${name} on minion: its daemon is not running.`);
      await sectionOf(context).changeNote('runs', (runs) => runs.set(name, true));
      return answer(true, `Scheduling Job ${name} on minion.`);
    },
  }),

  skip_job: defineFunction({
    doc: 'Leaves out one run of a job.',
    examples: ['salt web1 schedule.skip_job backup 2027-03-07T02:00:00'],
    args: z.object({ name: jobName, current_time: skipped, time_fmt, test }),
    run: ({ current_time, ...args }, context) =>
      addTimes(
        args,
        { skip_explicit: current_time },
        { would: `Job: ${args.name} would be skipped in schedule.`, did: `Added Skip Job ${args.name} in schedule.` },
        context,
      ),
  }),

  postpone_job: defineFunction({
    doc: 'Moves one run of a job to another time.',
    examples: ['salt web1 schedule.postpone_job backup 2027-03-07T02:00:00 2027-03-07T04:00:00'],
    args: z.object({
      name: jobName,
      current_time: skipped,
      new_time: arg.text.describe('The time to run it instead.'),
      time_fmt,
      test,
    }),
    run: ({ current_time, new_time, ...args }, context) =>
      addTimes(
        args,
        { skip_explicit: current_time, run_explicit: new_time },
        { would: `Job: ${args.name} would be postponed in schedule.`, did: `Postponed Job ${args.name} in schedule.` },
        context,
      ),
  }),
};
