import { expect, test } from 'vitest';
import { planOf, testPlans } from '../../../../../test/support/plans.ts';
import { states } from './index.ts';

const GET = 'zfs get -H -p -o property,value';
const MISSING = { status: 1, stderr: "cannot open 'tank/a': dataset does not exist" };
const VOLUME = { [`${GET} type,volsize tank/a`]: 'type\tvolume\nvolsize\t2147483648\n' };

testPlans(states.filesystem_present, [
  [
    'waits for an earlier state to install ZFS',
    { name: 'tank/a' },
    {},
    ['$ zfs create tank/a'],
    { unmet: "The program 'zfs' is not installed" },
  ],
  [
    'compares sizes, switches and limits as ZFS means them',
    { name: 'tank/a', properties: { recordsize: '8K', atime: false, quota: 'none', 'my:size': '1K' } },
    {
      [`${GET} type,recordsize,atime,quota,my:size tank/a`]:
        'type\tfilesystem\nrecordsize\t8192\natime\toff\nquota\t0\nmy:size\t1024\n',
    },
    ['$ zfs set my:size=1K tank/a'],
  ],
]);

testPlans(states.volume_present, [
  [
    'creates a sparse volume',
    { name: 'tank/a', volume_size: '1G', sparse: true, create_parent: true },
    { [`${GET} type,volsize tank/a`]: MISSING },
    ['$ zfs create -p -s -V 1G tank/a'],
  ],
  ['leaves a right one alone', { name: 'tank/a', volume_size: '2G' }, VOLUME, []],
  ['grows it', { name: 'tank/a', volume_size: '2.5G' }, VOLUME, ['$ zfs set volsize=2.5G tank/a']],
]);

testPlans(states.filesystem_absent, [
  ['spares a volume of that name', { name: 'tank/a' }, { [`${GET} type tank/a`]: 'type\tvolume\n' }, []],
]);

test('neither shrinks a volume nor destroys a range of snapshots', async () => {
  await expect(planOf(states.volume_present, { name: 'tank/a', volume_size: '1G' }, VOLUME)).rejects.toThrow(
    'lose data',
  );
  const smaller = { name: 'tank/a', volume_size: '2G', properties: { volsize: '1G' } };
  await expect(planOf(states.volume_present, smaller, VOLUME)).rejects.toThrow("give 'volume_size'");
  await expect(planOf(states.snapshot_absent, { name: 'tank/a@%' })).rejects.toThrow('no name of a snapshot');
});
