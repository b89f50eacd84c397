import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const MACHINE = { '/etc/aliases': 'root: ann,\n  bob\nnews: root\n' };

describe('present', () =>
  testPlans(states.present, [
    ['adds a missing alias', { name: 'www', target: 'root' }, {}, ['/etc/aliases: www: root\n']],
    ['leaves a right one alone', { name: 'root', target: ['ann', 'bob'] }, MACHINE, []],
    ['replaces all of its lines', { name: 'root', target: 'kim' }, MACHINE, ['/etc/aliases: root: kim\nnews: root\n']],
    [
      'has the database made',
      { name: 'www', target: 'root' },
      { newaliases: '' },
      ['/etc/aliases: www: root\n', '$ newaliases'],
    ],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['removes an alias', { name: 'root' }, MACHINE, ['/etc/aliases: news: root\n'], { did: 'Removed alias root' }],
    ['is content with none', { name: 'www' }, MACHINE, []],
  ]));
