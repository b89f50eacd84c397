import { fields } from '@saltern/bus';
import { UnavailableError } from '@saltern/client';
import * as z from 'zod';
import type { Handlers } from '../local-exchange.ts';
import { type Principal, type User, unknownCaller } from './principal.ts';

const LONGEST_TOKEN_SECONDS = 100 * 365 * 86_400;

function userOf(principal: Principal): User {
  if (principal.kind !== 'user') throw unknownCaller();
  return principal;
}

export const LOGIN_HANDLERS: Handlers<'login' | 'beginSignOn' | 'whoami' | 'logout' | 'introduce' | 'ping'> = {
  login: {
    openTo: 'users',
    schema: fields({
      expireSeconds: z.number().positive().max(LONGEST_TOKEN_SECONDS, 'must be at most 100 years').optional(),
    }),
    handle: async ({ expireSeconds }, { authenticator, principal, answer }) =>
      answer.send(await authenticator.logIn(userOf(principal), expireSeconds)),
  },
  beginSignOn: {
    openTo: 'anybody',
    schema: fields({ eauth: z.literal('oidc'), secret: z.string().length(64) }),
    handle: async ({ eauth, secret }, { authenticator, answer }) =>
      answer.send({ address: await authenticator.beginSignOn(eauth, secret) }),
  },
  whoami: {
    openTo: 'users',
    schema: fields({}),
    handle: (_asked, { principal, answer }) => answer.send(userOf(principal).login),
  },
  logout: {
    openTo: 'users',
    schema: fields({}),
    async handle(_asked, { authenticator, principal }) {
      const { token } = userOf(principal);
      if (token) await authenticator.tokens.remove(token.row, token);
    },
  },
  introduce: {
    openTo: 'anybody',
    schema: fields({ username: z.string().max(256) }),
    handle: ({ username }, { authenticator }) => authenticator.introduce(username),
  },
  ping: {
    openTo: 'anybody',
    schema: fields({}),
    async handle(_asked, { parts }) {
      if (!(await parts.cluster.catchUp())) throw new UnavailableError('The master cannot reach its store');
    },
  },
};
