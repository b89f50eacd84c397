import { arg } from '@saltern/arguments';
import { jidAt } from '@saltern/jobs';
import { compareText, type LooseRecord, type Mapping, mapping, type Value } from '@saltern/values';
import * as z from 'zod';
import { PackedValue } from '../runs/gathering.ts';
import { isUnderWay, runOfRow } from '../runs/records.ts';
import { jidArgument } from './arguments.ts';
import { type RunnerContext, RunnerResult, type Runners, runnersNeeding } from './define.ts';
import {
  detailsOf,
  filters,
  findRun,
  matchingJobs,
  packedResultOfRow,
  summaryOf,
  summaryOfRun,
} from './job-listing.ts';

const NEEDS = ['cluster', 'jobs', 'records', 'store'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

/** Dates are read as UTC, in which job ids are. */
const moment = arg.text.transform((text, context) => {
  const hasZone = /(z|utc|gmt|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const epochMs = Date.parse(hasZone ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`);
  if (!Number.isNaN(epochMs)) return jidAt(epochMs);
  context.addIssue("must be a date, such as '2026-03-07 09:15'");
  return z.NEVER;
});

const NO_RETURN = 'Minion did not return';

const ext_source = arg.unsupported('jobs are kept in the store alone');
const outputter = arg.ignored();
const display_progress = arg.ignored(false);

const oneJob = z.object({ jid: jidArgument, ext_source });

const detailsById = async (jid: string, context: Context): Promise<LooseRecord> => ({
  [jid]: { ...(await detailsOf(jid, context)), jid: undefined },
});

export const jobRunners: Runners = {
  'jobs.list_jobs': defineRunner({
    doc: 'The jobs in the store by their ids, oldest first.',
    examples: ["salt-run jobs.list_jobs search_function='state.*'"],
    worksIdle: true,
    args: z.object({
      ext_source,
      outputter,
      ...filters,
      start_time: moment.optional().describe('Only jobs from this time on, in UTC.'),
      end_time: moment.optional().describe('Only jobs up to this time, in UTC.'),
      display_progress,
    }),
    async run({ start_time = '', end_time = '~', ...wanted }, context) {
      const found: [Value, Value][] = [];
      for await (const job of matchingJobs(wanted, context)) {
        if (job.jid < start_time) break;
        if (job.jid <= end_time) found.push([job.jid, mapping(job.summary())]);
      }
      return new Map(found.reverse());
    },
  }),

  'jobs.list_jobs_filter': defineRunner({
    doc: 'The newest jobs, as a list with the oldest of them first.',
    examples: ['salt-run jobs.list_jobs_filter 10'],
    worksIdle: true,
    args: z.object({
      count: arg.integer.describe('How many.'),
      filter_find_job: arg.ignored(true, false),
      ext_source,
      outputter,
      display_progress,
    }),
    async run({ count }, context) {
      const found: LooseRecord[] = [];
      for await (const job of matchingJobs({}, context)) {
        if (found.length >= count) break;
        found.push({ JID: job.jid, ...job.summary() });
      }
      return found.reverse();
    },
  }),

  'jobs.lookup_jid': defineRunner({
    doc: "Each minion's return of a job.",
    examples: ['salt-run jobs.lookup_jid 20260115093000123456'],
    worksIdle: true,
    args: z.object({
      ...oneJob.shape,
      returned: arg.flag.default(true).describe('Show the minions that have returned.'),
      missing: arg.flag.default(false).describe('Show the minions that have not.'),
      display_progress,
    }),
    async run({ jid, returned, missing }, context) {
      const found = await findRun(jid, context);
      let shownBy: string | undefined;
      async function* returns(): AsyncGenerator<[string, Value | PackedValue]> {
        if (found && (found.returned ? returned : missing)) yield [found.run.id, found.returned?.return ?? NO_RETURN];
        for await (const row of context.records.resultsOf(jid)) {
          const result = packedResultOfRow(row);
          shownBy ??= result?.outputter;
          if (result ? returned : missing) yield [row.minion, result ? new PackedValue(result.value) : NO_RETURN];
        }
      }
      return new RunnerResult(await context.gather(returns()), { outputter: shownBy });
    },
  }),

  'jobs.list_job': defineRunner({
    doc: 'A job with its minions and their returns.',
    examples: ['salt-run jobs.list_job 20260307091502123000'],
    worksIdle: true,
    args: oneJob.extend({ display_progress }),
    run: ({ jid }, context) => detailsOf(jid, context),
  }),

  'jobs.print_job': defineRunner({
    doc: 'As `jobs.list_job`, under the id of the job.',
    worksIdle: true,
    args: oneJob,
    run: ({ jid }, context) => detailsById(jid, context),
  }),

  'jobs.last_run': defineRunner({
    doc: 'As `jobs.print_job`, for the newest job that fits; False if none does.',
    examples: ['salt-run jobs.last_run function=state.apply'],
    worksIdle: true,
    args: z.object({
      ext_source,
      outputter,
      metadata: filters.search_metadata,
      function: filters.search_function,
      target: filters.search_target,
      display_progress,
    }),
    async run(wanted, context) {
      const filter = {
        search_metadata: wanted.metadata,
        search_function: wanted.function,
        search_target: wanted.target,
      };
      const { value: job } = await matchingJobs(filter, context).next();
      return job ? detailsById(job.jid, context) : false;
    },
  }),

  'jobs.exit_success': defineRunner({
    doc: "For each of a job's minions, whether it returned with success.",
    worksIdle: true,
    args: oneJob,
    async run({ jid }, context) {
      const found = await findRun(jid, context);
      if (found) return new Map([[found.run.id, found.returned?.success ?? false]]);
      const targets = await context.records.targetsOf(jid);
      return new Map(targets.map(({ minion, condition, failed }) => [minion, condition === 'returned' && !failed]));
    },
  }),

  'jobs.active': defineRunner({
    doc: 'The jobs under way, with the minions that are running each and those that have returned.',
    examples: ['salt-run jobs.active'],
    args: z.object({ display_progress }),
    async run(_args, context) {
      const jobs = (await context.jobs.underWay()).map(({ job, targets, pids }): [string, Mapping] => {
        const those = (wanted: string): string[] =>
          targets.flatMap(({ minion, condition }) => (condition === wanted ? minion : []));
        const running = those('running').map((minion) => new Map([[minion, pids.get(minion) ?? null]]));
        return [job.jid, mapping({ ...summaryOf(job), Running: running, Returned: those('returned') })];
      });
      const rows = (await context.store.runs.unfinished()).filter((row) => isUnderWay(row, context));
      const runs = rows.map(runOfRow).map((run): [string, Mapping] => {
        return [run.jid, mapping({ ...summaryOfRun(run), Running: [new Map([[run.id, null]])], Returned: [] })];
      });
      return new Map([...jobs, ...runs].sort(([left], [right]) => compareText(left, right)));
    },
  }),
};
