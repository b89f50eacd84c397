import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, JobReturn } from '@saltern/bus';
import { joinArguments, withoutSecrets } from '@saltern/jobs';
import { createContext, type JobResult, type MinionParts, returnersOf } from '@saltern/runtime';
import { describeError, type Plain, toPlain, UserError, type Value } from '@saltern/values';

const TIMEOUT_SECONDS = 30;

type Job = Pick<JobOffer, 'jid' | 'calls' | 'compound' | 'returners' | 'returnerOptions'>;

function resultOf(
  { jid, calls, compound, returnerOptions }: Job,
  { value, retcode }: JobReturn,
  id: string,
): JobResult {
  const funs = calls.map(({ fun }) => fun);
  const args = calls.map((call) => toPlain(joinArguments(withoutSecrets(call))) as Plain[]);
  const [fun, fun_args] = compound ? [funs, args] : [funs.join(), args.flat()];
  const options = toPlain(returnerOptions ?? new Map()) as Pick<JobResult, 'ret_config' | 'ret_kwargs'>;
  return { ...options, id, jid, fun, fun_args, return: toPlain(value as Value), retcode, success: retcode === 0 };
}

async function tooLate(signal: AbortSignal): Promise<never> {
  await sleep(TIMEOUT_SECONDS * 1000, undefined, { signal });
  throw new UserError(`It did not end within ${TIMEOUT_SECONDS} seconds`);
}

/** Hands a result to the job's returners. One that is missing or fails is logged, and costs neither the job nor the others. */
export async function sendToReturners(parts: MinionParts, job: Job, result: JobReturn): Promise<void> {
  for (const name of job.returners ?? []) {
    const ended = new AbortController();
    try {
      const returner = returnersOf(parts).require(name);
      const context = createContext(parts, { jid: job.jid, fun: `returners.${name}`, args: [] });
      await Promise.race([
        returner.send(resultOf(job, result, parts.config.settings.id), context),
        tooLate(ended.signal),
      ]);
    } catch (error) {
      parts.log.error(`The returner '${name}' did not get the result of job ${job.jid}: ${describeError(error)}`);
    } finally {
      ended.abort();
    }
  }
}
