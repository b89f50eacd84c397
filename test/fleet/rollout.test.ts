import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { command, eventually, scratchFleet } from '../support/fleet.ts';

/** Each minion logs its start, waits for its gate unless all are open, logs its end, and fails if it is marked to. */
const STEP = `step:
  cmd.run:
    - name: |
        echo start {{ grains.id }} >>ROOT/log
        until [ -e ROOT/open ] || [ -e ROOT/open-{{ grains.id }} ]; do [ -d ROOT ] || exit; sleep 0.05; done
        echo end {{ grains.id }} >>ROOT/log
        [ ! -e ROOT/fail-{{ grains.id }} ] || { echo 'disk full on {{ grains.id }}' >&2; exit 1; }
`;

async function fleetOf(minions, files = {}, master = {}) {
  const fleet = await scratchFleet({ minions, master, files: { 'salt/step.sls': STEP, ...files } });
  const started = () =>
    fleet
      .lines('log')
      .filter((line) => line.startsWith('start'))
      .map((line) => line.slice(6));
  return {
    ...fleet,
    started,
    untilStarted: (count) => eventually(() => started().length >= count, `${count} starts`),
    open: (...ids) => fleet.write(Object.fromEntries(ids.map((id) => [`open-${id}`, '']))),
    roll: (...flags) => fleet.submit(...flags, '*', 'state.apply', 'step'),
    status: (jid) => fleet.runner('batch.status', jid),
    untilOver: (jid) => fleet.untilStatus(jid, ({ status }) => status === 'complete' || status === 'halted'),
  };
}

