import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

const versions = (word) => ({
  'salt/top.sls': "base:\n  '*': [release]\n",
  'salt/file': word,
  'salt/release.sls': `ROOT/{{ grains.id }}/got:
  file.managed:
    - contents: ${word} {{ salt['cp.get_file_str']('salt://file') }} {{ pillar.sls }} {{ pillar.class }} {{ pillar.tree }}
test ! -e ROOT/fail-{{ grains.id }}: cmd.run
`,
  'pillar/top.sls': "base:\n  '*': [data]\n",
  'pillar/data.sls': `sls: ${word}`,
  'classes/classes/all.yml': `pillars: {class: ${word}}`,
  ...Object.fromEntries(
    ['a', 'b'].flatMap((id) => [
      [`classes/nodes/${id}.yml`, 'classes: [all]'],
      [`tree/hosts/${id}/tree`, word],
    ]),
  ),
});
const all = (word) => `${Array(5).fill(word).join(' ')}\n`;
const isOver = ({ status }) => status === 'complete' || status === 'halted';

test('a rollout keeps its states and pillar through edits, a restart and a retry', async () => {
  const fleet = await scratchFleet({ files: { ...versions('plum-jam'), 'fail-a': '' } });
  const sources = [
    { saltclass: [{ path: `${fleet.root}/classes` }] },
    { file_tree: { root_dir: `${fleet.root}/tree/` } },
  ];
  fleet.write({ 'master/master.d/pillar.conf': JSON.stringify({ ext_pillar: sources }) });
  const restart = () => fleet.daemons.master.stop().then(fleet.startMaster);
  await restart();
  for (const id of ['a', 'b']) fleet.startMinion(id);
  await fleet.untilUp('a', 'b');
  const snapshots = join(fleet.masterDir, 'var/lib/saltern/master/snapshots-1');
  await fleet.salt('-b', '1', '*', 'test.ping');
  expect(() => readdirSync(snapshots)).toThrow('ENOENT');

  const jid = await fleet.submit('-b', '1', '--failhard', '*', 'state.apply');
  expect((await fleet.untilStatus(jid, isOver)).minions).toEqual({ failed: ['a'], skipped: ['b'] });
  expect(spawnSync('grep', ['-r', 'plum-jam', snapshots]).status).toBe(1);
  fleet.write({ ...versions('unseen'), 'fail-b': '' });
  rmSync(join(fleet.root, 'fail-a'));
  await restart();
  await fleet.untilStatus((await fleet.runner('batch.retry', jid)).jid, isOver);
  expect([fleet.read('a/got'), fleet.read('b/got')]).toEqual([all('plum-jam'), all('plum-jam')]);

  const last = await fleet.runner('batch.retry', jid, 'latest_files=True');
  await fleet.untilStatus(last.jid, isOver);
  expect([last.minions, fleet.read('b/got')]).toEqual([['b'], all('unseen')]);
});

test('a rollout halts when a file that is too large for a copy changes, and old snapshots go', async () => {
  const sls = `ROOT/{{ grains.id }}/big:\n  file.managed:\n    - source: salt://big\n
if [ -e ROOT/edit ]; then printf x | dd of=ROOT/salt/big conv=notrunc; else touch ROOT/salt/big ROOT/edit; fi: cmd.run\n`;
  const files = { 'salt/big.sls': sls, 'salt/big': '', 'salt/unused.iso': '' };
  const fleet = await scratchFleet({ files, minions: ['a', 'b', 'c', 'd'], master: { keep_jobs_seconds: 1 } });
  truncateSync(join(fleet.root, 'salt/big'), 17 * 2 ** 20);
  truncateSync(join(fleet.root, 'salt/unused.iso'), 2 ** 40);
  const { stderr } = await fleet.salt('-b', '1', '*', 'state.apply', 'big');
  expect(stderr).toMatch(/Halted, as \S+\/big has changed, and was too large for a copy.*Skipped: d/);
  expect(['a', 'b', 'c'].map((id) => fleet.read(`${id}/big`).length)).toEqual([17 * 2 ** 20, 17 * 2 ** 20, 0]);
  await eventually(() => readdirSync(join(fleet.masterDir, 'var/lib/saltern/master/snapshots-1/files')).length === 0);
});
