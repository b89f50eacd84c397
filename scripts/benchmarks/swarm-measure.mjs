// scripts/swarm --measure: one master on SQLite beside the targets of docs/sizing.md.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../free-ports.mjs';
import { grainsOf, MINE_NAME, pillarOf } from './swarm-data.mjs';
import * as proc from './swarm-master.mjs';
import { loadMembers, ROOT, startSwarm } from './swarm-start.mjs';

const { cpuSeconds, peakMib, residentMib, secondsSince, until } = proc;
const HIGHSTATE_MINIONS = 5000;
const SPARE_DESCRIPTORS = 1000;
const HEARTBEAT_SECONDS = 15;
const JOBS_AT_ONCE = 20;
const MINE_READERS = 40;

/** Each with a like one, which asks the same path for something else. The last two take every minion's own value. */
const TARGETS = [
  ['grain', 'roles:db', 'roles:cache'],
  ['pillar', 'role:db', 'role:cache'],
  [
    'compound',
    'G@os:Rocky and I@node:site:site2 and not swarm1*',
    'G@os:Rocky and I@node:site:site1*1 and not swarm2*',
  ],
  ['grain_pcre', 'fqdn:swarm1.7\\.', 'fqdn:swarm2.8\\.'],
  ['ipcidr', '10.0.1.0/24', '10.0.2.0/24'],
];

let areTargetsMet = true;

function show(name, value, unit, most) {
  const verdict = most === undefined ? '' : `${value <= most ? 'meets' : 'MISSES'} ${most}`;
  areTargetsMet &&= most === undefined || value <= most;
  console.log(`  ${name.padEnd(76)}${value.toFixed(value < 100 ? 1 : 0).padStart(7)} ${unit.padEnd(6)}${verdict}`);
}

async function msOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Pings one minion again and again while the work lasts, and shows the slowest answer. */
async function whilePinging({ client }, what, work) {
  let [slowestMs, isDone] = [0, false];
  const working = work().finally(() => {
    isDone = true;
  });
  working.catch(() => {});
  const ping = async () => assert.deepEqual(await client.cmd('probe', 'test.ping'), { probe: true });
  for (; !isDone; await sleep(200)) slowestMs = Math.max(slowestMs, await msOf(ping));
  await working;
  show(`The slowest ping of one minion during ${what}`, slowestMs, 'ms', 500);
}

/** The probe lives in this process, where the swarm's own work does not hold it up. */
async function startWithProbe(scratch, name, cleanUps, port) {
  const start = performance.now();
  const master = proc.startMaster(scratch, name, port);
  cleanUps.push(master.kill);
  await until('the master answers', () => master.client.runner('manage.masters'), 50);
  show('The master answers after', secondsSince(start), 's');
  void loadMembers(scratch).simulate('probe', 0, [{ host: '127.0.0.1', port }]);
  await until('the probe is up', async () => (await master.client.runner('manage.up', 'probe', 'glob', 0)).length, 100);
  return master;
}

async function signIn(master, { minions, areFresh }, scratch, cleanUps) {
  const [start, before] = [performance.now(), cpuSeconds(master.pid)];
  const swarm = startSwarm({ minions, areFresh, prefix: 'swarm', master: '127.0.0.1', port: master.port }, scratch);
  cleanUps.push(swarm.stop);
  await whilePinging(master, 'the sign-ins', () => proc.untilUp(master, minions));
  show(`${minions} minions have signed in after`, secondsSince(start), 's');
  show(
    `CPU for each, ${areFresh ? 'with a new key and its pillar' : 'as after a restart of the master'}`,
    (1000 * (cpuSeconds(master.pid) - before)) / minions,
    'ms',
  );
  return swarm;
}

