import { describe, expect } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as listing } from './fstab-states.ts';
import { states as mounting } from './mounted.ts';
import { states } from './states.ts';

const { mounted, unmounted, fstab_present, fstab_absent } = { ...listing, ...mounting, ...states };
const SCRATCH = { name: '/a', device: 'tmpfs', fstype: 'tmpfs' };
const ENTRY = 'tmpfs\t\t/a\ttmpfs\tdefaults\t0 0\n';
const MOUNTED = { '/a/file': '', '/etc/fstab': ENTRY, '/proc/self/mounts': 'tmpfs /a tmpfs rw,nosuid 0 0\n' };
const listed = (line) => ({ '/etc/fstab': `${line} defaults 0 0\n` });
const entry = (name, fs_file, fs_vfstype) => ({ name, fs_file, fs_vfstype, mount: false });
const [EDIT, NEW, CHANGE] = [
  [expect.stringMatching(/^\/etc\/fstab: /)],
  { changes: [{ persist: 'new' }] },
  { changes: [{ persist: 'change' }] },
];

describe('mounted', () =>
  testPlans(mounted, [
    [
      'mounts before it lists',
      { ...SCRATCH, mkmnt: true },
      {},
      ['folders /a', '$ mount -o defaults -t tmpfs -- tmpfs /a', `/etc/fstab: ${ENTRY}`],
    ],
    ['leaves a right mount', SCRATCH, MOUNTED, []],
    [
      'keeps the other switches in a remount',
      { ...SCRATCH, opts: 'ro' },
      MOUNTED,
      ['$ mount -o nosuid,ro,remount -t tmpfs -- tmpfs /a', ...EDIT],
    ],
  ]));

describe('unmounted', () =>
  testPlans(unmounted, [
    ['unmounts and unlists', { name: '/a', persist: true }, MOUNTED, ['$ umount -- /a', '/etc/fstab: ']],
  ]));

describe('fstab_present', () =>
  testPlans(fstab_present, [
    [
      'a disk that moves keeps its one entry',
      entry('/dev/sdb1', '/b', 'ext4'),
      listed('/dev/sdb1 /a ext4'),
      EDIT,
      CHANGE,
    ],
    ['so does one that is named by its id', entry('UUID=12', '/b', 'xfs'), listed('UUID=12 /a xfs'), EDIT, CHANGE],
    ['a share may be mounted twice', entry('//nas/pub', '/b', 'cifs'), listed('//nas/pub /a cifs'), EDIT, NEW],
    ['so may what has no device', entry('nodev', '/b', 'hugetlbfs'), listed('nodev /a hugetlbfs'), EDIT, NEW],
    ['a slash at the end makes no other mount point', entry('tmpfs', '/a/', 'tmpfs'), listed('tmpfs /a tmpfs'), []],
    ['nor does a blank that is given escaped', entry('tmpfs', '/a\\040b', 'tmpfs'), listed('tmpfs /a\\040b tmpfs'), []],
    [
      'swap areas share their mount point',
      entry('/swapfile', 'none', 'swap'),
      listed('/dev/sdb2 none swap'),
      EDIT,
      NEW,
    ],
  ]));

describe('fstab_absent', () =>
  testPlans(fstab_absent, [
    ['takes a mount point that ends in a slash', { name: 'tmpfs', fs_file: '/a/' }, MOUNTED, ['/etc/fstab: ']],
  ]));
