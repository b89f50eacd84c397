import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as holds } from './holds.ts';
import { states as installing } from './installed.ts';
import { states as removal } from './removed.ts';

const FORMAT = ['Package', 'Architecture', 'Version', 'Status', 'Provides'].map((field) => `\${${field}}`).join('\t');
const DEBIAN = {
  grains: { os_family: 'Debian' },
  'dpkg --print-architecture': 'amd64\n',
  [`dpkg-query --show --showformat=${FORMAT}\n`]: [
    'web\tamd64\t1.2-1\tinstall ok installed\thttpd (= 1)',
    'db\ti386\t2.0\thold ok installed\t',
    'old\tall\t0.1\tdeinstall ok config-files\t',
  ].join('\n'),
};

const previews = (state, rows) =>
  testPlans(
    state,
    rows.map(([rule, args, would]) => [rule, args, DEBIAN, [], { would }]),
  );
const [DONE, DUE] = [
  'All specified packages are already installed',
  'The following packages would be installed/updated',
];

describe('installed', () =>
  previews(installing.installed, [
    ["takes the machine's own architecture for none", { name: 'web:amd64' }, DONE],
    ['tells a foreign one apart', { name: 'x', pkgs: ['db', 'db:i386', 'old'] }, `${DUE}: db, old`],
    ['compares versions', { name: 'web', version: '>=2' }, `${DUE}: web`],
    ['accepts a provider on request', { name: 'httpd', resolve_capabilities: true }, DONE],
    ['installs nothing new with only_upgrade', { name: 'old', only_upgrade: true }, DONE],
  ]));

describe('held', () =>
  previews(holds.held, [
    ['leaves a hold', { name: 'db:i386' }, 'No changes made'],
    [
      'releases the others with replace',
      { name: 'web', replace: true },
      'The following package would be held: web\nThe following package would be unheld: db:i386',
    ],
  ]));

describe('purged', () =>
  previews(removal.purged, [
    ['counts leftover configuration', { name: 'old' }, 'The following packages will be purged: old.'],
  ]));
