// The fault test; scripts/faults starts it. The seed fixes which faults come in which order, not the timing of processes.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { LocalClient } from '../../dist/lib/index.js';
import { cutOffFromStore, startDatabase, takeoversBy } from './cluster.mjs';
import { Host, ROOT } from './hosts.mjs';
import { checkRelease, STATES, startRelease } from './releases.mjs';

assert(process.env.ON_THROWAWAY_HOST, 'Run this through scripts/faults: it mounts disks and drops packets.');
const { values: options } = parseArgs({
  options: {
    faults: { type: 'string', default: '200' },
    seed: { type: 'string', default: '1' },
    'long-outages': { type: 'boolean' },
    cluster: { type: 'boolean' },
    verbose: { type: 'boolean' },
  },
});

const WINDOW = 2;
/** Longer than the heartbeat's timeout. */
const LONG_OUTAGE_MS = 33_000;
/** By then every minion has given the master up. */
const LONG_FREEZE_MS = 45_000;
/** Longer than a master's lease. */
const LEASE_OUTAGE_MS = 12_000;

let state = Number(options.seed);
function random() {
  state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
  return state / 2 ** 32;
}
const pick = (items) => items[Math.floor(random() * items.length)];

// A job holds a lock for as long as any process of it lives, and counts the other locks while nobody can start.
const WORK = `cd ${ROOT}/rounds; exec 8>$1.gate 9>$1.$FAULT_HOST.lock; flock 8; flock 9; alive=0
for lock in $1.*.lock; do flock -n $lock true 8>&- 9>&- || alive=$((alive + 1)); done
echo "start $FAULT_HOST $alive" >>$1.log; exec 8>&-; sleep $2; echo "done by $FAULT_HOST in round $1"`;

mkdirSync(`${ROOT}/rounds`, { recursive: true });
writeFileSync(`${ROOT}/work`, WORK);
const database = options.cluster ? await startDatabase() : undefined;
const masters = (database ? [1, 2] : [1]).map((number) => {
  const port = 4497 + 10 * number;
  const traffic = ['sport', 'dport'].map((side) => `tcp ${side} ${port}-${port + 1}`);
  const store = database?.urlThrough(`127.0.1.${number}`);
  const settings = { store, bus_port: port, auto_accept: true, gather_job_timeout: 2, timeout: 2, log_level: 'info' };
  return new Host('master', `master${number}`, traffic, { ...settings, file_roots: { base: [STATES] } });
});
const minions = [1, 2, 3, 4, 5, 6].map((number) => {
  const [id, address] = [`m${number}`, `127.0.0.${10 + number}`];
  return new Host('minion', id, [`ip saddr ${address}`, `ip daddr ${address}`], {
    id,
    master: masters.map(({ settings }) => `${address}:${settings.bus_port}`),
    ...(database && { master_alive_interval: 1 }),
    acceptance_wait_time: 0.5,
    auth_timeout: 3,
    enable_fqdns_grains: false,
  });
});
const hosts = [...masters, ...minions];
const clients = masters.map(({ folder }) => new LocalClient({ configDir: folder }));
const statusOf = (jid) => Promise.any(clients.map((client) => client.runner('batch.status', jid)));

const isOver = ({ status }) => ['complete', 'halted'].includes(status);

async function until(what, probe) {
  for (const giveUpAt = Date.now() + 120_000; Date.now() < giveUpAt; await sleep(100)) {
    const result = await probe().catch(() => undefined);
    if (result) return result;
  }
  assert.fail(`gave up waiting until ${what}`);
}

const ANY_HOST = {
  'daemon killed': (host) => host.killDaemon(),
  'daemon frozen': (host) => host.freeze(),
  partition: (host) => host.dropPackets(100),
  'packet loss': (host) => host.dropPackets(30),
};
const WITH_A_DISK = { ...ANY_HOST, 'full disk': (host) => host.fillDisk() };
const MASTER_FAULTS = database ? { ...ANY_HOST, 'cut off from the store': cutOffFromStore } : WITH_A_DISK;
const MINION_FAULTS = {
  ...WITH_A_DISK,
  'job killed'(host, round) {
    if (host.killJobs(round.jid, false)) round.cutOff.add(host.name);
    return () => {};
  },
  'host killed'(host, round) {
    const restart = host.killDaemon();
    if (host.killJobs(round.jid, true)) round.cutOff.add(host.name);
    return restart;
  },
};

