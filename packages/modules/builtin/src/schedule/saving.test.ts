import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

async function minionWith(name, text) {
  const minion = await scratchMinion({ [`etc/minion.d/${name}`]: text });
  return { ...minion, saved: () => readFileSync(join(minion.root, 'etc/minion.d', name), 'utf8') };
}

test('a job is added and deleted, and the rest of the file stays as it is', async () => {
  const byHand = '# Ours\nschedule:\n    nightly: # why\n        function: "state.apply"\n        hours: 24\n';
  const { call, saved } = await minionWith('_schedule.conf', byHand);
  await call('schedule.add', 'beat', keywords({ function: 'test.ping', seconds: 5 }));
  expect(saved()).toContain(`${byHand}    beat:\n        enabled: true\n        function: test.ping\n`);
  await call('schedule.delete', 'beat');
  expect(saved()).toBe(byHand);
});

test('saved beacons keep the comments of their file', async () => {
  const byHand = 'beacons:\n  diskusage:\n    - /: 90% # the root\n';
  const { call, saved } = await minionWith('beacons.conf', byHand);
  await call('beacons.add', 'service', [{ services: { nginx: null } }]);
  await call('beacons.save');
  expect(saved()).toBe(`${byHand}  service:\n    - services:\n        nginx: null\n`);
});

test('the loss of comments is logged', async () => {
  const { call, saved, logged } = await minionWith('_schedule.conf', 'schedule:\n  a: &x {function: f} # c\n  b: *x\n');
  await call('schedule.delete', 'a');
  expect([saved(), logged]).toEqual(['schedule:\n  b:\n    function: f\n', [expect.stringContaining('comments')]]);
});
