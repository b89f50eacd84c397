import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const MACHINE = { '/etc/hosts': '10.0.0.1 a b\n' };

describe('present', () =>
  testPlans(states.present, [
    ['leaves a name that is there', { name: 'b', ip: '10.0.0.1' }, MACHINE, []],
    [
      'moves a name',
      { name: 'b', ip: '10.0.0.2', clean: true },
      MACHINE,
      ['/etc/hosts: 10.0.0.1\t\ta\n10.0.0.2\t\tb\n'],
    ],
    ['refuses what is no address', { name: 'b', ip: '10.0.0' }, MACHINE, [], { fails: true }],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['takes one name off', { name: 'a', ip: '10.0.0.1' }, MACHINE, ['/etc/hosts: 10.0.0.1\t\tb\n']],
  ]));

describe('only', () =>
  testPlans(states.only, [
    ['removes an address without names', { name: '10.0.0.1', hostnames: [] }, MACHINE, ['/etc/hosts: ']],
  ]));
