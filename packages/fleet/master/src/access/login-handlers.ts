import { fields } from '@saltern/bus';
import { UnavailableError } from '@saltern/client';
import * as z from 'zod';
import type { Handlers } from '../local-exchange.ts';
import { type User, unknownCaller, type Visitor } from './visitor.ts';

const LONGEST_TOKEN_SECONDS = 100 * 365 * 86_400;

function userOf(visitor: Visitor): User {
  if (visitor.kind !== 'user') throw unknownCaller();
  return visitor;
}

export const LOGIN_HANDLERS: Handlers<'login' | 'whoami' | 'logout' | 'introduce' | 'ping'> = {
  login: {
    openTo: 'users',
    schema: fields({
      expireSeconds: z.number().positive().max(LONGEST_TOKEN_SECONDS, 'must be at most 100 years').optional(),
    }),
    handle: async ({ expireSeconds }, { doorkeeper, visitor, answer }) =>
      answer.send(await doorkeeper.logIn(userOf(visitor), expireSeconds)),
  },
  whoami: {
    openTo: 'users',
    schema: fields({}),
    handle: (_asked, { visitor, answer }) => answer.send(userOf(visitor).login),
  },
  logout: {
    openTo: 'users',
    schema: fields({}),
    async handle(_asked, { doorkeeper, visitor }) {
      const { token } = userOf(visitor);
      if (token) await doorkeeper.tokens.remove(token);
    },
  },
  introduce: {
    openTo: 'anybody',
    schema: fields({ username: z.string().max(256) }),
    handle: ({ username }, { doorkeeper }) => doorkeeper.introduce(username),
  },
  ping: {
    openTo: 'anybody',
    schema: fields({}),
    async handle(_asked, { parts }) {
      if (!(await parts.cluster.catchUp())) throw new UnavailableError('The master cannot reach its store');
    },
  },
};
