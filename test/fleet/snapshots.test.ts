import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { MasterSocket } from '@saltern/client';
import { toPlain } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import { claim, puppet } from '../cluster/scratch-cluster.ts';
import { gatewayFleet, StandIn } from '../gateway/stand-in.ts';
import { DIST, eventually, scratchFleet } from '../support/fleet.ts';

const versions = (word) => ({
  'salt/top.sls': `base: {'*': [${word}]}`,
  'salt/file': word,
  [`salt/${word}.sls`]: `ROOT/{{ grains.id }}/got:
  file.managed:
    - contents: ${word} {{ salt['cp.get_file_str']('salt://file') }} {{ pillar.sls }} {{ pillar.class }} {{ pillar.tree }}
test ! -e ROOT/fail-{{ grains.id }}: cmd.run
`,
  'pillar/top.sls': "base:\n  '*': [data]\n",
  'pillar/data.sls': "{% import_text 'ROOT/pillar/word' as word %}sls: {{ word }}",
  'pillar/word': word,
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
  await fleet.untilUp('a', 'b');
  const retried = await fleet.untilStatus((await fleet.runner('batch.retry', jid)).jid, isOver);
  expect(retried.minions).toEqual({ succeeded: ['a'], failed: ['b'] });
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

const wordInPillar = (word) => ({ 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': `word: ${word}` });

test('the run after --confirm has the states and pillar that were shown', async () => {
  const release = (word) => ({
    ...wordInPillar(word),
    'salt/s.sls': `ROOT/got:\n  file.managed:\n    - contents: ${word} {{ pillar.word }}\n`,
  });
  const fleet = await scratchFleet({ files: release('shown'), minions: ['a'] });
  const salt = spawn(process.execPath, [
    join(DIST, 'bin/salt'),
    '-c',
    fleet.masterDir,
    '--confirm',
    'a',
    'state.apply',
    's',
  ]);
  onTestFinished(() => void salt.kill());
  for await (const text of salt.stderr.iterator({ destroyOnReturn: false })) if (String(text).includes('[y/N]')) break;
  fleet.write(release('unseen'));
  salt.stdin.end('y\n');
  expect([(await once(salt, 'exit'))[0], fleet.read('got')]).toEqual([0, 'shown shown\n']);
});

test("a job's old pillar does not replace one that was refreshed since, and a caller cannot choose a snapshot", async () => {
  const fleet = await scratchFleet({ files: wordInPillar('old') });
  const session = await puppet('web').join(fleet);
  await session.request('grains', { grains: new Map(), recompile: true });
  const word = async (request) => (await session.request('pillar', request)).pillar.get('word');
  const jid = await fleet.submit('-t', '60', 'web', 'state.apply');
  expect(await claim(session, jid)).toBe(true);
  fleet.write(wordInPillar('new'));
  expect([await word({ mode: 'refresh' }), await word({ mode: 'refresh', jid })]).toEqual(['new', 'old']);
  expect(await word({ mode: 'kept' })).toBe('new');

  const snapshots = readdirSync(join(fleet.masterDir, 'var/lib/saltern/master/snapshots-1/manifests'));
  const calls = [{ fun: 'state.apply', args: [], kwargs: new Map() }];
  const chosen = { snapshot: { id: snapshots[0], takenMs: Date.now() }, revision: 'f'.repeat(64), retryOf: jid };
  const job = { target: 'web', targetType: 'glob', calls, compound: false, user: 'root', timeoutSeconds: 60 };
  const updates = new MasterSocket(join(fleet.masterDir, 'var/run/salt/master')).follow({ ...job, ...chosen });
  const { jid: second } = (await updates.next()).value;
  await updates.return();
  expect(await claim(session, second)).toBe(true);
  expect(await word({ mode: 'once', jid: second, snapshot: snapshots[0] })).toBe('new');
  expect((await fleet.run('salt-run', 'batch.retry', jid)).stderr).toContain(`Job ${jid} is still under way`);
});

test('a Salt minion is served the snapshot of the state run that it is at work on', async () => {
  const fleet = await gatewayFleet({ files: { ...wordInPillar('old'), 'salt/first': '' } });
  const minion = await new StandIn(fleet).start();
  const jid = await fleet.submit('-b', '1', 'web1', 'state.apply');
  await eventually(() => minion.jobs.length > 0);
  fleet.write({ ...wordInPillar('new'), 'salt/second': '' });
  const seen = async () => [await minion.ask('_file_list'), toPlain(await minion.ask('_pillar')).word];
  expect(await seen()).toEqual([['first'], 'old']);
  await minion.returns(jid, { return: {} });
  await fleet.untilStatus(jid, isOver);
  expect(await seen()).toEqual([['first', 'second'], 'new']);
});
