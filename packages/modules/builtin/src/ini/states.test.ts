import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const name = '/etc/app.ini';
const MACHINE = { [name]: '[main]\n; own\na=1\nb = 2\n' };

describe('options_present', () =>
  testPlans(states.options_present, [
    ['leaves a right option', { name, sections: { main: { a: 1 } } }, MACHINE, []],
    [
      'keeps the spacing of one that changes',
      { name, sections: { main: { a: 3 } } },
      MACHINE,
      [`${name}: [main]\n; own\na=3\nb = 2\n`],
    ],
    [
      'unless there are to be no spaces',
      { name, no_spaces: true, sections: { main: { b: 3 } } },
      MACHINE,
      [`${name}: [main]\n; own\na=1\nb=3\n`],
    ],
    [
      'strict removes the others',
      { name, strict: true, sections: { main: { a: 1 } } },
      MACHINE,
      [`${name}: [main]\n; own\na=1\n`],
    ],
  ]));

describe('sections_absent', () =>
  testPlans(states.sections_absent, [
    ['removes a section with its options', { name, sections: ['main'] }, MACHINE, [`${name}: `]],
  ]));
