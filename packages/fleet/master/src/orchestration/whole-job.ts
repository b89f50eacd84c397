import type { JobRequest } from '@saltern/client';
import type { JobOutcome } from '@saltern/orchestration';
import type { Requester } from '../access/requester.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { relayTo } from '../jobs/watching.ts';
import { JobTally } from './job-outcome.ts';

/** For a runner: submits a job, and waits for its end. */
export async function runWholeJob(jobs: Jobs, request: JobRequest, requester: Requester): Promise<JobOutcome> {
  const tally = new JobTally();
  const sink = { send: tally.take.bind(tally), drained: async () => {}, closed: new AbortController().signal };
  const { watcher, ended } = relayTo(sink);
  if (await jobs.submit(request, requester, watcher)) await ended;
  return tally.outcome();
}
