import { setImmediate as letOthersRun } from 'node:timers/promises';
import { fields, jid, mapping, value } from '@saltern/bus';
import type { Call, RunKind } from '@saltern/client';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { assertMayTarget, assertWithinLimits } from './access/limits.ts';
import { seesAllJobs } from './access/sight.ts';
import { notAllowed } from './access/visitor.ts';
import { jobRequestSchema, targetingFields } from './jobs/request.ts';
import { select } from './jobs/selection.ts';
import { relayTo, requireJob, watchJob } from './jobs/watching.ts';
import type { Exchange, Handlers } from './local-exchange.ts';
import type { Run } from './runs/run.ts';
import { admitRun } from './runs/start.ts';

const keyFields = {
  minion: z.string(),
  status: z.enum(['accepted', 'pending', 'rejected', 'denied']),
  publicKey: z.string(),
};

const runKind = z.enum(['runner', 'wheel']);
const callFields = { fun: z.string(), args: z.array(value), kwargs: mapping };
const runFields = { ...callFields, user: z.string(), timeoutSeconds: z.number().optional() };

type AskedRun = Call & { user: string; kind?: RunKind; isAsync?: boolean; timeoutSeconds?: number };

async function start(
  { fun, args, kwargs, user, kind = 'runner', isAsync, timeoutSeconds }: AskedRun,
  { parts, doorkeeper, visitor }: Exchange<never>,
): Promise<Run & { user: string }> {
  const asker = await doorkeeper.askerOf(visitor, user);
  const run = await parts.startRun({ kind, call: { fun, args, kwargs }, asker, isAsync, timeoutSeconds });
  return { ...run, user: asker.user };
}

/** The requests about jobs, runs and keys. */
export const WORK_HANDLERS: Handlers<
  'submit' | 'watch' | 'match' | 'permit' | 'runner' | 'run' | 'listKeys' | 'changeKeys' | 'importKeys'
> = {
  submit: {
    openTo: 'users',
    schema: fields({ job: jobRequestSchema, watch: z.boolean() }),
    async handle({ job, watch }, { parts, doorkeeper, visitor, answer }) {
      if (visitor.kind === 'user') assertWithinLimits(visitor, job, parts);
      const { watcher, ended } = relayTo(answer);
      const driver = await parts.jobs.submit(job, await doorkeeper.askerOf(visitor, job.user), watcher);
      if (driver && watch) await ended;
      driver?.unwatch(watcher);
    },
  },
  watch: {
    openTo: 'users',
    schema: fields({ jid }),
    async handle(asked, { parts: { jobs, records }, visitor, answer }) {
      if (visitor.kind === 'user' && !seesAllJobs(visitor.rights)) {
        const { user, calls } = (await requireJob(records, asked.jid)).request;
        const minions = (await records.targetsOf(asked.jid)).map(({ minion }) => minion);
        if (user !== visitor.login.user || !calls.every(({ fun }) => visitor.rights.mayName(fun, minions)))
          throw notAllowed(visitor.login.user, `follow job ${asked.jid}`);
      }
      await watchJob(asked.jid, jobs, records, answer);
    },
  },
  match: {
    openTo: 'users',
    schema: fields(targetingFields),
    handle(targeting, { parts, visitor, answer }) {
      if (visitor.kind === 'user') assertMayTarget(visitor, targeting, parts);
      const { minions, leftOut } = parts.matcher.resolve(targeting);
      const shown = (names: string[]) => (visitor.kind === 'user' ? visitor.rights.reachable(names) : names);
      answer.send({ minions: shown(minions), leftOut: shown(leftOut) });
    },
  },
  permit: {
    openTo: 'users',
    schema: fields({
      jobs: z.array(jobRequestSchema),
      runs: z.array(fields({ ...callFields, kind: runKind, isAsync: z.boolean() })),
    }),
    async handle({ jobs, runs }, { parts, doorkeeper, visitor }) {
      const asker = await doorkeeper.askerOf(visitor, '');
      for (const job of jobs) {
        await letOthersRun();
        if (visitor.kind === 'user') assertWithinLimits(visitor, job, parts);
        const { matched } = select(job, parts);
        asker.assertMayRun([...job.calls, ...(job.healthCheck ? [job.healthCheck] : [])], matched);
      }
      for (const { kind, isAsync, ...call } of runs) admitRun({ kind, isAsync, call, asker });
    },
  },
  runner: {
    openTo: 'users',
    schema: fields({ ...runFields, kind: runKind.optional() }),
    async handle(asked, exchange) {
      const { value, retcode, outputter, error } = await (await start(asked, exchange)).finished;
      if (error) throw error;
      exchange.answer.send({ value, retcode, outputter });
    },
  },
  run: {
    openTo: 'users',
    schema: fields({ ...runFields, kind: runKind, isAsync: z.boolean() }),
    async handle(asked, exchange) {
      const { jid, tag, user, finished } = await start(asked, exchange);
      const outcome = asked.isAsync ? undefined : await finished;
      exchange.answer.send({ jid, tag, user, value: outcome?.value, success: outcome?.success });
    },
  },
  listKeys: {
    openTo: 'owner',
    schema: fields({}),
    handle(_asked, { parts, answer }) {
      for (const entry of parts.keys.entries()) answer.send(entry);
    },
  },
  changeKeys: {
    openTo: 'owner',
    schema: fields({ action: z.enum(['accept', 'reject', 'delete']), keys: z.array(fields(keyFields)) }),
    async handle({ action, keys }, { parts, answer }) {
      for (const entry of await parts.gate.changeKeys(action, keys)) answer.send(entry);
    },
  },
  importKeys: {
    openTo: 'owner',
    schema: fields({ keys: z.array(fields({ ...keyFields, replaces: z.string().optional() })) }),
    async handle({ keys }, { parts: { gate }, answer }) {
      const take = async ({ replaces, ...key }: (typeof keys)[number]): Promise<void> => {
        const { minion, publicKey, status } = key;
        if (status !== 'accepted' && status !== 'rejected') throw new UserError(`A ${status} key cannot be imported`);
        const isTaken =
          replaces === undefined
            ? gate.importKey(minion, publicKey, status)
            : gate.replaceKey(minion, replaces, publicKey);
        if (await isTaken) answer.send(key);
      };
      await Promise.all(keys.map(take));
    },
  },
};
