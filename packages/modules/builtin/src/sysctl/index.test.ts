import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const [KERNEL, FILE] = ['/proc/sys/vm/swappiness', '/etc/sysctl.conf'];
const TEN = { name: 'vm.swappiness', value: 10 };

describe('present', () =>
  testPlans(states.present, [
    ['sets the kernel first', TEN, { [KERNEL]: '60\n' }, [`${KERNEL}: 10\n`, `${FILE}: vm.swappiness = 10\n`]],
    [
      'only stores a value that is in force',
      TEN,
      { [KERNEL]: '10\n', [FILE]: 'vm.swappiness=5\n' },
      [`${FILE}: vm.swappiness = 10\n`],
    ],
    ['knows a key with slashes', TEN, { [KERNEL]: '10\n', [FILE]: 'vm/swappiness=10\n' }, []],
  ]));
