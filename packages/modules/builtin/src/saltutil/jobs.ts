import { arg, type Context, defineFunction, type FunctionDefinition, type RunningJob } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { str } from '@saltern/values';
import * as z from 'zod';
import { runner, wheel } from './runner.ts';

const [SIGKILL, SIGTERM] = [9, 15];

const jid = arg.text.describe("The job's id.");
const otherJobs = (context: Context): RunningJob[] =>
  context.runningJobs().filter((job) => job.jid !== context.job.jid);

function signal(job: RunningJob | undefined, number: number): string {
  job?.signal(number);
  if (job?.pid === 0) return `Job ${job.jid} was removed from the queue`;
  return job ? `Signal ${number} sent to job ${job.jid} at pid ${job.pid}` : '';
}

const signalOne = (name: string, number: number, doc: string): FunctionDefinition =>
  defineFunction({
    doc,
    examples: [`salt web1 saltutil.${name} 20260115093000123456`],
    isUrgent: true,
    args: z.object({ jid }),
    run: (args, context) =>
      signal(
        otherJobs(context).find((job) => job.jid === args.jid),
        number,
      ),
  });

const signalAll = (number: number, doc: string): FunctionDefinition =>
  defineFunction({
    doc,
    isUrgent: true,
    run: (_args, context) => otherJobs(context).map((job) => signal(job, number)),
  });

export const functions: Record<string, FunctionDefinition> = {
  runner,
  wheel,
  running: defineFunction({
    doc: 'The jobs that are running on the minion.',
    examples: ["salt '*' saltutil.running"],
    inDaemon: true,
    run: (_args, context) => otherJobs(context).map(({ description }) => description),
  }),
  is_running: defineFunction({
    doc: 'The running jobs of a function.',
    examples: ["salt '*' saltutil.is_running 'state.*'"],
    inDaemon: true,
    args: z.object({ fun: arg.text.describe("A pattern for the function's name.") }),
    run: ({ fun }, context) =>
      otherJobs(context).flatMap(({ description }) =>
        [description.get('fun') ?? ''].flat().some((name) => matchesGlob(fun, str(name))) ? description : [],
      ),
  }),
  find_job: defineFunction({
    doc: 'A running job, or an empty mapping.',
    examples: ["salt '*' saltutil.find_job 20260115093000123456"],
    inDaemon: true,
    args: z.object({ jid }),
    run: (args, context) => otherJobs(context).find((job) => job.jid === args.jid)?.description ?? {},
  }),
  signal_job: defineFunction({
    doc: "Sends a signal to a job's process.",
    isUrgent: true,
    args: z.object({ jid, sig: arg.integer.describe("The signal's number.") }),
    run: (args, context) =>
      signal(
        otherJobs(context).find((job) => job.jid === args.jid),
        args.sig,
      ),
  }),
  kill_job: signalOne(
    'kill_job',
    SIGKILL,
    'Kills a job and the commands that it is running. The job is reported as interrupted. One that still ' +
      "waits in the minion's queue is taken out of it.",
  ),
  term_job: signalOne('term_job', SIGTERM, 'Ends a job and the commands that it is running with SIGTERM.'),
  kill_all_jobs: signalAll(SIGKILL, 'Kills every other job.'),
  term_all_jobs: signalAll(SIGTERM, 'Ends every other job with SIGTERM.'),
};
