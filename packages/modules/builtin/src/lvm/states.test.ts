import { describe, expect, test } from 'vitest';
import { planOf, testPlans } from '../../../../../test/support/plans.ts';
import { states as blockdev } from '../blockdev/states.ts';
import { states } from './states.ts';

const report = (kind, fields, ...rows) => ({
  [`lvm ${kind}s --reportformat=json --units=b --nosuffix --options=${fields}`]: JSON.stringify({
    report: [{ [kind]: rows }],
  }),
});
const holding = (device, ...types) => ({
  [device]: '',
  [`dd if=${device} of=/dev/null bs=1M count=1`]: '',
  [`wipefs --no-act --parsable ${device}`]: types.map((type) => `0x438,,,${type}\n`).join(''),
});
const MIB = 1024 * 1024;
const volume = (data_stripes) => ({
  ...report('vg', 'vg_name', { vg_name: 'data' }),
  ...report('lv', 'vg_name,lv_name,lv_size,vg_extent_size,data_stripes', {
    ...{ vg_name: 'data', lv_name: 'www', lv_size: 16 * MIB, vg_extent_size: 4 * MIB, data_stripes },
  }),
});
const www = (more) => ({ name: 'www', vgname: 'data', ...more });
const SHRINK = { size: '8M', force: true };

describe('lv_present', () => {
  testPlans(states.lv_present, [
    ['allows for whole stripes', www({ size: '12M' }), volume(2), []],
    [
      'grows',
      www({ size: '1GB', resizefs: true }),
      volume(1),
      ['$ lvm lvresize -qq --resizefs --size=1G /dev/data/www'],
    ],
    [
      'grows only onto its devices',
      www({ size: '1G', pv: '/dev/sdb' }),
      volume(1),
      ['$ lvm lvresize -qq --size=1G /dev/data/www /dev/sdb'],
    ],
    ['does not shrink unasked', www({ size: 8 }), volume(1), [], { fails: true }],
    [
      'shrinks one that is blank',
      www(SHRINK),
      { ...volume(1), ...holding('/dev/data/www') },
      ['$ lvm lvresize --yes --force --size=8M /dev/data/www'],
    ],
    ['leaves a share alone', www({ extents: '100%FREE' }), volume(1), []],
    [
      'makes a snapshot',
      www({ snapshot: 'copy', size: '1G' }),
      volume(1),
      ['$ lvm lvcreate -qq --name=copy --size=1G --snapshot data/www'],
    ],
    [
      'makes a thin volume',
      { name: 'thin', vgname: 'data/pool', thinvolume: true, size: '1T' },
      volume(1),
      ['$ lvm lvcreate -qq --thin --name=thin --virtualsize=1T data/pool'],
    ],
  ]);
  test('does not cut a file system off', () =>
    expect(
      planOf(states.lv_present, www(SHRINK), { ...volume(1), ...holding('/dev/data/www', 'xfs') }),
    ).rejects.toThrow('resizefs'));
});

test('a physical volume that a filter hides is not made again, even by force', () =>
  expect(
    planOf(
      states.pv_present,
      { name: '/dev/sdb', force: true },
      { ...report('pv', 'pv_name,vg_name'), ...holding('/dev/sdb', 'LVM2_member') },
    ),
  ).rejects.toThrow('filters'));

describe('blockdev.formatted', () => {
  const disk = (...types) => ({ ...holding('/dev/sdb', ...types), 'mkfs.ext4 installed': '' });
  const name = '/dev/sdb';
  testPlans(blockdev.formatted, [
    ['formats a blank device', { name, inode_size: 256 }, disk(), ['$ mkfs.ext4 -I 256 /dev/sdb']],
    ['spares partitions', { name }, disk('gpt', 'PMBR'), [], { fails: true }],
    ['does not guess, even by force', { name, force: true }, disk('ext4', 'linux_raid_member'), [], { fails: true }],
  ]);
  test('a device that cannot be read is not blank', () =>
    expect(
      planOf(
        blockdev.formatted,
        { name },
        { ...disk(), 'dd if=/dev/sdb of=/dev/null bs=1M count=1': { status: 1, stderr: 'Input/output error' } },
      ),
    ).rejects.toThrow('Input/output error'));
});

describe('blockdev.tuned', () =>
  testPlans(blockdev.tuned, [
    [
      'sets only what differs',
      { name: '/dev/sdb', 'read-ahead': 256, 'read-write': false },
      { '/dev/sdb': '', 'blockdev --getra --getro /dev/sdb': '256\n0\n' },
      ['$ blockdev --setro /dev/sdb'],
      { changes: [{ 'read-write': 'Changed from True to False' }] },
    ],
  ]));
