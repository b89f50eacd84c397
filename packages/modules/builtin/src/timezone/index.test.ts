import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const IN_UTC = { '/usr/share/zoneinfo/UTC': 'utc', '/usr/share/zoneinfo/CET': 'cet', '/etc/localtime': 'utc' };
const LINK = 'symlink /etc/localtime /usr/share/zoneinfo/CET';

describe('system', () =>
  testPlans(states.system, [
    ['knows a copy of the zone', { name: 'UTC' }, IN_UTC, []],
    ['links the zone', { name: 'CET' }, IN_UTC, [LINK]],
    [
      'names it where a file does',
      { name: 'CET' },
      { ...IN_UTC, '/etc/timezone': 'UTC\n' },
      [LINK, '/etc/timezone: CET\n'],
    ],
    [
      'sets the clock alone',
      { name: 'UTC', utc: false },
      IN_UTC,
      ['/etc/adjtime: 0.0 0 0.0\n0\nLOCAL\n'],
      { did: 'Set UTC to False' },
    ],
  ]));
