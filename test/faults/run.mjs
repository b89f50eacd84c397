// The fault test; scripts/faults starts it. The seed fixes which faults come in which order, not the timing of processes.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { LocalClient } from '../../dist/lib/index.js';
import { Host, ROOT } from './hosts.mjs';

assert(process.env.ON_THROWAWAY_HOST, 'Run this through scripts/faults: it mounts disks and drops packets.');
const { values: options } = parseArgs({
  options: {
    faults: { type: 'string', default: '200' },
    seed: { type: 'string', default: '1' },
    'long-outages': { type: 'boolean' },
  },
});

const WINDOW = 2;
/** Longer than the heartbeat's timeout. */
const LONG_OUTAGE_MS = 33_000;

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
const master = new Host('master', '127.0.0.0/24', { auto_accept: true, gather_job_timeout: 2, timeout: 2 });
const minions = [1, 2, 3, 4, 5, 6].map((number) => {
  const [id, address] = [`m${number}`, `127.0.0.${10 + number}`];
  return new Host(id, address, {
    id,
    master: address,
    acceptance_wait_time: 0.5,
    auth_timeout: 3,
    enable_fqdns_grains: false,
  });
});
const client = new LocalClient({ configDir: master.folder });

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
  'full disk': (host) => host.fillDisk(),
};
const MINION_ONLY = {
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

const tally = { faults: {}, outcomes: {} };
const count = (table, name) => Object.assign(table, { [name]: (table[name] ?? 0) + 1 });
const injected = () => Object.values(tally.faults).reduce((sum, each) => sum + each, 0);

/** Faults overlap, but a host has one at a time. Most fall on the master or on a minion that has the job. */
async function injectUntilOver(round) {
  const afflicted = new Map();
  let seen = { status: 'running', minions: {} };
  for (let faults = 0; faults < 8 && injected() < Number(options.faults); ) {
    await sleep(random() * 900);
    seen = (await Promise.race([client.runner('batch.status', round.jid).catch(() => {}), sleep(200)])) ?? seen;
    if (seen.status !== 'running') break;
    const busy = minions.filter(({ name }) => seen.minions.running?.includes(name));
    const host = pick([master, pick(minions), pick(busy) ?? master, pick(busy) ?? pick(minions)]);
    if (afflicted.has(host)) continue;
    const [name, begin] = pick(Object.entries({ ...ANY_HOST, ...(host === master ? {} : MINION_ONLY) }));
    const lastsMs = random() < 0.04 && options['long-outages'] ? LONG_OUTAGE_MS : random() * 3000;
    const end = begin(host, round);
    afflicted.set(
      host,
      sleep(lastsMs)
        .then(end)
        .then(() => afflicted.delete(host)),
    );
    round.story.push(`${host.name}: ${name} for ${Math.round(lastsMs)} ms`);
    count(tally.faults, `${host.role} ${name}`);
    faults++;
  }
  await Promise.all(afflicted.values());
}

async function check(round) {
  const isSettled = ({ status, minions: by }) => ['complete', 'halted'].includes(status) && !by.silent;
  await until('the rollout has ended and no minion is silent', async () =>
    isSettled(await client.runner('batch.status', round.jid)),
  );
  await until('no job is left', async () => minions.every((host) => host.jobProcesses().length === 0));
  const starts = readFileSync(`${ROOT}/rounds/${round.number}.log`, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  for (const [, minion, alive] of starts)
    assert(Number(alive) <= WINDOW, `${alive} ran at once when ${minion} started`);

  const accounted = [];
  for await (const { minion, condition, success, return: value } of client.results(round.jid)) {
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

for (const host of [master, ...minions]) host.start();
let number = 0;
while (injected() < Number(options.faults)) {
  await until(
    'all are connected',
    async () =>
      Object.values(await client.cmd('*', 'test.ping')).filter((pong) => pong === true).length === minions.length,
  );
  const round = { number: ++number, cutOff: new Set(), story: [] };
  writeFileSync(`${ROOT}/rounds/${number}.log`, '');
  round.jid = await client.cmdAsync('*', 'cmd.run', [`sh ${ROOT}/work ${number} ${(0.2 + random()).toFixed(2)}`], {
    batch: pick([WINDOW, `1,${WINDOW}`]),
  });
  try {
    await injectUntilOver(round);
    await check(round);
    for (const host of [master, ...minions])
      assert.doesNotMatch(readFileSync(`${host.folder}/output`, 'utf8'), /^\s+at .*:\d+/m, `${host.name} logged a bug`);
  } catch (error) {
    console.log(`Round ${number} of seed ${options.seed}: ${error.message}\n  ${round.story.join('\n  ')}`);
    console.log(await client.runner('batch.status', round.jid).catch(String));
    for (const { name, folder } of [master, ...minions])
      console.log(`-- ${name}\n${readFileSync(`${folder}/output`, 'utf8').slice(-1500)}`);
    process.exit(1);
  }
}
console.log(`The guarantees held over ${injected()} faults in ${number} rollouts (seed ${options.seed}).`, tally);
process.exit(0);
