import { isOver } from '@saltern/client';
import {
  equals,
  isMapping,
  jidAt,
  type LooseRecord,
  type Mapping,
  mapping,
  matchesGlob,
  timeOfJid,
  type Value,
} from '@saltern/data';
import { arg } from '@saltern/engine';
import * as z from 'zod';
import { type Job, jobOfRow, resultOfRow, shownCall } from '../jobs/records.ts';

import { jidArgument } from './arguments.ts';
import { defineRunner, type RunnerContext, RunnerResult, type Runners } from './define.ts';

export function summaryOf({ jid, request }: Job): LooseRecord {
  const { fun, arg: args } = shownCall(request);
  const { target, targetType, user, metadata } = request;
  return {
    Function: fun,
    Arguments: args,
    Target: target,
    'Target-type': targetType,
    User: user,
    Metadata: metadata,
    StartTime: timeOfJid(jid),
  };
}

/** Dates are read as UTC, in which job ids are. */
const moment = arg.text.transform((text, context) => {
  const hasZone = /(z|utc|gmt|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const epochMs = Date.parse(hasZone ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`);
  if (!Number.isNaN(epochMs)) return jidAt(epochMs);
  context.addIssue("must be a date, such as '2026-03-07 09:15'");
  return z.NEVER;
});

const filters = {
  search_metadata: arg.mapping.optional().describe('Only jobs whose metadata has one of these entries.'),
  search_function: arg.list(arg.text).optional().describe('Only jobs whose function fits one of these patterns.'),
  search_target: arg.list(arg.text).optional().describe('Only jobs whose target fits one of these patterns.'),
};

function fits(patterns: string[] | undefined, texts: readonly string[]): boolean {
  return (
    !patterns ||
    patterns
      .flatMap((list) => list.split(','))
      .some((pattern) => texts.some((text) => matchesGlob(pattern.trim(), text)))
  );
}

async function* matchingJobs(
  wanted: z.output<z.ZodObject<typeof filters>>,
  { records }: RunnerContext,
): AsyncGenerator<Job> {
  for await (const row of records.all()) {
    const job = jobOfRow(row);
    const { calls, target, metadata } = job.request;
    const hasEntry = ([key, value]: [Value, Value]): boolean =>
      isMapping(metadata) && metadata.has(key) && equals(metadata.get(key) ?? null, value);
    if (wanted.search_metadata && ![...wanted.search_metadata].some(hasEntry)) continue;
    if (
      fits(
        wanted.search_function,
        calls.map(({ fun }) => fun),
      ) &&
      fits(wanted.search_target, [target].flat())
    )
      yield job;
  }
}

async function detailsOf(job: Job, { records }: RunnerContext): Promise<LooseRecord> {
  const minions: string[] = [];
  const results: Mapping = new Map();
  for await (const row of records.resultsOf(job.jid)) {
    const result = resultOfRow(row);
    minions.push(row.minion);
    if (result)
      results.set(
        row.minion,
        mapping({
          return: result.value,
          retcode: result.retcode,
          success: result.retcode === 0,
          out: result.outputter,
        }),
      );
  }
  return { jid: job.jid, ...summaryOf(job), Minions: minions, Result: results };
}

async function detailsOrAbsence(jid: string, context: RunnerContext): Promise<LooseRecord> {
  const row = await context.records.find(jid);
  if (row) return detailsOf(jobOfRow(row), context);
  return { jid, Error: 'Cannot contact returner or no job with this jid', StartTime: timeOfJid(jid), Result: {} };
}

const oneJob = z.object({ jid: jidArgument });

export const jobRunners: Runners = {
  'jobs.list_jobs': defineRunner({
    doc: 'The jobs in the store by their ids, oldest first.',
    worksIdle: true,
    args: z.object({
      ...filters,
      start_time: moment.optional().describe('Only jobs from this time on, in UTC.'),
      end_time: moment.optional().describe('Only jobs up to this time, in UTC.'),
    }),
    async run({ start_time = '', end_time = '~', ...wanted }, context) {
      const found: [Value, Value][] = [];
      for await (const job of matchingJobs(wanted, context)) {
        if (job.jid < start_time) break;
        if (job.jid <= end_time) found.push([job.jid, mapping(summaryOf(job))]);
      }
      return new Map(found.reverse());
    },
  }),

  'jobs.list_jobs_filter': defineRunner({
    doc: 'The newest jobs, as a list with the oldest of them first.',
    worksIdle: true,
    args: z.object({ count: arg.integer.describe('How many.') }),
    async run({ count }, context) {
      const found: LooseRecord[] = [];
      for await (const job of matchingJobs({}, context)) {
        if (found.length >= count) break;
        found.push({ JID: job.jid, ...summaryOf(job) });
      }
      return found.reverse();
    },
  }),

  'jobs.lookup_jid': defineRunner({
    doc: "Each minion's return of a job.",
    worksIdle: true,
    args: z.object({
      jid: jidArgument,
      returned: arg.flag.default(true).describe('Show the minions that have returned.'),
      missing: arg.flag.default(false).describe('Show the minions that have not.'),
    }),
    async run({ jid, returned, missing }, { records }) {
      const returns: Mapping = new Map();
      let outputter: string | undefined;
      for await (const row of records.resultsOf(jid)) {
        const result = resultOfRow(row);
        outputter ??= result?.outputter;
        if (result ? returned : missing) returns.set(row.minion, result ? result.value : 'Minion did not return');
      }
      return new RunnerResult(returns, { outputter });
    },
  }),

  'jobs.list_job': defineRunner({
    doc: 'A job with its minions and their returns.',
    worksIdle: true,
    args: oneJob,
    run: ({ jid }, context) => detailsOrAbsence(jid, context),
  }),

  'jobs.print_job': defineRunner({
    doc: 'As `jobs.list_job`, under the id of the job.',
    worksIdle: true,
    args: oneJob,
    async run({ jid }, context) {
      return { [jid]: { ...(await detailsOrAbsence(jid, context)), jid: undefined } };
    },
  }),

  'jobs.last_run': defineRunner({
    doc: 'As `jobs.print_job`, for the newest job that fits; False if none does.',
    worksIdle: true,
    args: z.object({
      metadata: filters.search_metadata,
      function: filters.search_function,
      target: filters.search_target,
    }),
    async run(wanted, context) {
      const filter = {
        search_metadata: wanted.metadata,
        search_function: wanted.function,
        search_target: wanted.target,
      };
      const { value: job } = await matchingJobs(filter, context).next();
      return job ? { [job.jid]: { ...(await detailsOf(job, context)), jid: undefined } } : false;
    },
  }),

  'jobs.exit_success': defineRunner({
    doc: "For each of a job's minions, whether it returned with success.",
    worksIdle: true,
    args: oneJob,
    async run({ jid }, { records }) {
      const targets = await records.targetsOf(jid);
      return new Map(targets.map(({ minion, condition, failed }) => [minion, condition === 'returned' && !failed]));
    },
  }),

  'jobs.active': defineRunner({
    doc: 'The jobs under way, with the minions that are running each and those that have returned.',
    args: z.object({}),
    run(_args, { jobs }) {
      const drivers = jobs.drivers().filter(({ job, rollout }) => !job.parent && !isOver(rollout.status));
      return new Map(
        drivers.map(({ job, rollout, pids }) => {
          const those = (wanted: string): string[] =>
            [...rollout.allTargets()].flatMap(({ minion, condition }) => (condition === wanted ? minion : []));
          const running = those('running').map((minion) => new Map([[minion, pids.get(minion) ?? null]]));
          return [job.jid, mapping({ ...summaryOf(job), Running: running, Returned: those('returned') })];
        }),
      );
    },
  }),
};
