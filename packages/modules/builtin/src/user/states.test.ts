import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as absence } from './absent.ts';
import { states } from './present.ts';

const [{ present }, { absent }] = [states, absence];
const GROUPS = { '/etc/passwd': '', '/etc/group': 'adm:x:4:\nann:x:7:\n' };
const ann = (hash = 'old') => ({
  ...GROUPS,
  '/etc/passwd': 'ann:x:7:7::/home/ann:/bin/sh\n',
  '/etc/shadow': `ann:${hash}:1:0:9:7:::\n`,
  '/home/ann/.profile': '',
  'id -G -- ann': '7',
});
const ANN = { name: 'ann' };
const hashed = (hash) => [`$ chpasswd -e < <secret ann:${hash}\n>`];

describe('present', () =>
  testPlans(present, [
    [
      'a hash goes to standard input and onto no command line',
      { ...ANN, password: 'new' },
      GROUPS,
      ['$ useradd -m -- ann', ...hashed('new')],
    ],
    [
      'a list of only its own group makes no member',
      { ...ANN, groups: ['ann'] },
      GROUPS,
      ['$ useradd -g ann -m -- ann'],
    ],
    ['a longer list does', { ...ANN, groups: ['ann', 'adm'] }, GROUPS, ['$ useradd -g ann -G adm,ann -m -- ann']],
    ['leaves a right user alone', { ...ANN, shell: '/bin/sh', password: 'old' }, ann(), []],
    [
      'makes a new home',
      { ...ANN, home: '/srv/ann' },
      ann(),
      ['$ usermod -d /srv/ann -- ann', 'folders /srv', 'folders /srv/ann'],
    ],
    ['keeps the uid unless it may change', { ...ANN, uid: 8 }, ann(), [], { fails: true }],
    ['replaces another password', { ...ANN, password: 'new' }, ann(), hashed('new')],
    ['unless that is not enforced', { ...ANN, password: 'new', enforce_password: false }, ann(), []],
    ['but always sets the first', { ...ANN, password: 'new', enforce_password: false }, ann('!'), hashed('new')],
    ['leaves a right one locked', { ...ANN, password: 'new', password_lock: true }, ann('!new'), []],
    ['unlocks a password', { ...ANN, password_lock: false }, ann('!old'), ['$ passwd -u -- ann']],
    ['never unlocks an account without one', { ...ANN, password_lock: false }, ann('!'), []],
    ['an empty password wins', { ...ANN, password: 'new', empty_password: true }, ann(), ['$ passwd -d -- ann']],
    [
      'sets the ages after the password',
      { ...ANN, password: 'new', maxdays: 30 },
      ann(),
      [...hashed('new'), '$ chage -M 30 -- ann'],
    ],
  ]));

describe('absent', () =>
  testPlans(absent, [
    ['removes a user and the home', { ...ANN, purge: true }, ann(), ['$ userdel -r -- ann']],
    ['is content with none', ANN, GROUPS, []],
  ]));
