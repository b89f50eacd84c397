// One process of scripts/swarm, with its share of the minions.
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createLogger, loadMinionConfig } from '@saltern/config';
import { loadDaemon } from '@saltern/minion';
import { context } from 'zeromq';

const { minions, processes, index, prefix, master, port, folder, saltern } = JSON.parse(process.argv[2]);
context.maxSockets = 65_535;
process.on('disconnect', () => process.exit());

async function start() {
  const { startMinionDaemon } = await loadDaemon();
  const log = createLogger({ level: 'error', format: 'text' });
  for (let number = index + 1; number <= Number(minions); number += Number(processes)) {
    const [id, root] = [`${prefix}${number}`, join(folder, `${prefix}${number}`)];
    const grains = { roles: [number % 10 === 0 ? 'db' : 'web'], rack: number % 50 };
    const overrides = {
      id,
      root_dir: root,
      master: master.split(','),
      bus_port: Number(port),
      enable_fqdns_grains: false,
      grains,
    };
    await startMinionDaemon(await loadMinionConfig({ configDir: root, overrides }), log, {
      jobCommand: [process.execPath, saltern, 'job-process'],
      grainsCommand: [process.execPath, saltern, 'grains-process'],
    });
    await nextTurn();
  }
}

start();
