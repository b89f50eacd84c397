import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const MACHINE = { '/etc/passwd': '', '/etc/group': 'adm:x:4:ann,bob\n' };

describe('present', () =>
  testPlans(states.present, [
    [
      'creates a group with its members',
      { name: 'ops', members: ['ann'] },
      MACHINE,
      ['$ groupadd -- ops', '$ gpasswd -M ann -- ops'],
    ],
    ['takes members in any order', { name: 'adm', gid: 4, members: ['bob', 'ann'] }, MACHINE, []],
    [
      'changes only what differs',
      { name: 'adm', addusers: ['ann', 'kim'], delusers: ['bob', 'lee'] },
      MACHINE,
      ['$ gpasswd -a kim -- adm', '$ gpasswd -d bob -- adm'],
    ],
    [
      'waits for a gid that is taken',
      { name: 'ops', gid: 4 },
      MACHINE,
      ['$ groupadd -g 4 -- ops'],
      { unmet: 'Group ops is not present but gid 4 is already taken by group adm' },
    ],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['removes a group', { name: 'adm' }, MACHINE, ['$ groupdel -- adm']],
    ['is content with none', { name: 'ops' }, MACHINE, []],
  ]));
