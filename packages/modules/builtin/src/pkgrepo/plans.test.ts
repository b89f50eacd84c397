import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const [APT, DNF] = [{ grains: { os_family: 'Debian' } }, { grains: { os_family: 'RedHat' } }];
const [LINE, LIST] = ['deb https://apt.example.com stable main', '/etc/apt/sources.list.d/shop.list'];
const REPO = '/etc/yum.repos.d/shop.repo';

describe('managed', () =>
  testPlans(states.managed, [
    [
      'adds a source',
      { name: LINE, file: LIST, options: {} },
      APT,
      [`${LIST}: ${LINE}\n`],
      { changes: [{ repo: LINE }] },
    ],
    ['leaves one that is there', { name: LINE, options: {} }, { ...APT, [LIST]: `${LINE}\n` }, [], { changes: [] }],
    [
      'adds a component',
      { name: `${LINE} extra`, options: {} },
      { ...APT, [LIST]: `${LINE}\n` },
      [`${LIST}: ${LINE} extra\n`],
    ],
    [
      'leaves a PPA to its own tool',
      { name: 'ppa:kim/shop', options: {} },
      APT,
      ['$ add-apt-repository --yes ppa:kim/shop'],
    ],
    [
      'switches off a repository of dnf',
      { name: 'shop', enabled: false, options: {} },
      { ...DNF, [REPO]: '[shop]\nname=Shop\nbaseurl=file:/r\nenabled=1\n' },
      [`${REPO}: [shop]\nname=Shop\nbaseurl=file:/r\nenabled=0\n`],
      { changes: [{ enabled: { old: '1', new: '0' } }] },
    ],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['removes a file with its last source', { name: LINE }, { ...APT, [LIST]: `${LINE}\n` }, [`remove ${LIST}`]],
    [
      'keeps the main list',
      { name: LINE },
      { ...APT, '/etc/apt/sources.list': `${LINE}\n` },
      ['/etc/apt/sources.list: '],
    ],
    [
      'keeps other components',
      { name: LINE },
      { ...APT, [LIST]: `${LINE} extra\n` },
      [`${LIST}: deb https://apt.example.com stable extra\n`],
    ],
    ['is content without it', { name: 'shop' }, DNF, [], { did: 'Package repo shop is absent' }],
  ]));