const FAULTS = { master: MASTER_FAULTS, minion: MINION_FAULTS, postgres: database?.faults };

const takeoverMs = [];
const tally = { faults: {}, outcomes: {}, undos: {} };
const count = (table, name) => Object.assign(table, { [name]: (table[name] ?? 0) + 1 });
const injected = () => Object.values(tally.faults).reduce((sum, each) => sum + each, 0);

/** Keeps the master that drives the rollout away until the other has taken it over, and times that. */
async function loseDriver(round) {
  const driver = await database.driverOf(round.jid, masters);
  if (!driver) return;
  const heir = masters.find((master) => master !== driver);
  const name = pick(['daemon killed', 'daemon frozen', 'cut off from the store']);
  const [before, since] = [takeoversBy(heir, round.jid), performance.now()];
  const end = MASTER_FAULTS[name](driver);
  round.story.push(`${driver.name}: ${name} until the takeover`);
  count(tally.faults, `master ${name}`);
  const outcome = await until('the rollout is taken over', async () => {
    if (takeoversBy(heir, round.jid) > before) return 'taken over';
    return !(await database.driverOf(round.jid, masters)) && (await statusOf(round.jid)).status !== 'running' && 'over';
  });
  if (outcome === 'taken over') takeoverMs.push(Math.round(performance.now() - since));
  await sleep(random() * 1500);
  await end();
}

/** Nothing else befalls this round, so every minion is healthy: none may be written off, by its rollout or by a job after. */
async function freezeMaster(round) {
  await sleep(random() * 1500);
  const master = pick(masters);
  // In a cluster, minions leave a frozen master within seconds.
  const isLong = (round.number === 2 && !database) || (options['long-outages'] && random() < 0.2);
  const lastsMs = isLong ? LONG_FREEZE_MS : 3000 + random() * (LEASE_OUTAGE_MS - 3000);
  const thaw = master.freeze();
  round.story.push(`${new Date().toISOString()} ${master.name}: alone frozen for ${Math.round(lastsMs)} ms`);
  count(tally.faults, 'master alone frozen');
  await sleep(lastsMs);
  thaw();
  const client = clients[masters.indexOf(master)];
  const pongs = await until('the master takes a job', () => client.cmd('*', 'test.ping'));
  assert.deepEqual(
    pongs,
    Object.fromEntries(minions.map(({ name }) => [name, true])),
    'a healthy minion was written off',
  );
  const { minions: by } = await until('the rollout has ended', async () => [await statusOf(round.jid)].find(isOver));
  assert.deepEqual(Object.keys(by), ['succeeded'], 'a healthy minion was written off');
}

function lengthOfFault(host) {
  const [lot, share] = [random(), random()];
  if (lot < 0.04 && options['long-outages']) return LONG_OUTAGE_MS;
  return lot > 0.85 && database && host.role !== 'minion' ? LEASE_OUTAGE_MS : share * 3000;
}

/** Faults overlap, but a host has one at a time. Most fall on a master, the database or a minion that has the job. */
async function injectUntilOver(round, most = Math.min(8, Number(options.faults) - injected())) {
  const afflicted = new Map();
  let seen = { status: 'running', minions: {} };
  if (database && round.number % 3 === 1) await sleep(random() * 1500).then(() => loseDriver(round));
  for (let faults = 0; faults < most; ) {
    await sleep(random() * 900);
    seen = (await Promise.race([statusOf(round.jid).catch(() => {}), sleep(200)])) ?? seen;
    if (round.isRelease ? isOver(seen) : seen.status !== 'running') break;
    const busy = minions.filter(({ name }) => seen.minions.running?.includes(name));
    const central = [...masters, ...(database ? [database] : [])];
    const host = pick([...central, pick(minions), pick(busy) ?? pick(masters), pick(busy) ?? pick(minions)]);
    if (afflicted.has(host)) continue;
    const [name, begin] = pick(Object.entries(FAULTS[host.role]));
    const lastsMs = lengthOfFault(host);
    const end = begin(host, round);
    afflicted.set(
      host,
      sleep(lastsMs)
        .then(end)
        .then(() => afflicted.delete(host)),
    );
    round.story.push(`${new Date().toISOString()} ${host.name}: ${name} for ${Math.round(lastsMs)} ms`);
    count(tally.faults, `${host.role} ${name}`);
    faults++;
  }
  await Promise.all(afflicted.values());
}

