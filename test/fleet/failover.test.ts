import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, eventually, scratchFleet } from '../support/fleet.ts';

const GATED = `wait:
  cmd.run:
    - name: touch {{ opts.root_dir }}/begun; until [ -e {{ opts.root_dir }}/go ]; do sleep 0.05; done
{{ opts.root_dir }}/fetched:
  file.managed:
    - source: salt://whose
`;

/** Two masters with one key. Each has a store of its own, so their answers tell them apart. */
async function twoMasters() {
  const filesOf = (name) => ({ 'salt/gated.sls': GATED, 'salt/whose': name });
  const a = await scratchFleet({ files: filesOf('a') });
  const key = 'master/etc/salt/pki/master/saltern-master.key';
  const b = await scratchFleet({ files: filesOf('b') });
  await b.daemons.master.stop();
  cpSync(join(a.root, key), join(b.root, key));
  await b.startMaster();
  const names = [a, b].map(({ port }) => `127.0.0.1:${port}`);
  const settings = { master: names, master_type: 'failover', acceptance_wait_time: 600 };
  const untilOn = (index) => eventually(() => a.read('web1/var/run/salt/minion/master').trim() === names[index]);
  const whose = async () => JSON.parse((await a.call('web1', 'cp.get_file_str', 'salt://whose')).stdout).local;
  return { a, b, names, settings, untilOn, whose };
}

test('a state run, the outbox and the daemon go over when their master dies, and salt-call follows the daemon', async () => {
  const { a, b, names, settings, untilOn, whose } = await twoMasters();
  a.startMinion('web1', settings);
  await a.untilUp('web1');
  const jid = await a.submit('web1', 'state.apply', 'gated');
  await eventually(() => existsSync(join(a.root, 'web1/begun')));
  await a.daemons.master.stop();
  await b.untilUp('web1');
  a.write({ 'web1/go': '' });
  await eventually(() => a.read('web1/fetched') === 'b');
  await eventually(
    () => !existsSync(join(a.root, `web1/var/run/salt/minion/jobs/${jid}.job`)),
    'the return to be handed in',
  );

  const doctor = await command('saltern', ['doctor', '-c', join(a.root, 'web1')]).ended;
  expect(doctor.status).toBe(1);
  expect(doctor.stdout).toContain(`FAIL  sign-in  ${names[0]}: No master answers`);
  expect(doctor.stdout).toContain(`ok    sign-in  ${names[1]}: the master accepts this key`);
  expect(doctor.stdout).toContain(`, on ${names[1]}`);

  await a.startMaster();
  expect(await whose()).toBe('b');
  await b.daemons.master.stop();
  await untilOn(0);
  await a.daemons.master.stop();
  const { stderr } = await a.call('web1', 'test.ping');
  for (const name of names) expect(stderr).toContain(`No master answers at ${name}`);
});

test('a frozen master is left, is passed over by salt-call, and is gone back to with master_failback', async () => {
  const { a, b, settings, untilOn, whose } = await twoMasters();
  const quick = { master_alive_interval: 0.5, master_failback: true, master_failback_interval: 0.2 };
  a.startMinion('web1', { ...settings, ...quick });
  await a.untilUp('web1');
  a.daemons.master.child.kill('SIGSTOP');
  expect(await whose()).toBe('b');
  await b.untilUp('web1');
  a.daemons.master.child.kill('SIGCONT');
  await untilOn(0);
});
