import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const SOURCES = { 'locale -a': 'C.utf8\n', '/usr/share/i18n/locales/de_DE': '' };
const DEBIAN = {
  ...SOURCES,
  'locale-gen': '',
  '/etc/locale.gen': '# de_DE.UTF-8 UTF-8\n',
  '/usr/share/i18n/SUPPORTED': 'de_DE.UTF-8 UTF-8\n',
};

describe('present', () =>
  testPlans(states.present, [
    ['knows both spellings of a character set', { name: 'C.UTF-8' }, SOURCES, []],
    [
      'lists it for locale-gen',
      { name: 'de_DE.utf8' },
      DEBIAN,
      ['/etc/locale.gen: de_DE.UTF-8 UTF-8\n', '$ locale-gen --keep-existing'],
    ],
    ['or else compiles it', { name: 'de_DE.utf8' }, SOURCES, ['$ localedef --force -i de_DE -f UTF-8 de_DE.utf8']],
  ]));

describe('system', () =>
  testPlans(states.system, [
    [
      'replaces only LANG',
      { name: 'C' },
      { '/etc/locale.conf': 'LANG="de_DE"\nLC_TIME=C\n' },
      ['/etc/locale.conf: LANG=C\nLC_TIME=C\n'],
    ],
  ]));
