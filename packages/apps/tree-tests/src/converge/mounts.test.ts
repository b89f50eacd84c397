import { expect, test } from 'vitest';
import { leaksOf, parseMounts, pointsToCopy } from './mounts.ts';

const mounts = (...rows) =>
  parseMounts(
    rows
      .map(([device, point, type, options = 'rw']) => `1 1 ${device} / ${point} ${options} shared:1 - ${type} x rw\n`)
      .join(''),
  );

const HOST = mounts(
  ['0:1', '/sys', 'sysfs'],
  ['8:2', '/var/lib/my\\040data', 'xfs'],
  ['8:1', '/', 'ext4'],
  ['8:3', '/var', 'ext4', 'ro'],
  ['8:4', '/boot/efi', 'vfat'],
  ['0:2', '/run/user/0', 'tmpfs'],
  ['0:3', '/runner', 'tmpfs'],
  ['0:4', '/home', 'autofs'],
  ['0:5', '/home', 'nfs4'],
  ['0:6', '/mnt', 'fuse.sshfs'],
  ['0:7', '/mnt/inner', 'tmpfs'],
);

test('every file system that holds files is copied, parents first', () => {
  expect(pointsToCopy(HOST)).toEqual(['/', '/home', '/runner', '/var', '/var/lib/my data']);
});

test('a copy may share nothing with the host but a read-only /sys', () => {
  const safe = [
    ['0:90', '/', 'overlay'],
    ['0:91', '/proc/sys', 'proc', 'ro'],
    ['0:1', '/sys', 'sysfs', 'ro'],
  ];
  expect(leaksOf(mounts(...safe), HOST)).toEqual([]);
  expect(leaksOf(mounts(...safe, ['8:3', '/var', 'ext4', 'ro']), HOST)).toEqual(['/var']);
  expect(leaksOf(mounts(safe[0], ['0:92', '/sys', 'sysfs']), HOST)).toEqual(['/proc/sys', '/sys']);
});
