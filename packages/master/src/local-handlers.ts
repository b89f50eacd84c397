import { once } from 'node:events';
import { fields, jid, mapping, value } from '@saltern/bus';
import type { LocalRequestName, LocalRequests } from '@saltern/client';
import { type Loose, UserError, type Value } from '@saltern/data';
import * as z from 'zod';
import { trusted } from './access/asker.ts';
import { jobRequestSchema, targetingFields } from './jobs/request.ts';
import { relayTo, watchJob } from './jobs/watching.ts';
import type { MasterParts } from './parts.ts';
import { runRunner } from './runners/index.ts';

export interface Answer<Item = Loose> {
  send(item: Item): void;
  drained(): Promise<void>;
  readonly closed: AbortSignal;
}

type Handlers = {
  readonly [Name in LocalRequestName]: {
    readonly schema: z.ZodType<LocalRequests[Name][0]>;
    handle(
      request: LocalRequests[Name][0],
      parts: MasterParts,
      answer: Answer<LocalRequests[Name][1]>,
    ): void | Promise<void>;
  };
};

const keyEntry = fields({
  minion: z.string(),
  status: z.enum(['accepted', 'pending', 'rejected', 'denied']),
  publicKey: z.string(),
});

const HANDLERS: Handlers = {
  submit: {
    schema: fields({ job: jobRequestSchema, watch: z.boolean() }),
    async handle({ job, watch }, { jobs }, answer) {
      const { watcher, ended } = relayTo(answer);
      const driver = await jobs.submit(job, trusted(job.user), watcher);
      if (!driver) answer.send({ type: 'accepted', minions: [], fun: '', batched: false, switched: false });
      else if (watch) await ended;
      driver?.unwatch(watcher);
    },
  },
  watch: {
    schema: fields({ jid }),
    handle: (request, { jobs, records }, answer) => watchJob(request.jid, jobs, records, answer),
  },
  match: {
    schema: fields(targetingFields),
    handle: (targeting, { matcher }, answer) => answer.send({ minions: matcher.resolve(targeting).minions }),
  },
  listKeys: {
    schema: fields({}),
    handle(_request, { keys }, answer) {
      for (const entry of keys.entries()) answer.send(entry);
    },
  },
  changeKeys: {
    schema: fields({ action: z.enum(['accept', 'reject', 'delete']), keys: z.array(keyEntry) }),
    async handle({ action, keys }, { gate }, answer) {
      for (const entry of await gate.changeKeys(action, keys)) answer.send(entry);
    },
  },
  runner: {
    schema: fields({
      fun: z.string(),
      args: z.array(value),
      kwargs: mapping,
      user: z.string(),
      timeoutSeconds: z.number().optional(),
    }),
    handle: async (call, parts, answer) =>
      answer.send(
        await runRunner(call, {
          ...parts,
          asker: trusted(call.user),
          user: call.user,
          timeoutSeconds: call.timeoutSeconds ?? parts.settings.timeout,
        }),
      ),
  },
  events: {
    schema: fields({}),
    async handle(_request, { events }, answer) {
      const stop = events.listen((event) => answer.send(event));
      if (!answer.closed.aborted) await once(answer.closed, 'abort');
      stop();
    },
  },
};

export async function answerLocally(
  parts: MasterParts,
  name: Value | undefined,
  body: Value,
  answer: Answer,
): Promise<void> {
  if (typeof name !== 'string' || !Object.hasOwn(HANDLERS, name)) {
    throw new UserError('The master does not know this request', { hint: 'Restart it if Saltern was upgraded.' });
  }
  const { schema, handle } = HANDLERS[name as LocalRequestName];
  const parsed = schema.safeParse(body);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => `${String(path.at(-1))}: ${message}`);
    throw new UserError(`The master cannot take this request. ${faults.join('; ')}`);
  }
  await handle(parsed.data as never, parts, answer as Answer<unknown>);
}
