import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const PM2 = { 'npm ls --json --depth=0 --global': '{"dependencies": {"pm2": {"version": "5.3.0"}}}' };
const project = (status) => ({ '/shop/package.json': '{}', 'npm ls --all --prefix=/shop': { status } });

describe('installed', () =>
  testPlans(states.installed, [
    ['leaves what is there', { name: 'pm2' }, PM2, [], { did: "Package(s) 'pm2' satisfied by pm2@5.3.0" }],
    [
      'installs only what is missing',
      { name: 'x', pkgs: ['pm2', 'yarn'] },
      PM2,
      ['$ npm install --json yarn --global'],
    ],
    [
      'keeps a login off the command line',
      { name: 'git+https://kim:hunter2@git.example.com/a.git' },
      PM2,
      ['$ npm install --json git+https://git.example.com/a.git --global'],
    ],
    ['waits for npm', { name: 'pm2' }, {}, ['$ npm install --json pm2 --global'], { unmet: 'npm is not installed' }],
  ]));

describe('removed', () =>
  testPlans(states.removed, [
    [
      'removes what is there',
      { name: 'pm2' },
      PM2,
      ['$ npm uninstall pm2 --global'],
      { changes: [{ pm2: 'Removed' }] },
    ],
    ['is content without it', { name: 'yarn' }, PM2, []],
  ]));

describe('bootstrap', () =>
  testPlans(states.bootstrap, [
    ['installs missing dependencies', { name: '/shop' }, project(1), ['$ npm install --json --prefix=/shop']],
    ['leaves a complete project', { name: '/shop' }, project(0), []],
  ]));
