import { type Call, type JobUpdate, UnavailableError } from '@saltern/client';
import { trusted } from '../access/asker.ts';
import type { Presence } from '../fleet/presence.ts';
import type { JobDriver } from './driver.ts';
import { type Probed, probedOf } from './health-check.ts';
import type { Jobs } from './jobs.ts';
import type { Job } from './records.ts';

/** Runs a rollout's health check once on one minion, as a job of its own. One that is given up on is killed. */
export function probe(
  jobs: Jobs,
  presence: Presence,
  { jid, request }: Job,
  minion: string,
  call: Call,
  signal: AbortSignal,
): Promise<Probed> {
  const { user } = request;
  let isRefused = false;
  const run = (one: Call, watcher?: (update: JobUpdate) => void): Promise<JobDriver | undefined> => {
    const job = { target: [minion], targetType: 'list', calls: [one], compound: false, user, batchSafeLimit: 0 };
    return jobs.submit(job, trusted(user), watcher, jid).catch((error) => {
      isRefused = error instanceof UnavailableError;
      return undefined;
    });
  };
  return new Promise((resolve) => {
    const fail = (): void =>
      resolve({ passed: false, said: 'it did not answer', isVoid: isRefused || presence.isUnsure() });
    const started = run(call, (update) => {
      if (update.type === 'target' && update.condition === 'returned') resolve(probedOf(update));
      else if (update.type === 'status') fail();
    });
    void started.then((driver) => driver ?? fail());
    signal.addEventListener('abort', async () => {
      fail();
      const driver = await started;
      if (driver?.rollout.target(minion)?.condition === 'running')
        await run({ fun: 'saltutil.kill_job', args: [driver.job.jid], kwargs: new Map() });
    });
  });
}
