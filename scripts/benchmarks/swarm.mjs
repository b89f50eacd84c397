// The parent of scripts/swarm.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const ROOT = resolve(import.meta.dirname, '../..');
const text = (initial) => ({ type: 'string', default: initial });
const { values: options } = parseArgs({
  options: {
    minions: text('1000'),
    processes: text('2'),
    prefix: text('swarm'),
    master: text('127.0.0.1'),
    port: text('4507'),
    folder: text(),
  },
});

const scratch = mkdtempSync(join(tmpdir(), 'swarm-'));
const bundle = join(scratch, 'members.cjs');
await build({
  entryPoints: [join(import.meta.dirname, 'swarm-members.mjs')],
  outfile: bundle,
  bundle: true,
  platform: 'node',
  external: ['zeromq', 'msgpackr-extract'],
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
});

const shared = { ...options, folder: resolve(options.folder ?? scratch), saltern: join(ROOT, 'dist/bin/saltern') };
const env = { ...process.env, NODE_PATH: join(ROOT, 'node_modules') };
const members = Array.from({ length: Number(options.processes) }, (_, index) =>
  fork(bundle, [JSON.stringify({ ...shared, index })], { env }),
);
const ended = members.map((member) => once(member, 'exit'));
await Promise.race([...ended, once(process, 'SIGINT'), once(process, 'SIGTERM')]);
for (const member of members) member.kill();
await Promise.all(ended);
rmSync(scratch, { recursive: true, force: true });
