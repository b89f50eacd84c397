// Starts a master for scripts/swarm, and reads what its processes use.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TREE } from './swarm-data.mjs';
import { loadMembers, ROOT } from './swarm-start.mjs';

const TICKS_A_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

export const secondsSince = (start) => (performance.now() - start) / 1000;
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

export const childrenOf = (pid) => procFile(pid, `task/${pid}/children`).match(/\d+/g) ?? [];

/** Of a process and all below it, alive or not. */
export function cpuSeconds(pid) {
  const times = procFile(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15);
  return sum(times.map(Number)) / TICKS_A_SECOND + sum(childrenOf(pid).map(cpuSeconds));
}

const mibOf = (pid, field) => (procFile(pid, 'status').match(`${field}:\\s*(\\d+)`)?.[1] ?? 0) / 1024;
export const peakMib = (pid) => mibOf(pid, 'VmHWM');
/** With the processes below it. */
export const residentMib = (pid) => mibOf(pid, 'VmRSS') + sum(childrenOf(pid).map(residentMib));

export async function until(what, probe, pauseMs = 1000, signal = undefined) {
  for (const start = performance.now(); secondsSince(start) < 1800; await sleep(pauseMs, null, { signal })) {
    if (await probe().catch(() => false)) return;
  }
  assert.fail(`gave up waiting until ${what}`);
}

/** Gives its folder. */
export function configureMaster(scratch, name, port, more) {
  const folder = join(scratch, name);
  const settings = { root_dir: folder, interface: '127.0.0.1', bus_port: port, auto_accept: true, ...more };
  const roots = { file_roots: { base: [join(folder, 'salt')] }, pillar_roots: { base: [join(folder, 'pillar')] } };
  for (const [path, text] of Object.entries({ ...TREE, master: JSON.stringify({ ...settings, ...roots }) })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const endMeasuring = () => process.kill(process.pid, 'SIGTERM');

/** One that ends by itself has said why. */
export function startMaster(scratch, name, port, more, onDeath = endMeasuring) {
  const folder = configureMaster(scratch, name, port, more);
  // Node's own options, such as those that take a profile.
  const options = process.env.SWARM_MASTER_OPTIONS?.split(' ') ?? [];
  const command = [...options, join(ROOT, 'dist/bin/salt-master'), '-c', folder];
  const daemon = spawn(process.execPath, command, { stdio: 'inherit' });
  const exited = once(daemon, 'exit');
  void exited.then(() => daemon.killed || onDeath());
  const kill = (signal = 'SIGKILL') => {
    daemon.kill(signal);
    return exited;
  };
  const client = new (loadMembers(scratch).LocalClient)({ configDir: folder });
  return { name, port, folder, pid: daemon.pid, client, kill };
}

export const thoseUp = ({ client }, target = 'swarm*') => client.runner('manage.up', target, 'glob', 0);

export const untilUp = (master, count, signal) =>
  until('all are connected', async () => (await thoseUp(master)).length === count, 1000, signal);