/** Gives the command's peak memory. */
async function runCommand(master, name, ...args) {
  const command = [join(ROOT, 'dist/bin', name), '-c', master.folder, ...args];
  const child = spawn(process.execPath, command, { stdio: ['ignore', 'ignore', 'inherit'] });
  let mib = 0;
  const watching = setInterval(() => {
    mib = Math.max(mib, peakMib(child.pid));
  }, 50);
  const [status] = await once(child, 'exit');
  clearInterval(watching);
  assert.equal(status, 0, `${name} ${args.join(' ')} failed`);
  return mib;
}

function storeMib({ folder }) {
  const files = readdirSync(folder, { recursive: true }).filter((path) => /store\.db(-wal)?$/.test(path));
  assert(files.length > 0, 'the store was not found');
  return proc.sum(files.map((path) => statSync(join(folder, path)).size)) / 2 ** 20;
}

async function measureTargets(master, scratch) {
  const { loadMasterConfig, MasterSocket } = loadMembers(scratch);
  const socket = new MasterSocket(loadMasterConfig({ configDir: master.folder }).settings.sock_dir);
  const mineGet = (target, type) => master.client.runner('mine.get', target, MINE_NAME, type);
  for (const [targetType, target, like] of TARGETS) {
    const preview = (asked) => msOf(() => socket.ask('match', { target: asked, targetType }));
    console.log(`  ${target}`);
    show('  the first time, with nothing indexed', await preview(target), 'ms');
    show('  again', await preview(target), 'ms', 50);
    show('  another value at the same path', await preview(like), 'ms', 50);
    show('  mine.get by it, with reading its answer', await msOf(() => mineGet(target, targetType)), 'ms');
    show('  mine.get again', await msOf(() => mineGet(target, targetType)), 'ms', 50);
  }
  const [before, query] = [cpuSeconds(master.pid), { target: 'os:Debian', type: 'grain', names: [MINE_NAME] }];
  const readers = { minions: MINE_READERS, prefix: 'swarm', port: master.port, query };
  assert.equal((await startSwarm(readers, scratch).ended)[0], 0);
  show(
    `CPU for ${MINE_READERS} minions' mine.get at once, of a third of the fleet`,
    cpuSeconds(master.pid) - before,
    's',
  );
}

async function measureFleet({ minions, connected: wanted }, scratch, cleanUps) {
  const descriptors = Number(execFileSync('sh', ['-c', 'ulimit -Hn']));
  const connected = Number(wanted ?? Math.min(minions, descriptors - SPARE_DESCRIPTORS));
  const reckoned = connected < minions ? `, extrapolated to ${minions}` : '';
  console.log(`${minions} accepted minions with stored data, of which ${connected} connect`);
  const port = await freePorts();
  const configDir = proc.configureMaster(scratch, 'fleet', port);
  assert.equal((await startSwarm({ minions, prefix: 'swarm', processes: 1, configDir }, scratch).ended)[0], 0);
  const master = await startWithProbe(scratch, 'fleet', cleanUps, port);
  const { client, pid } = master;
  const ownMib = () => residentMib(pid) - proc.sum(proc.childrenOf(pid).map(residentMib));
  const aloneMib = ownMib();
  show('Its memory before they connect', aloneMib, 'MiB');
  const swarm = await signIn(master, { minions: connected, areFresh: false }, scratch, cleanUps);
  const mibAConnection = (ownMib() - aloneMib) / connected;
  assert.deepEqual(await client.runner('pillar.show_pillar', 'swarm1'), pillarOf(grainsOf('swarm1', 1)));

  await whilePinging(master, 'these targets', () => measureTargets(master, scratch));
  let before = cpuSeconds(pid);
  await whilePinging(master, 'a ping of all', async () => {
    const list = Array.from({ length: connected }, (_, index) => `swarm${index + 1}`);
    const answers = await client.cmd(list, 'test.ping', [], { targetType: 'list', timeoutSeconds: 120 });
    assert.equal(Object.values(answers).filter((pong) => pong === true).length, connected, 'a ping lost answers');
  });
  show(`The master's CPU for a ping of all${reckoned}`, ((cpuSeconds(pid) - before) * minions) / connected, 's', 10);

  await sleep(5000);
  before = cpuSeconds(pid);
  await sleep(HEARTBEAT_SECONDS * 1000);
  const idleShare = (cpuSeconds(pid) - before) / HEARTBEAT_SECONDS;
  show(`Of one core while idle${reckoned}`, (100 * idleShare * minions) / connected, '%');
  const idleMib = residentMib(pid);
  if (reckoned) show(`Memory while idle, with render workers and ${connected} connected`, idleMib, 'MiB');
  // All its growth during the sign-ins is put down to the connections, which errs on the high side.
  show(`Memory while idle${reckoned}`, idleMib + mibAConnection * (minions - connected), 'MiB', 1536);
  await Promise.all([master.kill('SIGTERM'), swarm.stop()]);
}

