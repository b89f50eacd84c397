import type { JobRequest, MasterSocket } from '@saltern/client';
import { type OutputSettings, writeAll } from '@saltern/config';
import { isPlannable, withPlan } from '@saltern/jobs';
import { isTruthy, type Mapping, mapping, UserError } from '@saltern/values';
import { planBody } from '../output/plan.ts';
import { readYes } from '../output/prompt.ts';
import { isTerminal, writeError } from '../output/streams.ts';
import { createStyle } from '../output/style.ts';
import { reportNoMatch } from './follow.ts';

async function createPlan(socket: MasterSocket, job: JobRequest, call: JobRequest['calls'][number]): Promise<Mapping> {
  const kwargs = mapping({
    tgt: job.target,
    tgt_type: job.targetType,
    delimiter: job.delimiter,
    fun: call.fun,
    arg: call.args,
    kwarg: call.kwargs,
    timeout: job.timeoutSeconds,
    subset: job.subset,
    // A preview runs guards and templates too, so it keeps to the widest window.
    batch: job.batch?.split(',').at(-1),
    batch_per: job.batchPer,
  });
  return (await socket.ask('runner', { fun: 'plan.create', args: [], kwargs, user: job.user })).value as Mapping;
}

/** Makes a plan of a state run, shows it and asks. On a yes it starts the plan's job, with the files that were shown. */
export async function runIfConfirmed(
  socket: MasterSocket,
  job: JobRequest,
  settings: OutputSettings,
  start: (job: JobRequest) => Promise<number>,
): Promise<number> {
  const [call] = job.calls;
  if (!call || job.compound || !isPlannable(call.fun))
    throw new UserError('--confirm can preview only one state run, such as state.apply');
  const plan = await createPlan(socket, job, call).catch((error) => {
    if (!(error instanceof UserError && error.message === 'No minions matched the target') || error.hint) throw error;
  });
  if (!plan) return reportNoMatch();
  writeAll(2, `${planBody(plan, createStyle(settings, isTerminal(2)))}\n\n`);
  const id = plan.get('id') as string;
  const minions = (plan.get('groups') as Mapping[]).flatMap((group) => group.get('minions') as string[]);
  const leastStatus = Number(isTruthy(plan.get('failed')));
  if (minions.length > 0)
    writeError(
      `Run ${call.fun} on ${minions.length === 1 ? 'this minion' : `these ${minions.length} minions`}? [y/N] `,
    );
  if (minions.length === 0 || !(await readYes(false))) {
    writeError('Nothing was changed.\n');
    return minions.length === 0 ? leastStatus : 1;
  }
  const planned = { calls: [withPlan(call, id)], target: minions, targetType: 'list', sameFilesAs: id };
  return (await start({ ...job, ...planned, subset: undefined })) || leastStatus;
}
