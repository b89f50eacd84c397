// Runs typical commands in a scratch folder. Each adds the code that V8 compiled for it to the cache of its kind.
// It becomes dist/app/warm-up.mjs.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { freePorts } from '../free-ports.mjs';
import { makeSnapshots } from './make-snapshots.mjs';
import { typicalTree } from './typical-tree.mjs';

const START = join(import.meta.dirname, 'start.cjs');
const apiPort = await freePorts();
const root = realpathSync(mkdtempSync(join(tmpdir(), 'saltern-warm-up-')));

// The daemons start their own processes by the `saltern` beside them, so those add to the caches too.
const LAUNCHER = {
  'bin/package.json': '{ "type": "commonjs" }',
  'bin/saltern': `require(${JSON.stringify(START)}).start('saltern', { warmUp: true });`,
};

const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());
const options = { signal: stopping.signal, env: { ...process.env, NODE_OPTIONS: '' } };

const commandLine = (command, argv) => [join(root, 'bin/saltern'), command, '-c', root, ...argv];
const run = (command, ...argv) => promisify(execFile)(process.execPath, commandLine(command, argv), options);

async function withDaemon(command, work) {
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  const daemon = spawn(process.execPath, commandLine(command, []), { ...options, stdio });
  const ended = once(daemon, 'exit');
  const [outcome] = await Promise.race([once(daemon, 'message'), ended]);
  if (outcome !== 'started') throw new Error(`The ${command} did not start`);
  try {
    await work();
  } finally {
    daemon.kill();
    await ended;
  }
}

async function pingOnceSignedIn(tries = 20) {
  try {
    await run('salt', '--out=json', '*', 'test.ping');
  } catch (error) {
    if (tries === 1) throw error;
    await pingOnceSignedIn(tries - 1);
  }
}

async function operate() {
  await pingOnceSignedIn();
  await run('salt', '--batch=1', '*', 'state.apply');
  await run('key', '--list-all');
  await withDaemon('api', () => fetch(`http://127.0.0.1:${apiPort}/healthz`));
}

try {
  for (const [path, text] of Object.entries({ ...typicalTree(root, await freePorts(), apiPort), ...LAUNCHER })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o600 });
  }
  await run('call', '--local', 'test.ping');
  await run('call', '--local', '--out=json', 'test.echo', 'text');
  await run('call', '--local', '--out=json', 'pillar.items');
  await run('call', '--local', '--out=json', 'slsutil.renderer', 'salt://loops.j2', 'default_renderer=jinja');
  // The first run changes things and the second finds them right.
  await run('call', '--local', 'state.apply');
  await run('call', '--local', '--out=json', 'state.apply');
  // The minion runs only while our master holds the port, so nobody else's can give it a job.
  await withDaemon('master', () => withDaemon('minion', operate));
  makeSnapshots(import.meta.dirname, BUILD.hash);
} finally {
  rmSync(root, { recursive: true, force: true });
}