async function measureSmallJobs({ client, pid }, jobs) {
  const mibAfter = async (count) => {
    let left = count;
    const runSome = async () => {
      while (left-- > 0) await client.cmd('swarm1', 'test.ping');
    };
    await Promise.all(Array.from({ length: JOBS_AT_ONCE }, runSome));
    return residentMib(pid);
  };
  const [early, late] = [await mibAfter(jobs / 4), await mibAfter((3 * jobs) / 4)];
  show(`Growth of the master over the last three quarters of ${jobs} small jobs`, late - early, 'MiB', 20);
}

async function measureJobs(options, scratch, cleanUps) {
  const minions = Math.min(options.minions, HIGHSTATE_MINIONS);
  console.log(`A new master with ${minions} minions`);
  const port = await freePorts();
  const master = await startWithProbe(scratch, 'jobs', cleanUps, port);
  const swarm = await signIn(master, { minions, areFresh: true }, scratch, cleanUps);
  const [start, cpuBefore, storeBefore] = [performance.now(), cpuSeconds(master.pid), storeMib(master)];
  await whilePinging(master, 'the highstate', async () => {
    show('A highstate: the peak of salt', await runCommand(master, 'salt', 'swarm*', 'state.apply'), 'MiB', 600);
    show('Its time', secondsSince(start), 's');
    show("The master's CPU for each minion", (1000 * (cpuSeconds(master.pid) - cpuBefore)) / minions, 'ms');
  });
  show('The store has grown by', storeMib(master) - storeBefore, 'MiB', 50);
  const search = new Map(Object.entries({ search_function: 'state.apply', __kwarg__: true }));
  const [jid] = Object.keys(await master.client.runner('jobs.list_jobs', search));
  await whilePinging(master, 'jobs.lookup_jid', async () => {
    show(
      'jobs.lookup_jid: the peak of salt-run',
      await runCommand(master, 'salt-run', 'jobs.lookup_jid', jid),
      'MiB',
      600,
    );
  });
  show('The peak of the master', peakMib(master.pid), 'MiB', 600);
  if (options.jobs > 0) await whilePinging(master, 'them', () => measureSmallJobs(master, Number(options.jobs)));
  await Promise.all([master.kill('SIGTERM'), swarm.stop()]);

  const fullMib = storeMib(master);
  const forgetful = proc.startMaster(scratch, 'jobs', port, { keep_jobs_seconds: 1 });
  cleanUps.push(forgetful.kill);
  for (let waited = 0; waited < 20 && storeMib(master) > storeBefore; waited++) await sleep(1000);
  show('The store with these jobs', fullMib, 'MiB');
  show('Once they have expired', storeMib(master), 'MiB', Math.ceil(storeBefore));
  await forgetful.kill();
}

/** Whether the targets are met. */
export async function measure(options, scratch, cleanUps) {
  const asked = { ...options, minions: Number(options.minions) };
  if (options.only !== 'jobs') await measureFleet(asked, scratch, cleanUps);
  if (options.only !== 'fleet') await measureJobs(asked, scratch, cleanUps);
  return areTargetsMet;
}
