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
import { outcome, Steps, show, showFailure } from './swarm-steps.mjs';

const { cpuSeconds, peakMib, residentMib, secondsSince, until } = proc;
const HIGHSTATE_MINIONS = 5000;
const SPARE_DESCRIPTORS = 1000;
/** V8 gives back what it no longer needs at most 100 seconds after its last collection. */
const IDLE_SECONDS = 120;
const JOBS_AT_ONCE = 20;
const MINE_READERS = 40;
/** No minion is to be written off because the swarm shares the master's cores. */
const TIMEOUT_SECONDS = 120;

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

/** The second needs a process, and so a claim and the word that it has started. */
const CALLS_OF_ALL = [
  ['a ping', 'test.ping', 10],
  ['a claimed job', 'service.status'],
];

/** Without the render workers, which come and go. */
const ownMib = ({ pid }) => residentMib(pid) - proc.sum(proc.childrenOf(pid).map(residentMib));

async function msOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A step during which one minion is pinged again and again. It shows the slowest answer, also if the step fails. */
async function whilePinging({ client, steps }, what, share, work) {
  let [slowestMs, sentAt, lost] = [0, undefined, 0];
  async function pingUntil(signal) {
    for (; !signal.aborted; await sleep(200)) {
      sentAt = performance.now();
      if ((await client.cmd('probe', 'test.ping').catch(() => ({}))).probe !== true) lost++;
      [slowestMs, sentAt] = [Math.max(slowestMs, performance.now() - sentAt), undefined];
    }
  }
  const hasWorked = await steps.take(what, share, (signal) => {
    void pingUntil(signal);
    return work(signal);
  });
  if (sentAt !== undefined) slowestMs = Math.max(slowestMs, performance.now() - sentAt);
  if (slowestMs > 0) show(`The slowest ping of one minion during ${what}`, slowestMs, 'ms', 500);
  if (lost > 0) showFailure('pings of one minion', `${lost} had no answer`);
  return hasWorked;
}

function startMaster({ scratch, steps }, name, port, more) {
  const master = proc.startMaster(scratch, name, port, more, () => steps.giveUp('the master has ended'));
  steps.atEnd(master.kill);
  return { ...master, scratch, steps };
}

function swarmOf({ scratch, steps }, options) {
  const swarm = startSwarm({ prefix: 'swarm', master: '127.0.0.1', ...options }, scratch);
  steps.atEnd(swarm.stop);
  return swarm;
}

/** Nothing if it does not start. The probe lives in this process, where the swarm's own work does not hold it up. */
async function startWithProbe(place, name, port) {
  const [start, master] = [performance.now(), startMaster(place, name, port)];
  const hasStarted = await place.steps.take("the master's start", 0.5, async (signal) => {
    await until('the master answers', () => master.client.runner('manage.masters'), 50, signal);
    show('The master answers after', secondsSince(start), 's');
    void loadMembers(place.scratch).simulate('probe', 0, [{ host: '127.0.0.1', port }]);
    await until('the probe is up', async () => (await proc.thoseUp(master, 'probe')).length, 100, signal);
  });
  return hasStarted ? master : undefined;
}

function signIn(master, { minions, areFresh }, share) {
  const [start, before] = [performance.now(), cpuSeconds(master.pid)];
  const { ended } = swarmOf(master, { minions, areFresh, port: master.port });
  return whilePinging(master, 'the sign-ins', share, async (signal) => {
    const crashed = ended.then(() => assert.fail('a process of the swarm has ended'));
    await Promise.race([proc.untilUp(master, minions, signal), crashed]);
    show(`${minions} minions have signed in after`, secondsSince(start), 's');
    const kind = areFresh ? 'with a new key and its pillar' : 'as after a restart of the master';
    show(`CPU for each, ${kind}`, (1000 * (cpuSeconds(master.pid) - before)) / minions, 'ms');
  });
}

/** A step that shows a command's peak memory, its time and the master's, as far as it has come. Whether it worked. */
async function measureCommand(master, what, share, name, ...args) {
  const [start, before] = [performance.now(), cpuSeconds(master.pid)];
  let mib = 0;
  const hasWorked = await whilePinging(master, what, share, async (signal) => {
    const command = [join(ROOT, 'dist/bin', name), '-c', master.folder, ...args];
    const child = spawn(process.execPath, command, { stdio: ['ignore', 'ignore', 'inherit'], signal, killSignal: 9 });
    const watching = setInterval(() => {
      mib = Math.max(mib, peakMib(child.pid));
    }, 50);
    const [status, cause] = await once(child, 'exit').finally(() => clearInterval(watching));
    assert(status === 0, `${name} ended with ${status ?? cause}`);
  });
  // Half of the work meets no target.
  const [mark, mostMib] = hasWorked ? ['', 600] : [', which failed'];
  show(`The peak of ${name} in ${what}${mark}`, mib, 'MiB', mostMib);
  show(`Its time${mark}`, secondsSince(start), 's');
  if (master.steps.hasGivenUp) return false;
  show("The master's CPU, with render workers", cpuSeconds(master.pid) - before, 's');
  show('The peak of the master so far', peakMib(master.pid), 'MiB', mostMib);
  return hasWorked;
}

