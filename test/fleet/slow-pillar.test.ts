import { isAlive, markOf } from '@saltern/disk';
import { toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

const pillarOf = async (fleet, id) =>
  toPlain((await (await sessionAs(fleet, id)).request('pillar', { mode: 'once' })).pillar);

test('more slow sources than can be set aside hold up no other pillar, and each still gets its answer', async () => {
  const files = {
    source: 'echo $1 >>ROOT/asked; case $1 in slow*) until [ -e ROOT/go ]; do sleep 0.3; done; esac; echo "id: $1"',
    'master/master.d/a.conf': 'ext_pillar: [{cmd_yaml: sh ROOT/source %s}]',
  };
  const fleet = await scratchFleet({ master: { worker_threads: 1 }, files });
  const slow = ['slow1', 'slow2', 'slow3', 'slow4'];
  const pillars = Promise.all(slow.map((id) => pillarOf(fleet, id)));
  await eventually(() => slow.every((id) => fleet.read('asked').includes(id)));
  expect(await pillarOf(fleet, 'web1')).toEqual({ id: 'web1' });
  fleet.write({ go: '' });
  expect(await pillars).toEqual(slow.map((id) => ({ id })));
});

test('a source that hangs fails its pillar at ext_pillar_timeout, and leaves no process', async () => {
  const files = {
    'salt/_pillar/inventory.js': `import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
export function compile({ id }) {
  if (id !== 'hung') return { id };
  writeFileSync('ROOT/pid', String(spawn('sleep', ['600']).pid));
  return new Promise(() => {});
}`,
  };
  const fleet = await scratchFleet({ master: { ext_pillar: [{ inventory: {} }], ext_pillar_timeout: 3 }, files });
  await fleet.runner('saltutil.sync_pillar');
  const pillar = pillarOf(fleet, 'hung');
  const sleeper = markOf(Number(await eventually(() => fleet.read('pid'))));
  expect(await pillar).toEqual({ _errors: [expect.stringMatching(/inventory: .* 3 seconds.*ext_pillar_timeout/)] });
  await eventually(() => !isAlive(sleeper));
  expect(await pillarOf(fleet, 'web1')).toEqual({ id: 'web1' });
});
