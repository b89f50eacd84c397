import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as config } from './config.ts';
import { states } from './states.ts';

const CONFIG = { 'git config --global --null --get-regexp -- ': 'a.one\nx\0a.many\n1.0\0a.many\n2\0' };
const GIT = { 'git --version': '' };

describe('config_unset', () =>
  testPlans(config.config_unset, [
    ['removes a key', { name: 'A.One', global: true }, CONFIG, ['$ git config --global --unset-all -- a.one']],
    [
      'removes only the values that match',
      { name: 'a.many', value_regex: '^1', global: true },
      CONFIG,
      ['$ git config --global --unset-all -- a.many ^1\\.0$'],
      { changes: [{ 'a.many': ['1.0'] }] },
    ],
    ['wants `all` for several values', { name: 'a.many', global: true }, CONFIG, [], { fails: true }],
    ['is content without the key', { name: 'b.c', global: true }, CONFIG, [], { did: 'No matching keys are set' }],
  ]));

describe('present', () =>
  testPlans(states.present, [
    ['makes a bare repository', { name: '/r' }, GIT, ['$ git init --bare -- /r']],
    ['leaves a repository', { name: '/r' }, { ...GIT, '/r/.git/HEAD': '' }, []],
    ['refuses a folder with files', { name: '/r' }, { ...GIT, '/r/a': '' }, [], { fails: true }],
    [
      'empties it by force',
      { name: '/r', force: true, bare: false },
      { ...GIT, '/r/a': '' },
      ['remove /r/a', '$ git init -- /r'],
    ],
  ]));
