import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const ARGS = {
  name: 'db',
  data: { 'db/port': { type: 'string', value: 5432 }, 'db/key': { type: 'password', value: 'k' } },
};

describe('set', () =>
  testPlans(states.set, [
    ['leaves stored answers', ARGS, { 'debconf-communicate': '0 5432\n0 k\n' }, [], { changes: [] }],
    [
      'stores only what differs, and hides a password',
      ARGS,
      { 'debconf-communicate': { status: 10, stdout: "0 5432\n10 db/key doesn't exist\n" } },
      ['$ debconf-set-selections < <secret db db/key password k\n>'],
      { changes: [{ 'db/key': '(password hidden)' }] },
    ],
  ]));
