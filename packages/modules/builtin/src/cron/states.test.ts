import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './states.ts';

const MARKER = '# Lines below here are managed by Salt, do not edit\n';
const JOB = '# SALT_CRON_IDENTIFIER:sweep\n7 * * * * sweep\n';
const having = (lines) => ({
  '/etc/passwd': 'ann:x:4711:7::/:/bin/sh\n',
  '/etc/group': '',
  'crontab -u ann -l': MARKER + lines,
});
const becomes = (lines) => [`$ crontab -u ann - < ${MARKER}${lines}`];
const SWEEP = { name: 'sweep', user: 'ann' };
const PATH = { name: 'PATH', user: 'ann' };

describe('present', () =>
  testPlans(states.present, [
    ['adds a job', { ...SWEEP, minute: 7 }, having(''), becomes(JOB), { did: "Cron sweep added to ann's crontab" }],
    ['keeps the minute that was drawn', { ...SWEEP, minute: 'random' }, having(JOB), []],
    [
      'finds a job again by its identifier',
      { name: 'mop', user: 'ann', identifier: 'sweep', minute: 7 },
      having(JOB),
      becomes(JOB.replace('* sweep', '* mop')),
      { did: 'Cron mop updated' },
    ],
  ]));

describe('absent', () =>
  testPlans(states.absent, [
    ['removes a job with its label', SWEEP, having(JOB), becomes('')],
    [
      'spares one that runs at another time',
      { ...SWEEP, special: '@reboot' },
      having(JOB),
      [],
      { would: 'Cron sweep is absent' },
    ],
  ]));

describe('env_present', () =>
  testPlans(states.env_present, [
    ['puts a variable before the jobs', { ...PATH, value: '/bin' }, having(JOB), becomes(`PATH=/bin\n${JOB}`)],
    ['takes empty quotes for no value', PATH, having("PATH=''\n"), []],
  ]));

describe('env_absent', () =>
  testPlans(states.env_absent, [['removes each setting', PATH, having('PATH=/a\nPATH=/b\n'), becomes('')]]));
