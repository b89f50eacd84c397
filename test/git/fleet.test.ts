import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claim, puppet, scratchCluster } from '../cluster/scratch-cluster.ts';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { scratchRepository } from '../support/git.ts';
import { scratchPostgres } from '../support/postgres.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

/** A formula that waits at a gate, and then writes which version of its top file, state, template and pillar it saw. */
const formula = (version, out) => ({
  'top.sls': `base: {'*': [site.${version}]}`,
  'site/map.jinja': `{% set site = salt['pillar.get']('site', {'state': '${version}'}, merge=True) %}`,
  'site/files/report.j2': `{{ top }} {{ site.state }} ${version} {{ site.pillar }}`,
  [`site/${version}.sls`]: `{% from 'site/map.jinja' import site with context %}
gate:
  cmd.run:
    - name: touch ${out}/at-gate-{{ grains.id }}; until [ -e ${out}/open ]; do [ -d ${out} ] || exit; sleep 0.05; done
${out}/{{ grains.id }}:
  file.managed:
    - source: salt://site/files/report.j2
    - template: jinja
    - context: {top: ${version}, site: {{ site | json }}}
`,
});

const pillar = (version) => ({ 'top.sls': "base: {'*': [site]}", 'site.sls': `site: {pillar: ${version}}` });

function site() {
  const [out, states, pillars] = [scratchFolder(), scratchRepository(), scratchRepository()];
  const release = (version) => {
    states.push({ master: formula(version, out) });
    pillars.push({ master: pillar(version) });
  };
  release('v1');
  return {
    out,
    states,
    pillars,
    release,
    settings: {
      fileserver_backend: ['roots', 'gitfs'],
      gitfs_remotes: [{ [states.url]: [{ name: 'site' }] }],
      ext_pillar: [{ git: [`master ${pillars.url}`] }],
      gitfs_update_interval: 3600,
      git_pillar_update_interval: 3600,
    },
    untilAtGate: (id) => eventually(() => readdirSync(out).includes(`at-gate-${id}`), `${id} at the gate`),
    open: () => writeFiles(out, { open: '' }),
    seenBy: (...ids) => ids.map((id) => readFileSync(join(out, id), 'utf8').trim()),
  };
}

const isComplete = ({ status }) => status === 'complete';

test('a rollout keeps its commits through a forced push, a restart and a remote that is gone', async () => {
  const { states, pillars, release, settings, untilAtGate, open, seenBy } = site();
  const fleet = await scratchFleet({ master: settings, minions: ['a', 'b'] });
  const jid = await fleet.submit('-b', '1', '*', 'state.apply');
  await untilAtGate('a');
  release('v2');
  expect(await fleet.runner('fileserver.update', 'backend=git', 'remotes=site')).toBe(true);
  expect(await fleet.runner('git_pillar.update')).toEqual({ [`master ${pillars.url}`]: true });

  // Only a minion that is at work on the job is served its commits.
  const other = await sessionAs(fleet, 'other');
  expect((await other.request('list', { saltenv: 'base', jid })).files).toContain('site/v2.sls');

  await fleet.daemons.master.stop();
  for (const { folder } of [states, pillars]) rmSync(folder, { recursive: true });
  rmSync(join(fleet.masterDir, 'var/cache'), { recursive: true });
  await fleet.startMaster();
  open();
  await fleet.untilStatus(jid, isComplete);
  expect(seenBy('a', 'b')).toEqual(['v1 v1 v1 v1', 'v1 v1 v1 v1']);

  await fleet.salt('b', 'state.apply');
  expect(seenBy('b')).toEqual(['v2 v2 v2 v2']);
  expect(await fleet.run('salt-run', '--out=json', 'fileserver.update')).toMatchObject({
    status: 1,
    stdout: 'false\n',
  });
  await expect
    .poll(() => fleet.daemons.master.seen.stderr)
    .toMatch(/Cannot fetch file:.*Its last good tree stays in service/);
});

test('the master fetches at its interval, and its runners show each backend, also while it is stopped', async () => {
  const remote = scratchRepository({ master: { 'd/f': '' } });
  const master = { fileserver_backend: ['roots', 'git'], gitfs_remotes: [remote.url], gitfs_update_interval: 0.2 };
  const fleet = await scratchFleet({ master, files: { 'salt/own': '' } });
  remote.push({ dev: { g: '' } });
  await eventually(async () => (await fleet.runner('fileserver.envs')).includes('dev'));
  expect(await fleet.runner('fileserver.file_list')).toEqual(['d/f', 'own']);
  expect(await fleet.runner('fileserver.file_list', 'backend=-git')).toEqual(['own']);
  const session = await sessionAs(fleet, 'web');
  const find = async () => (await session.request('find', { saltenv: 'dev', path: 'g' })).facts?.size;
  const cache = join(fleet.masterDir, 'var/cache/salt/master/saltern-git');
  expect([await find(), readdirSync(cache).length]).toEqual([0, 1]);
  expect(await fleet.runner('fileserver.clear_cache', 'backend=roots')).toBe('No cache was cleared');
  expect(await fleet.runner('fileserver.clear_cache')).toEqual({ cleared: [expect.stringContaining('gitfs')] });
  expect([readdirSync(cache).length, await find()]).toEqual([0, 0]);
  await fleet.daemons.master.stop('SIGTERM');
  expect(await fleet.runner('fileserver.dir_list', 'base', 'gitfs')).toEqual(['d']);

  fleet.write({ 'master/master.d/git.conf': `gitfs_remotes: [{'${remote.url}': [{branch: dev}]}]` });
  expect(await fleet.run('salt-master')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("unknown option 'branch'"),
  });
});

