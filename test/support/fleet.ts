import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { freePorts } from '../../scripts/free-ports.mjs';
import { markDescendants } from './descendants.ts';
import { scratchFolder, writeFiles } from './scratch.ts';

export const DIST = resolve(import.meta.dirname, '../../dist');

/** Waits until `probe` gives something truthy, and returns that. The limit only guards against a hang. */
export async function eventually(probe, what = String(probe)) {
  for (const giveUpAt = Date.now() + 60_000; Date.now() < giveUpAt; await sleep(50)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for: ${what}`);
}

/** Starts a program. `ended` resolves to its exit status and all that it printed. */
export function launch(program, args, { input, env = process.env, ...options } = {}) {
  const descendants = markDescendants();
  const child = spawn(program, args, { ...options, env: { ...env, ...descendants.env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      seen[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const exited = once(child, 'exit');
  const ended = once(child, 'close').then(([status]) => ({ status, ...seen }));
  const stop = (signal = 'SIGKILL') => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop().then(descendants.killAll));
  return { child, seen, ended, stop };
}

export const command = (name, args, options) => launch(process.execPath, [join(DIST, 'bin', name), ...args], options);

/**
 * A real master in a folder that lasts for one test, and the means to start minions and run commands.
 * Its states are in `salt/`, its pillar in `pillar/`, and a minion's config in a folder named for it.
 */
export async function scratchFleet({ files = {}, master: masterSettings = {}, minions = [] } = {}) {
  const root = scratchFolder(files);
  mkdirSync(join(root, 'pillar'), { recursive: true });
  const port = await freePorts();
  const write = (more) => writeFiles(root, more);
  const masterDir = join(root, 'master');
  const roots = { file_roots: { base: [join(root, 'salt')] }, pillar_roots: { base: [join(root, 'pillar')] } };
  const settings = {
    root_dir: masterDir,
    interface: '127.0.0.1',
    bus_port: port,
    auto_accept: true,
    ...roots,
    ...masterSettings,
  };
  write({ 'master/master': JSON.stringify(settings) });

  const start = (name, ...args) => command(name, ['-c', masterDir, ...args]);
  const run = (name, ...args) => start(name, ...args).ended;
  const json = async (name, ...args) => JSON.parse((await run(name, '--out=json', ...args)).stdout);
  const daemons = {};

  const fleet = {
    root,
    port,
    write,
    start,
    run,
    daemons,
    masterDir,
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : ''),
    lines: (path) => fleet.read(path).split('\n').filter(Boolean),
    salt: (...args) => run('salt', ...args),
    /** All returns by minion. */
    ask: (...args) => json('salt', '--static', ...args),
    runner: (...args) => json('salt-run', ...args),
    keys: () => json('salt-key', '-L'),
    call: (id, ...args) => command('salt-call', ['-c', join(root, id), '--out=json', ...args]).ended,
    /** The id of a job that is left to the master. */
    submit: async (...args) => /\d{20}/.exec((await fleet.salt('--async', ...args)).stdout)[0],
    untilStatus: (jid, test) =>
      eventually(async () => [await fleet.runner('batch.status', jid)].find(test), `job ${jid}: ${test}`),
    untilUp: (...ids) =>
      eventually(async () => (await fleet.runner('manage.up', ids.join(), 'list')).length === ids.length, `${ids} up`),

    async startMaster() {
      daemons.master = start('salt-master', '-l', settings.log_level ?? 'info');
      await eventually(() => daemons.master.seen.stderr.includes('Listening on'), 'the master');
    },

    configure(id, more = {}) {
      const own = {
        id,
        root_dir: join(root, id),
        master: '127.0.0.1',
        bus_port: port,
        enable_fqdns_grains: false,
        acceptance_wait_time: 1,
      };
      write({ [`${id}/minion`]: JSON.stringify({ ...own, ...more }) });
      return join(root, id);
    },

    startMinion(id, more) {
      if (more || !existsSync(join(root, id, 'minion'))) fleet.configure(id, more);
      daemons[id] = command('salt-minion', ['-c', join(root, id)]);
      return daemons[id];
    },
  };

  await fleet.startMaster();
  for (const id of minions) fleet.startMinion(id);
  if (minions.length > 0) await fleet.untilUp(...minions);
  return fleet;
}
