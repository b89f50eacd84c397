import { localHost } from '@saltern/host';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { storageGrains } from './storage.ts';
import { zoneName } from './system.ts';

function filesOf(contents) {
  const root = scratchFolder(contents);
  const rooted = ([name, method]) => [name, (path, ...rest) => method(root + path, ...rest)];
  return Object.fromEntries(Object.entries(localHost.files).map(rooted));
}

const volume = (name, status) =>
  `\t\t${name} {\n\t\t\tid = "x"\n\t\t\tstatus = [${status}]\n\t\t\tsegment1 {\n\t\t\t}\n\t\t}\n`;

test('lists volumes that are active or on record, and arrays', () => {
  const files = filesOf({
    '/sbin/lvm': '',
    '/etc/lvm/backup/empty': 'empty {\n}',
    '/etc/lvm/backup/data': `data {\n\tlogical_volumes {\n${volume('pool_tmeta', '"READ"')}${volume('www', '"READ", "VISIBLE"')}`,
    '/sys/block/dm-0/dm/uuid': 'LVM-abc',
    '/sys/block/dm-0/dm/name': 'ubuntu--vg-ubuntu--lv',
    '/sys/block/dm-1/dm/uuid': 'LVM-abc-tmeta',
    '/sys/block/dm-1/dm/name': 'data-pool_tmeta',
    '/proc/mdstat': 'Personalities : [raid1]\nmd1 : active raid1 sda2[0]\nmd0 : active raid1 sda1[0]\n',
  });
  expect(storageGrains(files)).toMatchObject({
    lvm: new Map([
      ['data', ['www']],
      ['empty', []],
      ['ubuntu-vg', ['ubuntu-lv']],
    ]),
    mdadm: ['md0', 'md1'],
    zfs_support: false,
  });
});

test.each([
  ['UTC0', 0, 'UTC'],
  ['CET-1CEST,M3.5.0,M10.5.0/3', -60, 'CET'],
  ['CET-1CEST,M3.5.0,M10.5.0/3', -120, 'CEST'],
  ['NST3:30NDT,M3.2.0,M11.1.0', 210, 'NST'],
  ['<+0545>-5:45', -345, '+0545'],
])('names the zone of %s at the offset %i', (rule, minutes, name) => {
  expect(zoneName(rule, () => minutes)).toBe(name);
});
