import { randomBytes } from 'node:crypto';
import { AccessError } from '@saltern/client';
import { describeError } from '@saltern/values';
import type { FastifyReply } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { COOKIE, cookieOptionsOf, masterFor, originOf } from '../callers.ts';
import { HttpError } from '../http-error.ts';

const SECRET_COOKIE = 'sign_on';
const SIGN_ON_SECONDS = 600;

/** The console has words for each. Nothing that a caller or a provider sent reaches the page. */
type Outcome = 'done' | 'refused' | 'throttled' | 'lost' | 'unavailable';

/** OpenID Connect. The API only carries the browser's secret and the provider's reply to the master, which judges them. */
export function signOnRoutes(app: App, site: Site): void {
  const config = { entry: 'open', hasOwnFormat: true } as const;
  const response = { 302: z.string().describe('The next address for a browser.') };

  function cookies() {
    if (!site.master.external_auth.has('oidc') || !site.settings.enable_sessions)
      throw new HttpError(404, "There is no single sign-on: it needs 'oidc' in external_auth, and enable_sessions");
    const isTls = site.master['auth.oidc.redirect_uri']?.startsWith('https:');
    const session = { ...cookieOptionsOf(site), ...(isTls && { secure: true }) };
    // The way back begins on the provider's site, from which a strict cookie is not sent.
    return { session, secret: { ...session, sameSite: 'lax' } as const };
  }

  function toConsole(reply: FastifyReply, outcome: Outcome): FastifyReply {
    const home = site.master['auth.oidc.redirect_uri']?.match(/^(.*)\/login\/oidc\/callback$/)?.[1];
    return reply.redirect(`${home ?? site.settings.root_prefix}/console/?sign_on=${outcome}`);
  }

  function outcomeOf(error: unknown): Outcome {
    if (error instanceof AccessError) return error.refusal === 'throttled' ? 'throttled' : 'refused';
    site.log.warn(describeError(error));
    return 'unavailable';
  }

  app.get(
    '/login/oidc',
    { config, exposeHeadRoute: false, schema: { summary: 'Send a browser to the identity provider', response } },
    async (_request, reply) => {
      const options = { ...cookies().secret, maxAge: SIGN_ON_SECONDS };
      const secret = randomBytes(32).toString('hex');
      reply.header('Cache-Control', 'no-store');
      return masterFor(site, { kind: 'none' })
        .ask('beginSignOn', { eauth: 'oidc', secret })
        .then(
          ({ address }) => reply.setCookie(SECRET_COOKIE, secret, options).redirect(address),
          (error) => toConsole(reply, outcomeOf(error)),
        );
    },
  );

  app.get(
    '/login/oidc/callback',
    { config, exposeHeadRoute: false, schema: { summary: "Take the provider's reply, and set the cookie", response } },
    async (request, reply) => {
      const options = cookies();
      const secret = request.cookies[SECRET_COOKIE];
      reply.header('Cache-Control', 'no-store').clearCookie(SECRET_COOKIE, options.secret);
      if (!secret) return toConsole(reply, 'lost');
      const query = request.url.replace(/^[^?]*/, '');
      return masterFor(site, { kind: 'signOn', eauth: 'oidc', reply: query, secret, ...originOf(site, request) })
        .ask('login', {})
        .then(
          ({ token, startMs = 0, expireMs = 0 }) => {
            reply.setCookie(COOKIE, token, { ...options.session, maxAge: Math.ceil((expireMs - startMs) / 1000) });
            return toConsole(reply, 'done');
          },
          (error) => toConsole(reply, outcomeOf(error)),
        );
    },
  );
}
