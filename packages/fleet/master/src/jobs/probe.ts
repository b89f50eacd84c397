import { type Call, type JobRequest, type JobUpdate, UnavailableError } from '@saltern/client';
import type { Logger } from '@saltern/config';
import { describeError } from '@saltern/values';
import { type Requester, trusted } from '../access/requester.ts';
import type { Presence } from '../fleet/presence.ts';
import { pinOf } from '../trees/job-pins.ts';
import type { JobDriver } from './driver.ts';
import { type Probed, probedOf } from './health-check.ts';
import type { JobOrigin } from './origin.ts';
import type { Job } from './records.ts';

export interface Submitter {
  submit(
    job: JobRequest,
    requester: Requester,
    watcher?: (update: JobUpdate) => void,
    origin?: JobOrigin,
  ): Promise<JobDriver | undefined>;
}

/** A job for one minion on behalf of a rollout: `job` is that, or another such job. */
function submitFor(
  jobs: Submitter,
  { jid, parent, request }: Job,
  minion: string,
  call: Call,
  watcher?: (update: JobUpdate) => void,
): Promise<JobDriver | undefined> {
  const { user } = request;
  const job = { target: [minion], targetType: 'list', calls: [call], compound: false, user, batchSafeLimit: 0 };
  return jobs.submit(job, trusted(user), watcher, { parent: parent ?? jid, pin: pinOf(request) });
}

/** Nobody waits for this probe any more, and one that hangs would keep its process for ever. */
export function killProbe(jobs: Submitter, log: Logger, job: Job, minion: string): void {
  submitFor(jobs, job, minion, { fun: 'saltutil.kill_job', args: [job.jid], kwargs: new Map() }).catch((error) =>
    log
      .child({ jid: job.jid, minion })
      .warn(`The health check ${job.jid} on ${minion} could not be killed: ${describeError(error)}`),
  );
}

/** Runs a rollout's health check once on one minion, as a job of its own. */
export function probe(
  jobs: Submitter,
  presence: Presence,
  rollout: Job,
  minion: string,
  call: Call,
  signal: AbortSignal,
): Promise<Probed> {
  return new Promise((resolve) => {
    let jid: string | undefined;
    const fail = (isRefused = false): void => {
      const isVoid = isRefused || presence.isUnsure() || (presence.isAwaited(minion) && !presence.isConnected(minion));
      resolve({ passed: false, said: 'it did not answer', isVoid, jid });
    };
    const started = submitFor(jobs, rollout, minion, call, (update) => {
      if (update.type === 'accepted') jid = update.jid;
      else if (update.type === 'target' && update.condition === 'returned')
        resolve({ ...probedOf(call.fun, update), jid });
      else if (update.type === 'status') fail();
    }).catch((error) => void fail(error instanceof UnavailableError));
    void started.then((driver) => driver ?? fail());
    signal.addEventListener('abort', async () => {
      fail();
      (await started)?.endProbe(minion);
    });
  });
}
