import { mapping, type Value } from '@saltern/values';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { addressOf, masterFor } from '../callers.ts';
import { answer, isForm } from '../formats.ts';

/** As Salt spells them, which is how reactors look them up. */
const titled = (name: string): string => name.replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase());

/** An open hook has no caller whose token could be looked for. */
const BEARS_TOKEN = /^bearer +[0-9a-f]{64}$/i;

/** Without those that carry a login, which whoever sees the event could use. */
function headersOf(request: FastifyRequest): Map<Value, Value> {
  const { caller, headers } = request;
  const token = caller?.credentials.kind === 'token' ? caller.credentials.token : undefined;
  const shown = Object.entries(headers)
    .map(([name, value = '']): [string, string] => [titled(name), [value].flat().join(', ')])
    .filter(([name]) => name !== 'X-Auth-Token' && name !== 'Cookie')
    .filter(([, value]) => !BEARS_TOKEN.test(value) && !(token && value.includes(token)));
  return new Map([...shown, ['Remote-Addr', addressOf(request)]]);
}

export function hookRoutes(app: App, site: Site): void {
  const { webhook_url, webhook_disable_auth } = site.settings;
  for (const url of [webhook_url, `${webhook_url}/*`]) {
    app.post<{ Params: { '*'?: string } }>(
      url,
      {
        config: { entry: webhook_disable_auth ? 'open' : 'session' },
        schema: {
          summary: 'Send the body as the event `salt/netapi/hook/PATH`',
          description: 'It needs the right `@hook`, the runner `event.send` or control of the fleet.',
          response: { 200: z.object({ success: z.literal(true) }) },
        },
      },
      async (request, reply) => {
        const path = (request.params['*'] ?? '').split('/').filter(Boolean).join('/');
        const post = request.body === undefined ? new Map() : (request.body as Value);
        const data = mapping({ post, headers: headersOf(request), body: isForm(request) ? '' : request.bodyText });
        await masterFor(site, request.caller?.credentials ?? { kind: 'none', address: addressOf(request) }).collect(
          'hook',
          { path, data },
        );
        return answer(reply, { success: true });
      },
    );
  }
}
