import { setImmediate as letOthersRun } from 'node:timers/promises';
import { fields, jid, mapping, value } from '@saltern/bus';
import type { Call, ResultPart, RunKind } from '@saltern/client';
import { PLAN_KEYWORD } from '@saltern/jobs';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { assertMayTarget, assertWithinLimits } from './access/limits.ts';
import { notAllowed } from './access/principal.ts';
import { seesAllJobs } from './access/visibility.ts';
import { actorOf } from './audit/deed.ts';
import { jobAttempt } from './audit/jobs.ts';
import { callerOf } from './audit/local-requests.ts';
import { assertPermitted } from './jobs/permission.ts';
import { jobRequestSchema, targetingFields } from './jobs/request.ts';
import { select } from './jobs/selection.ts';
import { relayTo, requireJob, sinkOf, watchJob } from './jobs/watching.ts';
import type { Exchange, Handlers } from './local-exchange.ts';
import type { Run } from './runs/run.ts';
import { admitRun } from './runs/start.ts';
import { giveWay } from './turns.ts';

const keyFields = {
  minion: z.string(),
  status: z.enum(['accepted', 'pending', 'rejected', 'denied']),
  publicKey: z.string(),
};

const runKind = z.enum(['runner', 'wheel']);
const callFields = { fun: z.string(), args: z.array(value), kwargs: mapping };
const runFields = {
  ...callFields,
  user: z.string(),
  timeoutSeconds: z.number().optional(),
  takesParts: z.boolean().optional(),
};

type AskedRun = Call & {
  user: string;
  kind?: RunKind;
  isAsync?: boolean;
  timeoutSeconds?: number;
  takesParts?: boolean;
};

async function start(
  { fun, args, kwargs, user, kind = 'runner', isAsync, timeoutSeconds, takesParts }: AskedRun,
  { parts, authenticator, principal, answer }: Exchange<ResultPart>,
): Promise<Run & { user: string }> {
  const requester = await authenticator.requesterOf(principal, user);
  async function send(part: ResultPart): Promise<void> {
    // The run does not fail because its caller has gone.
    if (answer.closed.aborted) return;
    answer.send(part);
    await answer.drained().catch(() => {});
  }
  const sendPart = takesParts && !isAsync ? send : undefined;
  const run = await parts.startRun({ kind, call: { fun, args, kwargs }, requester, isAsync, timeoutSeconds, sendPart });
  return { ...run, user: requester.user };
}

/** The requests about jobs, runs and keys. */
export const WORK_HANDLERS: Handlers<
  'submit' | 'watch' | 'match' | 'permit' | 'runner' | 'run' | 'listKeys' | 'changeKeys' | 'importKeys'
> = {
  submit: {
    openTo: 'users',
    schema: fields({ job: jobRequestSchema, watch: z.boolean() }),
    async handle({ job, watch }, { parts, authenticator, principal, answer }) {
      if (principal.kind === 'user') await assertWithinLimits(principal, job, parts);
      const { watcher, ended } = relayTo(sinkOf(answer, parts.records));
      const requester = await authenticator.requesterOf(principal, job.user);
      const driver = job.calls.some(({ kwargs }) => kwargs.has(PLAN_KEYWORD))
        ? await (await import('./plans/index.ts')).submitPlanned(job, requester, watcher, parts)
        : await parts.jobs.submit(job, requester, watcher);
      if (driver && watch) await ended;
      driver?.unwatch(watcher);
    },
  },
  watch: {
    openTo: 'users',
    schema: fields({ jid }),
    async handle(asked, { parts: { jobs, records }, principal, answer }) {
      if (principal.kind === 'user' && !seesAllJobs(principal.rights)) {
        const { user, calls } = (await requireJob(records, asked.jid)).request;
        const minions = (await records.targetsOf(asked.jid)).map(({ minion }) => minion);
        if (user !== principal.login.user || !calls.every(({ fun }) => principal.rights.mayName(fun, minions)))
          throw notAllowed(principal.login.user, `follow job ${asked.jid}`);
      }
      await watchJob(asked.jid, jobs, records, sinkOf(answer, records));
    },
  },
  match: {
    openTo: 'users',
    schema: fields(targetingFields),
    async handle(targeting, { parts, principal, answer }) {
      if (principal.kind === 'user') await assertMayTarget(principal, targeting, parts);
      const { minions, leftOut } = await parts.matcher.search(targeting);
      const shown = (names: string[]) => (principal.kind === 'user' ? principal.rights.reachable(names) : names);
      answer.send({ minions: shown(minions), leftOut: shown(leftOut) });
    },
  },
  permit: {
    openTo: 'users',
    schema: fields({
      jobs: z.array(jobRequestSchema),
      runs: z.array(fields({ ...callFields, kind: runKind, isAsync: z.boolean() })),
    }),
    async handle({ jobs, runs }, { parts, authenticator, principal }) {
      const requester = await authenticator.requesterOf(principal, '');
      for (const job of jobs) {
        await letOthersRun();
        const attempt = (minions?: readonly string[]) => jobAttempt(actorOf(requester), job, 'refused', minions);
        if (principal.kind === 'user') await parts.audit.witness(assertWithinLimits(principal, job, parts), attempt);
        const selection = await select(job, parts);
        await parts.audit.witness(assertPermitted(requester, job, selection, parts), () => attempt(selection.matched));
      }
      for (const { kind, isAsync, ...call } of runs) await admitRun({ kind, isAsync, call, requester }, parts);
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
    async handle(_asked, { parts, answer }) {
      for (const entry of parts.keys.entries()) {
        await giveWay();
        answer.send(entry);
      }
    },
  },
  changeKeys: {
    openTo: 'owner',
    schema: fields({
      action: z.enum(['accept', 'reject', 'delete']),
      keys: z.array(fields(keyFields)),
      user: z.string().optional(),
    }),
    async handle({ action, keys, user }, { parts, principal, answer }) {
      for (const entry of await parts.gate.changeKeys(action, keys, callerOf(principal, user))) answer.send(entry);
    },
  },
  importKeys: {
    openTo: 'owner',
    schema: fields({
      keys: z.array(fields({ ...keyFields, replaces: z.string().optional() })),
      user: z.string().optional(),
    }),
    async handle({ keys, user }, { parts: { gate }, principal, answer }) {
      const by = callerOf(principal, user);
      const take = async ({ replaces, ...key }: (typeof keys)[number]): Promise<void> => {
        const { minion, publicKey, status } = key;
        if (status !== 'accepted' && status !== 'rejected') throw new UserError(`A ${status} key cannot be imported`);
        const isTaken =
          replaces === undefined
            ? gate.importKey(minion, publicKey, by, status)
            : gate.replaceKey(minion, replaces, publicKey, by);
        if (await isTaken) answer.send(key);
      };
      await Promise.all(keys.map(take));
    },
  },
};
