import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const FILE = '/home/ann/.ssh/authorized_keys';
const MACHINE = {
  '/etc/passwd': 'ann:x:7:7::/home/ann:/bin/sh\n',
  '/etc/group': '',
  [FILE]: '# own\nssh-rsa AAAA old\n',
};
const becomes = (keys) => ['folders /home/ann/.ssh', `${FILE}: # own\n${keys}`];
const KEY = { name: 'AAAA', user: 'ann' };

describe('present', () =>
  testPlans(states.present, [
    ['leaves a right key', { ...KEY, comment: 'old' }, MACHINE, []],
    [
      'corrects its options',
      { ...KEY, options: ['no-pty'] },
      MACHINE,
      becomes('no-pty ssh-rsa AAAA\n'),
      { changes: [{ AAAA: 'Updated' }] },
    ],
  ]));

describe('absent', () => testPlans(states.absent, [['removes a key', KEY, MACHINE, becomes('')]]));

describe('manage', () =>
  testPlans(states.manage, [
    ['removes all others', { ...KEY, ssh_keys: ['BBBB'] }, MACHINE, becomes('ssh-rsa BBBB\n')],
  ]));
