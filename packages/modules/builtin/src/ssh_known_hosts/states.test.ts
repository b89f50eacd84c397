import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const FILE = '/etc/ssh/ssh_known_hosts';
const MACHINE = { [FILE]: 'a,b ssh-rsa AAAA\n', 'ssh-keyscan -T 5 -p 22 -- c': 'c ssh-rsa CCCC\n' };
const becomes = (lines) => ['folders /etc/ssh', `${FILE}: ${lines}`];

describe('present', () =>
  testPlans(states.present, [
    ['leaves a known host', { name: 'b' }, MACHINE, []],
    [
      'asks an unknown one',
      { name: 'c', hash_known_hosts: false },
      MACHINE,
      becomes('a,b ssh-rsa AAAA\nc ssh-rsa CCCC\n'),
    ],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['keeps the other names of the line', { name: 'a' }, MACHINE, becomes('b ssh-rsa AAAA\n')],
  ]));
