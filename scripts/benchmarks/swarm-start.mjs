// Starts the processes of a swarm.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { BUNDLING } from '../build/bundling.mjs';

export const ROOT = resolve(import.meta.dirname, '../..');
const [DAEMONS_A_PROCESS, SIMULATED_A_PROCESS] = [2000, 9000];

const bundleIn = (scratch) => join(scratch, 'members.cjs');

export async function bundleMembers(scratch) {
  symlinkSync(join(ROOT, 'node_modules'), join(scratch, 'node_modules'));
  await build({
    ...BUNDLING,
    input: join(import.meta.dirname, 'swarm-members.mjs'),
    output: { file: bundleIn(scratch), format: 'cjs', codeSplitting: false, dynamicImportInCjs: false },
  });
}

export const loadMembers = (scratch) => createRequire(import.meta.url)(bundleIn(scratch));

/** `ended` resolves when any of its processes has. */
export function startSwarm(options, scratch) {
  const minions = Number(options.minions);
  const most = options.daemons ? DAEMONS_A_PROCESS : SIMULATED_A_PROCESS;
  const processes = Number(options.processes ?? Math.ceil(minions / most));
  const folder = resolve(options.folder ?? scratch);
  const shared = { ...options, minions, processes, folder, saltern: join(ROOT, 'dist/bin/saltern') };
  const members = Array.from({ length: processes }, (_, index) =>
    fork(bundleIn(scratch), [JSON.stringify({ ...shared, index })]),
  );
  const exits = members.map((member) => once(member, 'exit'));
  return {
    ended: Promise.race(exits),
    async stop() {
      for (const member of members) member.kill('SIGKILL');
      await Promise.all(exits);
    },
  };
}
