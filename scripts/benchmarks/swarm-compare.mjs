// scripts/swarm --compare. One swarm serves both set-ups, as starting it takes longer than all else.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { askPostgres, startPostgres } from '../../test/support/postgres-server.mjs';
import { freePorts } from '../free-ports.mjs';
import { cpuSeconds, peakMib, secondsSince, startMaster, sum, until, untilUp } from './swarm-master.mjs';
import { startSwarm } from './swarm-start.mjs';

const PINGS = 4;
const MOST_CPU_RATIO = 2;
const MOST_TAKEOVER_SECONDS = 15;

const show = (name, value, unit) => console.log(`  ${name.padEnd(52)}${value.toFixed(unit === 'MiB' ? 0 : 2)} ${unit}`);

function connectionsTo(port) {
  const established = new RegExp(`^ *\\d+: \\w+:${port.toString(16).padStart(4, '0')} \\S+ 01 `, 'gim');
  return readFileSync('/proc/net/tcp', 'utf8').match(established)?.length ?? 0;
}

/** Gives the CPU seconds of one ping, of the masters and the database together. */
async function measure(masters, database, count) {
  const parts = [...masters, ...(database ? [{ name: 'PostgreSQL', pid: database.pid }] : [])];
  const used = () => parts.map(({ pid }) => cpuSeconds(pid));
  let start = performance.now();
  for (const master of masters) await untilUp(master, count);
  show('All signed in after', secondsSince(start), 's');
  show('CPU for each sign-in, with the render workers', (1000 * sum(used())) / count, 'ms');
  console.log(`  ${'Minions on each master'.padEnd(52)}${masters.map(({ port }) => connectionsTo(port)).join(', ')}`);
  await sleep(3000);

  const before = used();
  start = performance.now();
  for (let ping = 0; ping < PINGS; ping++) {
    const answers = await masters[ping % masters.length].client.cmd('*', 'test.ping', [], { timeoutSeconds: 60 });
    assert.equal(Object.values(answers).filter((pong) => pong === true).length, count, 'a ping lost answers');
  }
  const spent = used().map((seconds, index) => (seconds - before[index]) / PINGS);
  show(`A ping of all, with every answer (mean of ${PINGS})`, secondsSince(start) / PINGS, 's');
  for (const [index, { name }] of parts.entries()) show(`Its CPU in ${name}`, spent[index], 's');
  show('Its CPU for each minion', (1000 * sum(spent)) / count, 'ms');
  for (const { name, pid } of masters) show(`Peak memory of ${name}`, peakMib(pid), 'MiB');
  return sum(spent);
}

/** From the death of a rollout's master until a further return is stored, while that master's minions move over. */
async function takeoverSeconds([first], database, count) {
  const rollout = { batch: String(Math.ceil(count / 100)), batchWaitSeconds: 0.5 };
  const jid = await first.client.cmdAsync('*', 'test.ping', [], rollout);
  const counting = "select count(*)::int from targets where jid = $1 and condition = 'returned'";
  const returned = async () => (await askPostgres(database.url, counting, [jid]))[0].count;
  await until('the rollout is under way', returned, 100);
  const start = performance.now();
  await first.kill();
  await sleep(1000);
  const atDeath = await returned();
  await until('the rollout goes on', async () => (await returned()) > atDeath, 250);
  return secondsSince(start);
}

/** Whether the targets are met. */
export async function compare(options, scratch, cleanUps) {
  const count = Number(options.minions);
  const ports = [await freePorts(), await freePorts()];
  const database = await startPostgres({ durable: true });
  const single = startMaster(scratch, 'the master', ports[0]);
  cleanUps.push(database.remove, single.kill);
  const swarm = startSwarm({ ...options, master: ports.map((port) => `127.0.0.1:${port}`).join() }, scratch);
  cleanUps.push(swarm.stop);

  console.log(`${count} minions, one master on SQLite`);
  const alone = await measure([single], undefined, count);
  await single.kill();
  // It would tell the masters that they had a store.
  rmSync(join(scratch, single.name, 'etc/salt/pki/master/saltern-store.key'));

  console.log(`${count} minions, two masters on PostgreSQL`);
  const masters = ports.map((port, index) => {
    const name = `master ${index + 1}`;
    // The minions have pinned its key.
    mkdirSync(join(scratch, name));
    symlinkSync(join(scratch, single.name, 'etc'), join(scratch, name, 'etc'));
    return startMaster(scratch, name, port, { store: database.url });
  });
  cleanUps.push(...masters.map(({ kill }) => kill));
  const ratio = (await measure(masters, database, count)) / alone;
  show(`CPU beside one master on SQLite (at most ${MOST_CPU_RATIO})`, ratio, 'times');
  const takeover = await takeoverSeconds(masters, database, count);
  show(`A rollout goes on after its master's death (${MOST_TAKEOVER_SECONDS})`, takeover, 's');
  return ratio <= MOST_CPU_RATIO && takeover <= MOST_TAKEOVER_SECONDS;
}