describe('options', () => {
  test('growing sizes finish each step before the next, and the last slides', async () => {
    const fleet = await fleetOf(['a', 'b', 'c', 'd', 'e']);
    const jid = await fleet.roll('-b', '1,40%,1');
    await fleet.untilStarted(1);
    expect((await fleet.status(jid)).minions).toEqual({ running: ['a'], waiting: ['b', 'c', 'd', 'e'] });
    fleet.open('a', 'b');
    const midway = await fleet.untilStatus(jid, ({ minions }) => minions.succeeded?.length === 2);
    expect(midway.minions).toEqual({ succeeded: ['a', 'b'], running: ['c'], waiting: ['d', 'e'] });
    fleet.write({ open: '' });
    expect((await fleet.untilOver(jid)).minions.succeeded).toHaveLength(5);
  });

  test('--max-failures halts past its budget, the summary groups failures, and batch.retry runs only what is left', async () => {
    const fleet = await fleetOf(['a', 'b', 'c', 'd'], { open: '', 'fail-b': '', 'fail-c': '' });
    const { status, stderr } = await fleet.salt(
      '-b',
      '1',
      '--max-failures',
      '25%',
      '--progress',
      '*',
      'state.apply',
      'step',
    );
    expect([status, fleet.started()]).toEqual([2, ['a', 'b', 'c']]);
    expect(stderr).toContain('  b, c\n    cmd.run step: disk full on <id>\n');
    expect(stderr).toContain('Halted, as 2 failed, and at most 1 may. Skipped: d');

    await fleet.salt('a', 'cmd.run', `rm ${fleet.root}/fail-* ${fleet.root}/log`);
    const { jid } = await fleet.runner('batch.retry', /batch\.retry (\d+)/.exec(stderr)[1]);
    expect((await fleet.run('salt-run', 'batch.watch', jid)).status).toBe(0);
    expect(fleet.started()).toEqual(['b', 'c', 'd']);
  });

  test('a silent minion counts as failed and keeps its slot, and its return is stored when it is back', async () => {
    const fleet = await fleetOf(['a', 'b'], {}, { gather_job_timeout: 0.5 });
    const salt = fleet.start('salt', '-b', '1', '--show-jid', '*', 'state.apply', 'step');
    await fleet.untilStarted(1);
    await fleet.daemons.a.stop();
    const { status, stdout, stderr } = await salt.ended;
    expect([status, fleet.started()]).toEqual([1, ['a']]);
    expect(stdout).toContain('Minion did not return. [No response]');
    expect(stderr).toMatch(/Halted, as no slot is left.*Skipped: b/);

    fleet.open('a');
    fleet.startMinion('a');
    const [jid] = /\d{20}/.exec(stdout);
    expect((await fleet.untilStatus(jid, ({ minions }) => minions.succeeded)).minions).toEqual({
      succeeded: ['a'],
      skipped: ['b'],
    });
  });

  test("an operator can release a silent minion's slot", async () => {
    const fleet = await fleetOf(['a', 'b', 'c'], {}, { gather_job_timeout: 0.5 });
    const jid = await fleet.roll('-b', '2');
    await fleet.untilStarted(2);
    await fleet.daemons.a.stop();
    expect((await fleet.untilStatus(jid, ({ minions }) => minions.silent)).minions.waiting).toEqual(['c']);
    expect((await fleet.runner('batch.release', jid, 'a')).minions).toEqual({ silent: ['a'], running: ['b', 'c'] });
  });

  test('--health-check holds the slot until the minion is healthy, and --soak until it has stayed so', async () => {
    const fleet = await fleetOf(['a', 'b'], {
      open: '',
      check: '#!/bin/sh\necho >>ROOT/checks; test -e ROOT/healthy && echo >>ROOT/passes\n',
    });
    chmodSync(join(fleet.root, 'check'), 0o755);
    const jid = await fleet.roll('-b', '1', '--health-check', `cmd.run '${fleet.root}/check now'`, '--soak', '0.5');
    await eventually(() => fleet.read('checks').length >= 2);
    expect((await fleet.status(jid)).minions).toEqual({ checking: ['a'], waiting: ['b'] });
    fleet.write({ healthy: '' });
    expect((await fleet.untilOver(jid)).minions).toEqual({ succeeded: ['a', 'b'] });
    expect(fleet.read('passes').length).toBeGreaterThanOrEqual(4);
    expect(Object.keys(await fleet.runner('jobs.list_jobs'))).toEqual([jid]);
  });

  test('a minion that is not healthy by --health-timeout fails, and keeps its slot', async () => {
    const fleet = await fleetOf(['a', 'b'], { open: '' });
    const { status, stderr } = await fleet.salt(
      '-b',
      '1',
      '--health-check',
      'test.false',
      '--health-timeout',
      '1',
      '*',
      'state.apply',
      'step',
    );
    expect([status, fleet.started()]).toEqual([1, ['a']]);
    expect(stderr).toMatch(/Did not pass the health check: a \(False\)\nHalted, as no slot is left/);
  });

  test('--batch-per keeps to its count in each rack', async () => {
    const racks = { 'a/grains': 'rack: 1', 'b/grains': 'rack: 1', 'c/grains': 'rack: 2', 'd/grains': 'rack: 2' };
    const fleet = await fleetOf(['a', 'b', 'c', 'd'], racks);
    const jid = await fleet.roll('-b', '3', '--batch-per', 'rack=1');
    expect((await fleet.status(jid)).minions).toEqual({ running: ['a', 'c'], waiting: ['b', 'd'] });
    fleet.open('c');
    const later = await fleet.untilStatus(jid, ({ minions }) => minions.succeeded);
    expect(later.minions).toEqual({ running: ['a', 'd'], waiting: ['b'], succeeded: ['c'] });
  });

  test('--confirm shows the changes by the minions that share them, and runs only on a yes', async () => {
    const sls = 'conf:\n  file.managed:\n    - name: ROOT/{{ grains.id }}/conf\n    - contents: new\n';
    const fleet = await fleetOf(['a1', 'a2', 'a3'], {
      'salt/conf.sls': sls,
      'a1/conf': 'old\n',
      'a2/conf': 'old\n',
      'a3/conf': 'new\n',
    });
    const answer = (input) =>
      command('salt', ['-c', fleet.masterDir, '--confirm', '-b', '1', '*', 'state.apply', 'conf'], { input }).ended;
    const declined = await answer('\n');
    expect(declined.stderr).toMatch(/^a1, a2:\n {4}file\.managed conf\n.*-old\n +\+new\n\na3:\n {4}no changes\n/s);
    expect([declined.status, declined.stdout, fleet.read('a1/conf')]).toEqual([1, '', 'old\n']);
    expect([(await answer('y\n')).status, fleet.read('a1/conf'), fleet.read('a2/conf')]).toEqual([0, 'new\n', 'new\n']);
  });

  test('--queue-offline keeps the job for a minion that is down, also through a restart of the master', async () => {
    const fleet = await fleetOf(['a', 'b'], { open: '' });
    await fleet.daemons.b.stop('SIGTERM');
    const expiring = await fleet.submit('--queue-offline', '0.2s', 'b', 'test.ping');
    expect((await fleet.untilOver(expiring)).minions).toEqual({ not_connected: ['b'] });
    const jid = await fleet.roll('--queue-offline', '1h');
    await fleet.untilStatus(jid, ({ minions }) => minions.succeeded);
    await fleet.daemons.master.stop();
    await fleet.startMaster();
    fleet.startMinion('b');
    expect((await fleet.untilOver(jid)).minions).toEqual({ succeeded: ['a', 'b'] });
    expect(fleet.started()).toEqual(['a', 'b']);
  });
});

