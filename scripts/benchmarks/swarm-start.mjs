// Starts the processes of a swarm.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { BUNDLING } from '../build/bundling.mjs';

export const ROOT = resolve(import.meta.dirname, '../..');
const MINIONS_A_PROCESS = 2000;

/** `ended` resolves when any of its processes has. */
export async function startSwarm(options, scratch) {
  const bundle = join(scratch, 'members.cjs');
  await build({
    ...BUNDLING,
    input: join(import.meta.dirname, 'swarm-members.mjs'),
    output: { file: bundle, format: 'cjs', codeSplitting: false, dynamicImportInCjs: false },
  });

  const processes = Number(options.processes ?? Math.max(2, Math.ceil(options.minions / MINIONS_A_PROCESS)));
  const folder = resolve(options.folder ?? scratch);
  const shared = { ...options, processes, folder, saltern: join(ROOT, 'dist/bin/saltern') };
  const env = { ...process.env, NODE_PATH: join(ROOT, 'node_modules') };
  const members = Array.from({ length: processes }, (_, index) =>
    fork(bundle, [JSON.stringify({ ...shared, index })], { env }),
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
