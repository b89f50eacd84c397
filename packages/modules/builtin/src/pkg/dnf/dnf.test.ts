import { expect, test } from 'vitest';
import { parseListing, parseLocks, parseTransaction, withoutPinned } from './dnf.ts';
import { parseGroup } from './groups.ts';

test.each([
  ['dnf 4', 'acme-web-2:1.0-1.*\n!acme-db-0:2.0-1.*\n'],
  ['dnf 5', '# Added today\nPackage name: acme-web\nevr = 2:1.0-1\n\nPackage name: acme-db\nevr != 2.0-1\n'],
])('in the locks of %s, a version that is barred is no hold', (_tool, listing) => {
  expect([...parseLocks(listing)]).toEqual([['acme-web', 'acme-web-2:1.0-1.*']]);
});

test('dnf 5 upgrades a locked package only to the version of its lock', () => {
  const locks = 'Package name: a\nevr = 1.0-1\n\nPackage name: b\nevr = 0:2.0-1\n\nPackage name: c\nevr < 3\n';
  const upgrades = new Map([...'abcd'].map((name) => [name, '2.0-1']));
  expect([...withoutPinned(upgrades, locks).keys()]).toEqual(['b', 'c', 'd']);
});

test('a listing is read with its headings, epochs, wrapped lines and obsoleted packages', () => {
  const listing = [
    'Available Packages',
    'acme-web.noarch      2:1.0-1.el9    acme',
    'python3.11-a-name-that-fills-the-column.noarch',
    '                     3.1-2          acme',
    'acme-db.src          9.0-1          acme',
    'Obsoleting Packages',
    'acme-new.noarch      1.0-1          acme',
    '    acme-old.noarch  0.9-1          @System',
    '',
  ];
  expect(Object.fromEntries(parseListing(listing.join('\n'), 'x86_64'))).toEqual({
    'acme-web': '2:1.0-1.el9',
    'python3.11-a-name-that-fills-the-column': '3.1-2',
    'acme-new': '1.0-1',
  });
});

test.each([
  [
    'dnf 4',
    'Installing:\n a-long-name\n     noarch 1-1 acme 5 k\n     replacing  old.x86_64 1-1\nUpgrading:\n db x86_64 2:2-1 acme 5 k\nSkipping packages with conflicts:\n odd noarch 1-1 acme 5 k\n',
  ],
  [
    'dnf 5',
    'Upgrading:\n db x86_64 2:2-1 acme 5.0 KiB\n   replacing db x86_64 2:1-1 acme 5.0 KiB\nInstalling:\n a-long-name noarch 0:1-1 acme 5.0 KiB\n   replacing old   x86_64 0:1-1 acme 5.0 KiB\n',
  ],
])('a transaction of %s names what is replaced', (_tool, table) => {
  expect(Object.fromEntries(parseTransaction(table, 'x86_64'))).toEqual({ 'a-long-name': '1-1', db: '2:2-1', old: '' });
});

test.each([
  ['dnf 4', 'Group: Shop\n Description: x\n Mandatory Packages:\n   a\n   b\n Conditional Packages:\n   c\n'],
  ['dnf 5', 'Name : Shop\nMandatory packages : a\n                   : b\nConditional packages : c\n'],
])('a group of %s lists its packages', (_tool, info) => {
  expect(parseGroup(info)).toEqual(['a', 'b'].map((name) => ({ role: 'mandatory', name, isGroup: false })));
});
