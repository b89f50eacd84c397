// Minions with the real daemon's code, each with a folder of its own.
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createLogger, loadMinionConfig } from '@saltern/config';
import { loadDaemon } from '@saltern/minion';
import { context } from 'zeromq';
import { grainsOf } from './swarm-data.mjs';

export async function startDaemons(numbers, { prefix, master, port, folder, saltern }) {
  context.maxSockets = 65_535;
  const { startMinionDaemon } = await loadDaemon();
  const log = createLogger({ level: 'error', format: 'text' });
  for (const number of numbers) {
    const [id, root] = [`${prefix}${number}`, join(folder, `${prefix}${number}`)];
    const { roles, rack, site, mounts } = grainsOf(id, number);
    const overrides = {
      id,
      root_dir: root,
      master: master.split(','),
      bus_port: Number(port),
      enable_fqdns_grains: false,
      grains: { roles, rack, site, mounts },
    };
    await startMinionDaemon(await loadMinionConfig({ configDir: root, overrides }), log, {
      jobCommand: [process.execPath, saltern, 'job-process'],
      grainsCommand: [process.execPath, saltern, 'grains-process'],
    });
    await nextTurn();
  }
}