function storeMib({ folder }) {
  const files = readdirSync(folder, { recursive: true }).filter((path) => /store\.db(-wal)?$/.test(path));
  assert(files.length > 0, 'the store was not found');
  return proc.sum(files.map((path) => statSync(join(folder, path)).size)) / 2 ** 20;
}

async function measureTargets(master, signal) {
  const { loadMasterConfig, MasterSocket } = loadMembers(master.scratch);
  const socket = new MasterSocket(loadMasterConfig({ configDir: master.folder }).settings.sock_dir);
  const mineGet = (target, type) => master.client.runner('mine.get', target, MINE_NAME, type);
  for (const [targetType, target, like] of TARGETS) {
    const preview = (asked) => msOf(() => socket.ask('match', { target: asked, targetType }));
    signal.throwIfAborted();
    console.log(`  ${target}`);
    try {
      show('  the first time, with nothing indexed', await preview(target), 'ms');
      show('  again', await preview(target), 'ms', 50);
      show('  another value at the same path', await preview(like), 'ms', 50);
      show('  mine.get by it, with reading its answer', await msOf(() => mineGet(target, targetType)), 'ms');
      show('  mine.get again', await msOf(() => mineGet(target, targetType)), 'ms', 50);
    } catch (error) {
      showFailure(target, error.message);
    }
  }
  const [before, query] = [cpuSeconds(master.pid), { target: 'os:Debian', type: 'grain', names: [MINE_NAME] }];
  const [status] = await swarmOf(master, { minions: MINE_READERS, port: master.port, query }).ended;
  assert(status === 0, 'minions could not read the mine');
  const name = `CPU for ${MINE_READERS} minions' mine.get at once, of a third of the fleet`;
  show(name, cpuSeconds(master.pid) - before, 's');
}

async function measureFleet({ minions, connected: wanted }, place) {
  const { scratch, steps } = place;
  const descriptors = Number(execFileSync('sh', ['-c', 'ulimit -Hn'])) || Infinity;
  const connecting = Number(wanted ?? Math.min(minions, descriptors - SPARE_DESCRIPTORS));
  console.log(`${minions} accepted minions with stored data, of which ${connecting} connect`);
  const port = await freePorts();
  const configDir = proc.configureMaster(scratch, 'fleet', port);
  const isFilled = await steps.take('filling the store', 0.6, async () => {
    assert((await swarmOf(place, { minions, processes: 1, configDir }).ended)[0] === 0, 'its process failed');
  });
  const master = isFilled && (await startWithProbe(place, 'fleet', port));
  if (!master) return;
  const { client, pid } = master;
  const aloneMib = ownMib(master);
  show('Its memory before they connect', aloneMib, 'MiB');
  await signIn(master, { minions: connecting, areFresh: false }, 0.6);
  await whilePinging(master, 'these targets', 0.45, (signal) => measureTargets(master, signal));

  let up = [];
  await steps.take('listing those that are up', 0.2, async () => {
    up = await proc.thoseUp(master);
    assert(up.length > 0, 'there are none');
  });
  if (up.length === 0) return;
  const [scale, reckoned] = [minions / up.length, up.length < minions ? `, extrapolated from ${up.length}` : ''];
  for (const [what, fun, mostSeconds] of CALLS_OF_ALL)
    await whilePinging(master, `${what} of all`, 0.3, async () => {
      const [start, before] = [performance.now(), cpuSeconds(pid)];
      const answers = await client.cmd(up, fun, [], { targetType: 'list', timeoutSeconds: TIMEOUT_SECONDS });
      show(`The time for ${what} of ${up.length}`, secondsSince(start), 's');
      show(`The master's CPU for ${what} of all${reckoned}`, (cpuSeconds(pid) - before) * scale, 's', mostSeconds);
      const lost = up.filter((minion) => answers[minion] !== true).length;
      assert(lost === 0, `${lost} did not answer`);
    });
  await steps.take('being idle', 1, async (signal) => {
    show(`The peak of the master with ${up.length} connected`, peakMib(pid), 'MiB');
    const before = cpuSeconds(pid);
    await sleep(IDLE_SECONDS * 1000, null, { signal });
    show(`Of one core while idle${reckoned}`, (100 * (cpuSeconds(pid) - before) * scale) / IDLE_SECONDS, '%');
  });
  await steps.take('memory', 1, async () => {
    // All its growth is put down to the connections, though the indexes are whole already.
    const [idleMib, mibEach] = [residentMib(pid), (ownMib(master) - aloneMib) / up.length];
    show('Memory for each connection, at most', 1024 * mibEach, 'KiB');
    if (reckoned) show(`Memory while idle, with render workers and ${up.length} connected`, idleMib, 'MiB');
    show(`Memory while idle${reckoned}`, idleMib + mibEach * (minions - up.length), 'MiB', 1536);
    assert.deepEqual(await client.runner('pillar.show_pillar', 'swarm1'), pillarOf(grainsOf('swarm1', 1)));
  });
}