/** A master that has just come back from a fault may still turn a request down. */
async function resultsOf(jid) {
  const results = [];
  for await (const result of pick(clients).results(jid)) results.push(result);
  return results;
}

const isAnsweredByAll = async (client) =>
  Object.values(await client.cmd('*', 'test.ping')).filter((pong) => pong === true).length === minions.length;

/** Half of its faults befall the undo. */
async function release(round) {
  round.jid = await startRelease(pick(clients), round, WINDOW);
  await injectUntilOver(round, 3);
  await until('the undo begins', async () => [await statusOf(round.jid)].find((seen) => seen.undo || isOver(seen)));
  await injectUntilOver(round, 3);
  const seen = await until('the undo has ended', async () => [await statusOf(round.jid)].find(isOver));
  await until('no job is left', async () => !minions.some((host) => host.hasJob(round.jid)));
  const names = minions.map(({ name }) => name);
  for (const stage of checkRelease(round, seen, names)) count(tally.undos, stage);
}

async function rollOut(round) {
  writeFileSync(`${ROOT}/rounds/${round.number}.log`, '');
  const command = `sh ${ROOT}/work ${round.number} ${(0.2 + random()).toFixed(2)}`;
  const isFreeze = round.number % 6 === 2;
  // With no failure allowed, a minion that counts as silent only for a moment shows too.
  const rollout = { batch: pick([WINDOW, `1,${WINDOW}`]), ...(isFreeze && { maxFailures: 0 }) };
  round.jid = await pick(clients).cmdAsync('*', 'cmd.run', [command], rollout);
  await (isFreeze ? freezeMaster : injectUntilOver)(round);
  await check(round);
}

async function check(round) {
  const isSettled = (seen) => isOver(seen) && !seen.minions.silent;
  await until('the rollout has ended and no minion is silent', async () => isSettled(await statusOf(round.jid)));
  await until('no job is left', async () => !minions.some((host) => host.hasJob(round.jid)));
  const starts = readFileSync(`${ROOT}/rounds/${round.number}.log`, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  for (const [, minion, alive] of starts)
    assert(Number(alive) <= WINDOW, `${alive} ran at once when ${minion} started`);

  const accounted = [];
  const results = await until('the returns can be read', () => resultsOf(round.jid));
  for (const { minion, condition, success, return: value } of results) {
    const runs = starts.filter(([, name]) => name === minion).length;

    accounted.push(minion);
    count(tally.outcomes, condition);
    assert(runs <= 1, `${minion} ran the job ${runs} times`);
    if (runs === 1 && !round.cutOff.has(minion))
      assert(success, `the return of ${minion} is lost: ${condition}, ${value}`);
    if (success) assert.deepEqual([runs, value], [1, `done by ${minion} in round ${round.number}`]);
    else if (condition !== 'interrupted')
      assert(
        runs === 0 && ['not_connected', 'skipped'].includes(condition),
        `${minion} is ${condition}, after ${runs} runs`,
      );
  }
  assert.deepEqual(
    accounted.sort(),
    minions.map(({ name }) => name),
  );
}

for (const host of hosts) host.start();
let number = 0;
while (injected() < Number(options.faults) || number < 3) {
  const round = { number: ++number, isRelease: number % 3 === 0, cutOff: new Set(), story: [] };
  try {
    for (const client of clients) await until('all are connected', () => isAnsweredByAll(client));
    await (round.isRelease ? release : rollOut)(round);
    for (const host of hosts)
      assert.doesNotMatch(readFileSync(`${host.folder}/output`, 'utf8'), /^\s+at .*:\d+/m, `${host.name} logged a bug`);
    if (options.verbose) console.log(`Round ${number} held:\n  ${round.story.join('\n  ')}`);
  } catch (error) {
    console.log(`Round ${number} of seed ${options.seed}: ${error.message}\n  ${round.story.join('\n  ')}`);
    console.log(await statusOf(round.jid).catch(String));
    for (const { name, folder } of hosts)
      console.log(`-- ${name}\n${readFileSync(`${folder}/output`, 'utf8').slice(-3000)}`);
    process.exit(1);
  }
}
console.log(`The guarantees held over ${injected()} faults in ${number} rollouts (seed ${options.seed}).`, tally);
if (database) console.log(`The longest of ${takeoverMs.length} timed takeovers took ${Math.max(0, ...takeoverMs)} ms.`);
process.exit(0);