describe('steering', () => {
  test('pause, resume and stop, with the events of a batch', async () => {
    const fleet = await fleetOf(['a', 'b', 'c']);
    const events = fleet.start('salt-run', 'state.event', 'salt/batch/*');
    await eventually(() => fleet.runner('event.send', 'salt/batch/ready').then(() => events.seen.stdout));
    const jid = await fleet.roll('-b', '1');
    expect(await fleet.runner('batch.list_active')).toMatchObject({ [jid]: { total: 3, status: 'running' } });
    await fleet.untilStarted(1);
    await fleet.runner('batch.pause', jid);
    fleet.open('a');
    const paused = await fleet.untilStatus(jid, ({ minions }) => minions.succeeded);
    expect(paused).toMatchObject({ status: 'paused', minions: { waiting: ['b', 'c'] } });
    expect((await fleet.runner('batch.resume', jid)).minions.running).toEqual(['b']);
    await fleet.untilStarted(2);
    expect((await fleet.runner('batch.stop', jid)).status).toBe('stopping');
    fleet.open('b');
    expect(await fleet.untilOver(jid)).toMatchObject({
      status: 'halted',
      minions: { succeeded: ['a', 'b'], skipped: ['c'] },
    });
    expect(await fleet.runner('batch.list_active')).toEqual({});
    await eventually(() => events.seen.stdout.includes('/done'));
    const stages = [...events.seen.stdout.matchAll(new RegExp(`^salt/batch/${jid}/(\\w+)`, 'gm'))].map(
      ([, stage]) => stage,
    );
    expect(stages).toEqual(['new', 'start', 'progress', 'progress', 'halted', 'done']);
  });

  test('a pause holds back a minion that has not claimed its job', async () => {
    const fleet = await fleetOf(['a'], { open: '' });
    fleet.daemons.a.child.kill('SIGSTOP');
    const jid = await fleet.roll('-b', '1', '-t', '60');
    await fleet.runner('batch.pause', jid);
    fleet.daemons.a.child.kill('SIGCONT');
    await fleet.salt('a', 'state.single', 'test.nop', 'x', 'queue=True');
    expect([(await fleet.status(jid)).minions, fleet.started()]).toEqual([{ waiting: ['a'] }, []]);
    await fleet.runner('batch.resume', jid);
    expect((await fleet.untilOver(jid)).minions).toEqual({ succeeded: ['a'] });
  });

  test('of two retries at once only one starts, with the budget of the first job', async () => {
    const fleet = await fleetOf(['a', 'b', 'c'], { 'open-a': '', 'open-b': '', 'fail-b': '', 'fail-a': '' });
    const jid = await fleet.roll('-b', '1', '--max-failures', '34%');
    await fleet.untilOver(jid);
    rmSync(join(fleet.root, 'fail-a'));
    const tries = await Promise.all([1, 2].map(() => fleet.run('salt-run', '--out=json', 'batch.retry', jid)));
    const [started, refused] = tries.sort((left, right) => left.status - right.status);
    expect([started.status, refused.stderr]).toEqual([0, expect.stringMatching(/retried/)]);
    fleet.write({ 'fail-c': '', open: '' });
    await fleet.untilOver(JSON.parse(started.stdout).jid);
    const again = await fleet.runner('batch.retry', jid);
    expect((await fleet.untilOver(again.jid)).minions).toEqual({ failed: ['b', 'c'] });
  });

  test('Ctrl-C detaches and says how to watch, and the rollout goes on', async () => {
    const fleet = await fleetOf(['a', 'b']);
    const salt = fleet.start('salt', '-b', '1', '*', 'state.apply', 'step');
    await fleet.untilStarted(1);
    await salt.stop('SIGINT');
    const { status, stderr } = await salt.ended;
    expect(status).toBe(130);
    fleet.write({ open: '' });
    const watched = await fleet.run('salt-run', 'batch.watch', /batch\.watch (\d+)/.exec(stderr)[1]);
    expect([watched.status, watched.stdout.match(/^Summary for \w/gm)]).toEqual([
      0,
      ['Summary for a', 'Summary for b'],
    ]);
  });
});

