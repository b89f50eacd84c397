import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const MACHINE = {
  lsmod: 'Module Size Used by\nnf_nat 1 0\n',
  '/etc/modules': 'nf-nat\n#loop\n',
  'modprobe --show-depends -- loop': 'insmod /lib/loop.ko\n',
  'modprobe --show-depends -- ext4': 'builtin ext4\n',
  'modprobe --show-depends -- odd': { status: 1 },
};

describe('present', () =>
  testPlans(states.present, [
    [
      'loads a module and lists it',
      { name: 'loop', persist: true },
      MACHINE,
      ['$ modprobe -- loop', '/etc/modules: nf-nat\nloop\n'],
    ],
    ['leaves what is loaded or built in', { name: 'x', mods: ['nf-nat', 'ext4'], persist: true }, MACHINE, []],
    ['waits for one that is unavailable', { name: 'odd' }, MACHINE, [], { unmet: 'Kernel module odd is unavailable' }],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    [
      'unloads and comments out',
      { name: 'nf_nat', persist: true },
      MACHINE,
      ['$ modprobe -r -- nf_nat', '/etc/modules: #nf-nat\n#loop\n'],
    ],
  ]));
