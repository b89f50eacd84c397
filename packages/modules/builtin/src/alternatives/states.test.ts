import { describe, expect } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const listing = (more) => ({
  'update-alternatives --display ed': `ed - auto mode\n  link currently points to /a\n${more}/a - priority 1\n  slave ed.1: /a.1\n`,
});
const [DEBIAN, RED_HAT] = [listing('  link ed is /bin/ed\n  slave ed.1 is /man/ed.1\n'), listing('')];
const A = { name: 'ed', path: '/a' };

describe('install', () =>
  testPlans(states.install, [
    ['leaves what is registered', { ...A, link: '/bin/ed', priority: 1 }, DEBIAN, [], { warnings: [] }],
    [
      'names the followers again',
      { ...A, link: '/bin/ed', priority: 2 },
      DEBIAN,
      ['$ update-alternatives --install /bin/ed ed /a 2 --slave /man/ed.1 ed.1 /a.1'],
    ],
    [
      'keeps a priority rather than lose them',
      { ...A, link: '/bin/ed', priority: 2 },
      RED_HAT,
      [],
      { warnings: [expect.stringContaining('followers')] },
    ],
  ]));

describe('remove', () =>
  testPlans(states.remove, [['takes a program out', A, DEBIAN, ['$ update-alternatives --remove ed /a']]]));

describe('set', () => testPlans(states.set, [['leaves the chosen one', A, DEBIAN, []]]));