test("a formula is applied through either master, and both serve a rollout's commits", {
  tags: 'postgres',
}, async () => {
  const { release, settings, untilAtGate, open, seenBy } = site();
  const { a, b, startMinion } = await scratchCluster(await scratchPostgres(), settings);
  startMinion('one', a);
  startMinion('two', b);
  await a.untilUp('one', 'two');

  // The second master misses the rollout's commits, and by the time it is back no branch leads to them.
  await b.daemons.master.stop('SIGTERM');
  release('v2');
  for (const runner of ['fileserver.update', 'git_pillar.update']) await a.runner(runner);
  const jid = await a.submit('-b', '1', '--queue-offline', '600', '*', 'state.apply');
  await untilAtGate('one');
  release('v3');
  await b.startMaster();
  await a.untilUp('one', 'two');
  open();
  expect((await b.untilStatus(jid, isComplete)).minions).toEqual({ succeeded: ['one', 'two'] });
  expect(seenBy('one', 'two')).toEqual(['v2 v2 v2 v2', 'v2 v2 v2 v2']);

  await b.salt('*', 'state.apply');
  expect(seenBy('one', 'two')).toEqual(['v3 v3 v3 v3', 'v3 v3 v3 v3']);

  release('v4');
  await b.runner('fileserver.update');
  await eventually(async () => (await a.runner('fileserver.file_list')).includes('site/v4.sls'));
});

test('a master that cannot fetch what another has found starts no state run with its older tree', {
  tags: 'postgres',
}, async () => {
  const remote = scratchRepository({ master: { f: 'old' } });
  const settings = { fileserver_backend: ['gitfs'], gitfs_remotes: [remote.url], gitfs_update_interval: 3600 };
  const { a, b } = await scratchCluster(await scratchPostgres(), settings);
  await puppet('web').join(b);
  remote.push({ master: { f: 'new' } });
  b.daemons.master.child.kill('SIGSTOP');
  await a.runner('fileserver.update');
  renameSync(remote.folder, `${remote.folder}.away`);
  b.daemons.master.child.kill('SIGCONT');
  await eventually(() => b.daemons.master.seen.stderr.includes('Cannot fetch'));
  const submit = (fun) => b.salt('--async', 'web', fun);
  const [refused, harmless] = [await submit('state.apply'), await submit('test.ping')];
  renameSync(`${remote.folder}.away`, remote.folder);
  expect([refused.stderr, harmless.status]).toEqual([expect.stringContaining('Another master has newer commits'), 0]);
  await b.runner('fileserver.update');
  expect((await submit('state.apply')).status).toBe(0);
});

test('the pointer to a file in Git LFS is not served as that file', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 12345\n`;
  const remote = scratchRepository({ master: { 'd/app.tar': pointer, 'd/init.sls': '' } });
  const fleet = await scratchFleet({ master: { fileserver_backend: ['gitfs'], gitfs_remotes: [remote.url] } });
  const session = await sessionAs(fleet, 'web');
  const { files, facts } = await session.request('list', { saltenv: 'base', folder: 'd' });
  expect([files, [...facts.keys()]]).toEqual([['d/app.tar', 'd/init.sls'], ['d/init.sls']]);
  await expect(session.request('find', { saltenv: 'base', path: 'd/app.tar' })).rejects.toThrow('kept in Git LFS');
});

test('a job that has begun gets its commits while PostgreSQL is away', { tags: 'postgres' }, async () => {
  const { release, settings } = site();
  const postgres = await scratchPostgres();
  const fleet = await scratchFleet({ master: { store: await postgres.newDatabase(), ...settings } });
  const web = puppet('web');
  const session = await web.join(fleet);
  const jid = await fleet.submit('-t', '120', 'web', 'state.apply');
  release('v2');
  for (const runner of ['fileserver.update', 'git_pillar.update']) await fleet.runner(runner);
  expect(await claim(session, jid)).toBe(true);
  await postgres.kill();
  expect((await session.request('list', { saltenv: 'base', jid })).files).toContain('site/v1.sls');
  const { pillar } = await session.request('pillar', { mode: 'refresh', jid });
  expect(pillar.get('site').get('pillar')).toBe('v1');
});
