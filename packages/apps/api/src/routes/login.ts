import { arg } from '@saltern/arguments';
import type { Login } from '@saltern/client';
import { float, type LooseRecord } from '@saltern/values';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { COOKIE, callerOf, cookieOptionsOf, isCrossOrigin, masterFor, passwordOf } from '../callers.ts';
import { answer } from '../formats.ts';
import { passwordFields, recordOf } from '../lowstate.ts';
import { MAX_UNCHECKED_BYTES } from '../weight.ts';

const loginBody = z.preprocess(
  (input) => recordOf(Array.isArray(input) ? input[0] : input) ?? {},
  z.object(
    {
      ...passwordFields,
      token_expire: arg.number
        .optional()
        .describe('Seconds. It counts only where `token_expire_user_override` allows.'),
    },
    'must be a mapping',
  ),
);

const times = { start: z.number().describe('Seconds since 1970.'), expire: z.number(), eauth: z.string() };
const session = z.object({ ...times, user: z.string(), perms: z.array(z.unknown()) });
const message = z.object({ return: z.string() });

const timesOf = ({ startMs = 0, expireMs = 0 }: Login): LooseRecord => ({
  expire: float(expireMs / 1000),
  start: float(startMs / 1000),
});

const sessionOf = (login: Login): LooseRecord => ({
  ...timesOf(login),
  user: login.user,
  eauth: login.eauth,
  perms: login.perms,
});

export function loginRoutes(app: App, site: Site): void {
  const { enable_sessions } = site.settings;
  const cookie = cookieOptionsOf(site);

  const logIn = (request: FastifyRequest, body: z.output<typeof loginBody>): Promise<Login & { token: string }> =>
    masterFor(site, passwordOf(site, request, body)).ask('login', { expireSeconds: body.token_expire });

  app.get(
    '/login',
    {
      config: { entry: 'open' },
      schema: { summary: 'The ways to log in', response: { 200: message.extend({ eauth: z.array(z.string()) }) } },
    },
    (_request, reply) => {
      const eauth = [...site.master.external_auth.keys()];
      return answer(reply.header('WWW-Authenticate', 'Session'), { status: null, return: 'Please log in', eauth });
    },
  );

  app.post(
    '/login',
    {
      config: { entry: 'body' },
      bodyLimit: MAX_UNCHECKED_BYTES,
      schema: {
        summary: 'Get a token for a password, also as a cookie',
        description:
          'The cookie `session_id` is `HttpOnly`, `SameSite=Strict` and, under TLS, `Secure`. A request that uses ' +
          'it is refused if `Sec-Fetch-Site`, `Origin` or `Referer` shows another origin, even another port.',
        body: loginBody,
        response: { 200: z.object({ return: z.array(session.extend({ token: z.string() })) }) },
      },
    },
    async (request, reply) => {
      const login = await logIn(request, request.body);
      const maxAge = Math.ceil(((login.expireMs ?? 0) - (login.startMs ?? 0)) / 1000);
      // Another site must not log a browser in under an account of its own choosing.
      if (enable_sessions && !isCrossOrigin(request)) reply.setCookie(COOKIE, login.token, { ...cookie, maxAge });
      return answer(reply.header('X-Auth-Token', login.token), {
        return: [{ token: login.token, ...sessionOf(login) }],
      });
    },
  );

  app.post(
    '/token',
    {
      config: { entry: 'body' },
      bodyLimit: MAX_UNCHECKED_BYTES,
      schema: {
        summary: 'Get a token for a password, with no cookie',
        body: loginBody,
        response: { 200: z.array(z.object({ ...times, name: z.string(), token: z.string() })) },
      },
    },
    async (request, reply) => {
      const login = await logIn(request, request.body);
      return answer(reply, [{ ...timesOf(login), name: login.user, eauth: login.eauth, token: login.token }]);
    },
  );

  app.get(
    '/session',
    {
      schema: {
        summary: 'Who the caller is, and the clients that are enabled',
        response: { 200: z.object({ return: z.array(session.extend({ clients: z.array(z.string()) })) }) },
      },
    },
    (request, reply) =>
      answer(reply, {
        return: [{ ...sessionOf(callerOf(request).login), clients: site.master.netapi_enable_clients }],
      }),
  );

  app.post(
    '/logout',
    { schema: { summary: 'End the token', description: 'An API token is revoked.', response: { 200: message } } },
    async (request, reply) => {
      await masterFor(site, callerOf(request).credentials).collect('logout', {});
      return answer(reply.clearCookie(COOKIE, cookie), { return: 'Your token has been cleared' });
    },
  );
}
