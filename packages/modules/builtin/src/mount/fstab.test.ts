import { expect, test } from 'vitest';
import { parseTextFile } from '../../../../base/host/src/text-file.ts';
import { setEntry, withoutEntry } from './fstab.ts';

const fstabOf = (line: string) => parseTextFile('/etc/fstab', Buffer.from(`${line} defaults 0 0\n`));

test.each([
  ['a disk that moves keeps its one entry', '/dev/sdb1 /a ext4', '/dev/sdb1', '/b', 'ext4', 'change'],
  ['so does one that is named by its id', 'UUID=12 /a xfs', 'UUID=12', '/b', 'xfs', 'change'],
  ['a share may be mounted twice', '//nas/pub /a cifs', '//nas/pub', '/b', 'cifs', 'new'],
  ['so may what has no device', 'nodev /a hugetlbfs', 'nodev', '/b', 'hugetlbfs', 'new'],
  ['a slash at the end makes no other mount point', 'tmpfs /a tmpfs', 'tmpfs', '/a/', 'tmpfs', 'present'],
  ['nor does a blank that is given escaped', 'tmpfs /a\\040b tmpfs', 'tmpfs', '/a\\040b', 'tmpfs', 'present'],
  ['swap areas share their mount point', '/dev/sdb2 none swap', '/swapfile', 'none', 'swap', 'new'],
])('%s', (_rule, line, device, name, fstype, outcome) => {
  const entry = { device, name, fstype, opts: 'defaults', dump: '0', pass_num: '0' };
  expect(setEntry(fstabOf(line), entry).outcome).toBe(outcome);
});

test('an entry is removed by a mount point that ends in a slash', () => {
  expect(withoutEntry(fstabOf('tmpfs /a tmpfs'), '/a/').body).toBe('');
});