describe('delivery', () => {
  test('a rollout and the command that watches it outlast a killed master', async () => {
    const fleet = await fleetOf(['a', 'b', 'c']);
    const salt = fleet.start('salt', '-b', '1', '--static', '--out=json', '*', 'state.apply', 'step');
    fleet.open('a');
    await fleet.untilStarted(2);
    await fleet.daemons.master.stop();
    fleet.write({ open: '' });
    await eventually(() => fleet.read('log').includes('end b'));
    await fleet.startMaster();
    const { status, stdout } = await salt.ended;
    expect([status, Object.keys(JSON.parse(stdout))]).toEqual([0, ['a', 'b', 'c']]);
    expect(fleet.lines('log')).toEqual(['start a', 'end a', 'start b', 'end b', 'start c', 'end c']);
  });

  test('a job outlives its daemon, and one that died with it is interrupted and not run again', async () => {
    const fleet = await fleetOf(['a', 'b']);
    const jid = await fleet.roll();
    await fleet.untilStarted(2);
    const { b: job } = await fleet.ask('b', 'saltutil.find_job', jid);
    await Promise.all([fleet.daemons.a.stop(), fleet.daemons.b.stop()]);
    process.kill(job.pid, 'SIGKILL');
    for (const id of ['a', 'b']) fleet.startMinion(id);
    await fleet.untilStatus(jid, ({ minions }) => minions.interrupted);
    fleet.write({ open: '' });
    expect((await fleet.untilOver(jid)).minions).toEqual({ succeeded: ['a'], interrupted: ['b'] });
    expect(fleet.lines('log').sort()).toEqual(['end a', 'start a', 'start b']);
  });

  test('a frozen minion does not begin a job that was written off', async () => {
    const fleet = await fleetOf(['a'], { open: '' }, { gather_job_timeout: 0.2 });
    fleet.daemons.a.child.kill('SIGSTOP');
    expect((await fleet.salt('-t', '0.2', 'a', 'state.apply', 'step')).status).toBe(1);
    fleet.daemons.a.child.kill('SIGCONT');
    await fleet.untilUp('a');
    expect((await fleet.salt('a', 'state.single', 'test.nop', 'x', 'queue=True')).status).toBe(0);
    expect(fleet.started()).toEqual([]);
  });

  test('a master that was frozen writes nobody off', async () => {
    const fleet = await fleetOf(['a', 'b'], { open: '' }, { gather_job_timeout: 1 });
    const { master, a, b } = fleet.daemons;
    for (const { child } of [a, b]) child.kill('SIGSTOP');
    const jid = await fleet.roll('-t', '1');
    master.child.kill('SIGSTOP');
    a.child.kill('SIGCONT');
    await b.stop();
    await sleep(3000);
    master.child.kill('SIGCONT');
    await sleep(2500);
    fleet.startMinion('b');
    expect((await fleet.untilOver(jid)).minions).toEqual({ succeeded: ['a', 'b'] });
  });

  test('a name in a list that no minion has fails the command, and a result past the limit says so', async () => {
    const fleet = await fleetOf(['a']);
    expect(await fleet.salt('-L', 'a,typo', '--out=txt', 'test.ping')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('typo: Minion did not'),
    });
    fleet.write({ large: 'x'.repeat(34_000_000) });
    const { a } = await fleet.ask('a', 'file.read', join(fleet.root, 'large'));
    expect(a.slice(0, 200)).toContain('the limit is 32 MiB');
  });

  test('old jobs are removed, and the store can be read while the master is down', async () => {
    const fleet = await fleetOf(['a'], {}, { keep_jobs_seconds: 0 });
    const jid = await fleet.submit('a', 'test.echo', 'kept');
    await fleet.untilOver(jid);
    await fleet.daemons.master.stop('SIGTERM');
    expect(await fleet.daemons.master.ended).toMatchObject({ status: 0 });
    expect([await fleet.runner('jobs.lookup_jid', jid), (await fleet.keys()).minions]).toEqual([{ a: 'kept' }, ['a']]);
    expect((await fleet.run('salt-run', 'manage.up')).stderr).toContain('Is salt-master running');
    fleet.write({ 'master/master.d/keep.conf': 'keep_jobs_seconds: 1' });
    await fleet.startMaster();
    await eventually(async () => Object.keys(await fleet.runner('jobs.list_jobs')).length === 0);
  });

  test('a minion restarts itself from a job, and that job returns', async () => {
    const fleet = await fleetOf(['a']);
    fleet.write({ 'a/minion.d/new.conf': 'added: later' });
    const { a } = await fleet.ask('a', 'minion.restart');
    try {
      expect(a.killed).toBe(fleet.daemons.a.child.pid);
      expect(await fleet.ask('a', 'config.get', 'added')).toEqual({ a: 'later' });
    } finally {
      process.kill(a.restart.pid);
    }
  });
});
