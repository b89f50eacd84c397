import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { RunKind } from '@saltern/client';
import { CompactMapping } from '@saltern/codecs';
import { isMapping, type Mapping, mapping, UserError, type Value } from '@saltern/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { callerOf, masterFor } from '../callers.ts';
import { commandOf } from '../commands.ts';
import { answer } from '../formats.ts';
import { HttpError } from '../http-error.ts';
import { jobLowstate } from '../lowstate.ts';
import { assertEnabled, perform } from '../perform.ts';
import { wordReader } from '../weight.ts';

const byId = (what: string) => z.record(z.string(), z.unknown()).describe(what);
const grains = z.object({ return: z.array(byId("Each minion's grains, or false.")) });
const keys = z.object({ return: byId('By section, such as `minions` and `minions_pre`.') });
const mid = z.object({ mid: z.string().describe("A minion's id, or a glob.") });

const entriesOf = (value: Value | undefined): Mapping => (isMapping(value) ? value : new Map());

/** Short ways to three commands. Each needs the same rights and the same client as its command. */
export function viewRoutes(app: App, site: Site): void {
  async function call(request: FastifyRequest, kind: RunKind, fun: string, kwargs = mapping()): Promise<Value> {
    assertEnabled(site, kind);
    const asked = { kind, fun, args: [], kwargs, user: '', isAsync: false };
    const { value = null, success } = await masterFor(site, callerOf(request).credentials).ask('run', asked);
    if (!success) throw new UserError(String(value));
    return value;
  }

  async function showGrains(request: FastifyRequest, reply: FastifyReply, tgt: string): Promise<FastifyReply> {
    assertEnabled(site, 'local');
    const command = commandOf(jobLowstate.parse({ client: 'local', tgt, fun: 'grains.items' }), false, wordReader());
    return answer(reply, {
      return: await perform(site, [{ command, credentials: callerOf(request).credentials }], reply),
    });
  }

  app.get(
    '/minions',
    {
      schema: {
        summary: "All minions' grains",
        description: 'It needs the client `local`, and the right to `grains.items` on all of them.',
        response: { 200: grains },
      },
    },
    (request, reply) => showGrains(request, reply, '*'),
  );
  app.get(
    '/minions/:mid',
    { schema: { summary: "One minion's grains", params: mid, response: { 200: grains } } },
    (request, reply) => showGrains(request, reply, request.params.mid),
  );

  app.get(
    '/jobs',
    {
      schema: {
        summary: 'The jobs in the store',
        description: "It needs the client `runner` and the right to `jobs.list_jobs`, and shows everybody's jobs.",
        response: { 200: z.object({ return: z.array(byId('By id.')) }) },
      },
    },
    async (request, reply) => answer(reply, { return: [await call(request, 'runner', 'jobs.list_jobs')] }),
  );
  app.get(
    '/jobs/:jid',
    {
      schema: {
        summary: 'One job, with its returns',
        description: "It needs the client `runner` and the right to `jobs.list_job`, and shows anybody's job.",
        params: z.object({ jid: z.string().describe("The job's id.") }),
        response: {
          200: z.object({ info: z.array(byId('The job.')), return: z.array(byId("Each minion's return.")) }),
        },
      },
    },
    async (request, reply) => {
      const job = await call(request, 'runner', 'jobs.list_job', mapping({ jid: request.params.jid }));
      const returns = new CompactMapping();
      for (const [minion, result] of entriesOf(entriesOf(job).get('Result'))) {
        returns.set(minion, entriesOf(result).get('return') ?? null);
        if (returns.isLarge) await letOthersRun();
      }
      return answer(reply, { info: [job], return: [returns] });
    },
  );

  app.get(
    '/keys',
    {
      schema: {
        summary: 'The ids of all keys',
        description: 'It needs the client `wheel` and the right to `key.list_all`.',
        response: { 200: keys },
      },
    },
    async (request, reply) => answer(reply, { return: await call(request, 'wheel', 'key.list_all') }),
  );
  app.get(
    '/keys/:mid',
    {
      schema: {
        summary: "A key's fingerprint",
        description: 'It needs the client `wheel` and the right to `key.finger`.',
        params: mid,
        response: { 200: keys },
      },
    },
    async (request, reply) =>
      answer(reply, { return: await call(request, 'wheel', 'key.finger', mapping({ match: request.params.mid })) }),
  );
  app.post('/keys', { schema: { hide: true } }, () => {
    throw new HttpError(501, "A minion makes its own key, and the master never has it. Use the wheel's key.accept.");
  });
}
