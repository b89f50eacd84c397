import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../support/scratch-minion.ts';
import { addLinks, MACHINE, pictureOf, randomSls } from './random-runs.ts';

const SALT_CALL = join(import.meta.dirname, '../../dist/bin/salt-call');
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 12) }, (_, seed) => seed);
const CONFIG =
  'id: minion1\nroot_dir: ROOT\nfile_client: local\nenable_fqdns_grains: false\nfile_roots: {base: [ROOT/salt]}\n';

function killed(root, calls, ...words) {
  const env = { ...process.env, KILL_AT: calls, NODE_OPTIONS: `--require ${join(import.meta.dirname, 'kill-at.cjs')}` };
  return spawnSync(SALT_CALL, ['-c', join(root, 'etc'), ...words], { env }).signal === 'SIGKILL';
}

test.each(SEEDS)('run %i and its undo are killed, and another undo leaves the machine as it was', async (seed) => {
  const minion = await scratchMinion({ ...MACHINE, 'etc/minion': CONFIG });
  const { root } = minion;
  const look = async () => [pictureOf(join(root, 'm')), await minion.call('grains.get', 'rack')];
  addLinks(root);
  minion.write({ 'salt/run.sls': randomSls(seed, root, 25) });
  const before = await look();

  expect(killed(root, 10 + ((seed * 7) % 45), 'state.apply', 'run')).toBe(true);
  killed(root, 4 + ((seed * 5) % 30), 'state.undo');
  const last = await minion.call('state.undo');
  const faults = Array.isArray(last) ? last : Object.values(last).filter(({ result }) => !result);
  expect(faults.filter((fault) => fault !== 'The journal has no run that is left to undo')).toEqual([]);
  expect(await look()).toEqual(before);
});
