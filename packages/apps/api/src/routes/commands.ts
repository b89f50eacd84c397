import type { Credentials } from '@saltern/client';
import { isMapping, type Loose, type Value } from '@saltern/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { addressOf, callerOf, masterFor, noCredentials, passwordOf } from '../callers.ts';
import { commandOf } from '../commands.ts';
import { answer, isForm } from '../formats.ts';
import { CLIENTS, type Lowstate, lowstates } from '../lowstate.ts';
import { assertEnabled, lowstatesIn, perform } from '../perform.ts';
import { isLight, wordReader } from '../weight.ts';

const results = z.object({
  return: z.array(z.unknown()).describe('An entry for each command or, from `local_batch`, for each minion.'),
});

const started = z.object({
  return: z.array(z.object({ jid: z.string().optional(), minions: z.array(z.string()).optional() })),
  _links: z.object({ jobs: z.array(z.object({ href: z.string() })) }),
});

const welcome = z.object({ return: z.literal('Welcome'), clients: z.array(z.string()) });

function hasCredentials(body: Value): boolean {
  const listed = [body].flat().filter(isMapping);
  return listed.length > 0 && listed.every((lowstate) => lowstate.has('token') || lowstate.has('eauth'));
}

const wordsIn = (listed: readonly Lowstate[]): string =>
  listed
    .flatMap(({ arg, health_check }) => [arg, health_check].flat(2))
    .filter((word) => typeof word === 'string')
    .join('\n');

/** The routes that take lowstates. */
export function commandRoutes(app: App, site: Site): void {
  const checkClients = (only?: string) => async (request: FastifyRequest) => {
    const listed = lowstatesIn(request);
    for (const lowstate of listed) {
      if (only) lowstate.set('client', only);
      assertEnabled(site, lowstate.get('client') ?? null);
    }
    request.body = listed;
  };

  function run(
    request: FastifyRequest<{ Body: Lowstate[] }>,
    reply: FastifyReply,
    credentialsOf: (lowstate: Lowstate) => Credentials = () => callerOf(request).credentials,
  ): Promise<Loose[]> {
    const read = wordReader();
    const orders = request.body.map((lowstate) => ({
      credentials: credentialsOf(lowstate),
      command: commandOf(lowstate, isForm(request), read),
    }));
    return perform(site, orders, reply);
  }

  app.get(
    '/',
    { config: { entry: 'open' }, schema: { summary: 'The clients that Saltern has', response: { 200: welcome } } },
    (_request, reply) => answer(reply, { return: 'Welcome', clients: CLIENTS }),
  );

  app.post(
    '/',
    {
      preValidation: checkClients(),
      schema: {
        summary: 'Run commands',
        description:
          'The body is one command or a list of up to 1,000, and must arrive within a minute. All are checked ' +
          'before the first starts. A caller who hangs up does not stop a job. The order of keys, `1.0` and long ' +
          'integers survive in both directions, except that a YAML answer has sorted keys. A list that is a key, ' +
          'and whatever is nested more than 250 deep, becomes text.',
        body: lowstates,
        response: { 200: results },
      },
    },
    async (request, reply) => answer(reply, { return: await run(request, reply) }),
  );

  app.post(
    '/run',
    {
      config: { entry: 'body' },
      preValidation: [
        async ({ body = new Map() }) => {
          if (typeof body === 'object' && !hasCredentials(body as Value)) throw noCredentials();
        },
        checkClients(),
      ],
      schema: {
        summary: 'Run commands that each carry their credentials',
        body: lowstates,
        response: { 200: results },
      },
    },
    async (request, reply) => {
      const credentialsOf = ({ token, ...lowstate }: Lowstate): Credentials =>
        token === undefined
          ? passwordOf(site, request, lowstate)
          : { kind: 'token', token, address: addressOf(request) };
      // Arguments are read as YAML, which is too costly to do for strangers.
      const [first] = request.body;
      if (first && !isLight(wordsIn(request.body))) await masterFor(site, credentialsOf(first)).ask('whoami', {});
      return answer(reply, { return: await run(request, reply, credentialsOf) });
    },
  );

  app.post(
    '/minions',
    {
      preValidation: checkClients('local_async'),
      schema: { summary: 'Start jobs, as `local_async` does', body: lowstates, response: { 202: started } },
    },
    async (request, reply) => {
      const jobs = (await run(request, reply)) as { jid?: string }[];
      const links = jobs.flatMap(({ jid }) => (jid ? [{ href: `${site.settings.root_prefix}/jobs/${jid}` }] : []));
      return answer(reply.code(202), { return: jobs, _links: { jobs: links } });
    },
  );
}
