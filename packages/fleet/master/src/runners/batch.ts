import { arg } from '@saltern/arguments';
import { type Condition, isAtWork } from '@saltern/client';
import { type LooseRecord, mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import type { Steering } from '../jobs/questions.ts';
import { retryJob } from '../jobs/retry.ts';
import { requireJob } from '../jobs/watching.ts';
import type { Target } from '../rollout/machine.ts';
import { jidArgument } from './arguments.ts';
import { type RunnerContext, type RunnerDefinition, type Runners, runnersNeeding } from './define.ts';
import { summaryOf, undoAndDrainOf } from './job-listing.ts';

const defineRunner = runnersNeeding('cluster', 'jobs', 'records', 'trees');

const HEADINGS: Readonly<Record<Condition, string>> = {
  waiting: 'waiting',
  parked: 'waiting',
  offered: 'running',
  running: 'running',
  silent: 'silent',
  returned: 'succeeded',
  interrupted: 'interrupted',
  not_connected: 'not_connected',
  skipped: 'skipped',
  draining: 'running',
  not_drained: 'failed',
};

export function headingOf({ condition, hold, failed }: Pick<Target, 'condition' | 'hold' | 'failed'>): string {
  if (hold === 'checking' || hold === 'unhealthy') return hold;
  if (condition !== 'parked' && isAtWork(hold)) return 'running';
  return condition === 'returned' && failed ? 'failed' : HEADINGS[condition];
}

async function statusOf(jid: string, { jobs, records }: RunnerContext<'jobs' | 'records'>): Promise<LooseRecord> {
  const { job, status, reason, targets } = await jobs.view(await requireJob(records, jid));
  const minions: Record<string, string[]> = {};
  for (const target of targets) {
    minions[headingOf(target)] ??= [];
    minions[headingOf(target)]?.push(target.minion);
  }
  return {
    jid,
    ...summaryOf(job),
    status,
    reason,
    sizes: job.plan.sizes,
    total: targets.length,
    minions,
    ...undoAndDrainOf(targets),
  };
}

/** False when the rollout had no use for it. */
async function steer(
  jid: string,
  steering: Steering,
  { jobs, records }: RunnerContext<'jobs' | 'records'>,
): Promise<boolean> {
  const isTaken = await jobs.steer(jid, steering);
  if (isTaken !== undefined) return isTaken;
  await requireJob(records, jid);
  throw new UserError(`Job ${jid} has ended`, {
    hint: `salt-run batch.retry ${jid} runs it again where it failed or was skipped.`,
  });
}

const oneJob = z.object({ jid: jidArgument });

function steering(doc: string, eventOf: (user: string) => Steering): RunnerDefinition {
  return defineRunner({
    doc,
    args: oneJob,
    async run({ jid }, context) {
      await steer(jid, eventOf(context.user), context);
      return statusOf(jid, context);
    },
  });
}

export const batchRunners: Runners = {
  'batch.status': defineRunner({
    doc:
      'Where a job stands, with each of its minions under the name of its condition.\n\n' +
      'A minion has `succeeded` or `failed` once it has returned. `not_connected` never started the job, ' +
      "and never will. `interrupted` means that the job's process was killed or died with its host, and may " +
      'have run in part. `silent` has started the job and is away; its return is stored if it comes. ' +
      '`skipped` was not reached before the rollout stopped.\n\n' +
      "A rollout with `--undo-on-failure` is `stopping` until every undo has ended. A minion's undo is then " +
      '`undone`, or `needless` if the run had changed nothing. It is `refused` if something has changed ' +
      'since the run, and `failed` if a state could not be undone. `away` was not connected, `silent` may ' +
      'still be running the job, and `unheard` has been silent since the undo began. `not_drained` did not ' +
      'start the undo, as its drain failed. `withheld` means that the store was restored, so that the ' +
      'outcome is unknown. After any but the first two, finish with `salt MINION state.undo JID`.',
    examples: ['salt-run batch.status 20260115093000123456'],
    worksIdle: true,
    args: oneJob,
    run: ({ jid }, context) => statusOf(jid, context),
  }),

  'batch.list_active': defineRunner({
    doc: 'The rollouts under way, by their ids.',
    examples: ['salt-run batch.list_active'],
    args: z.object({}),
    async run(_args, { jobs }) {
      const rollouts = (await jobs.underWay()).filter(({ job }) => job.plan.batched);
      return new Map(
        rollouts.map(({ job, status, progress }) => [job.jid, mapping({ ...summaryOf(job), status, ...progress })]),
      );
    },
  }),

  'batch.stop': {
    ...steering('Starts no further minion. Those that are running finish, and the rest are skipped.', (user) => ({
      type: 'stopped',
      reason: `${user} stopped it`,
    })),
    examples: ['salt-run batch.stop 20260307091502123000'],
  },
  'batch.pause': {
    ...steering('Starts no further minion until `batch.resume`.', () => ({ type: 'paused' })),
    examples: ['salt-run batch.pause 20260307091502123000'],
  },
  'batch.resume': {
    ...steering('Goes on with a paused rollout.', () => ({ type: 'resumed' })),
    examples: ['salt-run batch.resume 20260307091502123000'],
  },

  'batch.release': defineRunner({
    doc:
      'Frees the slot of a minion that is silent, unhealthy or left drained, which still counts as failed. ' +
      'It works only while the rollout lasts.\n\n' +
      'A rollout halts when it has no slot left. It also halts when a step ends with a minion that keeps ' +
      'its slot, unless `--max-failures` allows for that.',
    examples: ['salt-run batch.release 20260115093000123456 web3'],
    args: z.object({ jid: jidArgument, minion: arg.text.describe("The minion's id.") }),
    async run({ jid, minion }, context) {
      if (!(await steer(jid, { type: 'released', minion }, context)))
        throw new UserError(`${minion} holds no slot of job ${jid} as silent or unhealthy`);
      return statusOf(jid, context);
    },
  }),

  'batch.retry': defineRunner({
    doc:
      'Starts a new job like one that has ended, with the same files, for only the minions that failed, ' +
      'were skipped or were undone. Returns its id.\n\n' +
      'The retry has the batch sizes and the failure budget of the first job. A job has one retry at a ' +
      "time, and the next goes on from that one's results.",
    examples: ['salt-run batch.retry 20260115093000123456 latest_files=True'],
    args: z.object({
      jid: jidArgument,
      include_silent: arg.flag
        .default(false)
        .describe('Also the silent minions, which may still be running the first job.'),
      latest_files: arg.flag
        .default(false)
        .describe('With the states and pillar as they are now, and not as the job began with them.'),
    }),
    run: ({ jid, include_silent, latest_files }, context) =>
      retryJob(jid, { includeSilent: include_silent, latestFiles: latest_files }, context.requester, context),
  }),
};