async function measureJobs(options, place) {
  const [minions, { steps }] = [Math.min(options.minions, HIGHSTATE_MINIONS), place];
  console.log(`A new master with ${minions} minions`);
  const master = await startWithProbe(place, 'jobs', await freePorts());
  if (!master) return;
  await signIn(master, { minions, areFresh: true }, 0.4);
  const storeBefore = storeMib(master);
  const highstate = ['salt', '-t', `${TIMEOUT_SECONDS}`, 'swarm*', 'state.apply'];
  const isWhole = await measureCommand(master, 'the highstate', 0.65, ...highstate);
  show('The store has grown by', storeMib(master) - storeBefore, 'MiB', isWhole ? 50 : undefined);
  let jid;
  await steps.take('finding the highstate', 0.2, async () => {
    const search = new Map(Object.entries({ search_function: 'state.apply', __kwarg__: true }));
    [jid] = Object.keys(await master.client.runner('jobs.list_jobs', search));
    const successes = Object.values(await master.client.runner('jobs.exit_success', jid)).filter(Boolean).length;
    assert(successes === minions, `only ${successes} of ${minions} have returned with success`);
  });
  if (jid) await measureCommand(master, 'jobs.lookup_jid', 0.9, 'salt-run', 'jobs.lookup_jid', jid);

  await steps.take('giving space back', 1, async (signal) => {
    await master.kill('SIGTERM');
    await steps.end();
    signal.throwIfAborted();
    show('The store with these jobs', storeMib(master), 'MiB');
    startMaster(place, 'jobs', master.port, { keep_jobs_seconds: 1 });
    for (let waited = 0; waited < 20 && storeMib(master) > storeBefore; waited++) await sleep(1000, null, { signal });
    show('Once they have expired', storeMib(master), 'MiB', Math.ceil(storeBefore));
  });
}

/** On a master of their own: one that is still giving back what earlier work took would hide a leak. */
async function measureSmallJobs({ jobs }, place) {
  console.log(`A new master with ${jobs} small jobs`);
  const master = await startWithProbe(place, 'small', await freePorts());
  if (!master) return;
  /** The master's memory after each hundred. */
  const mibs = [];
  await whilePinging(master, 'them', 1, async (signal) => {
    let [begun, done] = [0, 0];
    async function runSome() {
      while (!signal.aborted && begun++ < jobs) {
        assert((await master.client.cmd('probe', 'test.ping')).probe === true, 'one had no answer');
        if (++done % 100 === 0) mibs.push(ownMib(master));
      }
    }
    await Promise.all(Array.from({ length: JOBS_AT_ONCE }, runSome));
  });
  if (mibs.length === 0) return;
  const quarters = [1, 2, 3, 4].map((quarter) => mibs[Math.ceil((quarter * mibs.length) / 4) - 1]);
  console.log(`  The master after each quarter of them: ${quarters.map((mib) => mib.toFixed(0)).join(', ')} MiB`);
  const name = `Its growth over the last three quarters of ${100 * mibs.length} small jobs`;
  show(name, quarters[3] - quarters[0], 'MiB', 20);
}

/** Each with its share of the time. What one does not use goes to those after it. */
const PARTS = [
  ['fleet', measureFleet, 0.55],
  ['jobs', measureJobs, 0.37],
  ['small', measureSmallJobs, 0.08],
];

/** Whether the targets are met. */
export async function measure(options, scratch, cleanUps) {
  const asked = { ...options, minions: Number(options.minions), jobs: Number(options.jobs) };
  const parts = PARTS.filter(([name]) => name === (options.only ?? name) && (name !== 'small' || asked.jobs > 0));
  assert(parts.length > 0, '--only takes fleet, jobs or small');
  for (const [at, [name, measurePart, share]] of parts.entries()) {
    const secondsLeft = Number(options.seconds) - process.uptime();
    const steps = new Steps((secondsLeft * share) / proc.sum(parts.slice(at).map((part) => part[2])));
    cleanUps.push(() => steps.end());
    await measurePart(asked, { scratch, steps }).catch((error) => showFailure(name, error.message));
    await steps.end();
    console.log(`  (${process.uptime().toFixed(0)} s so far)`);
  }
  return outcome.areTargetsMet;
}
