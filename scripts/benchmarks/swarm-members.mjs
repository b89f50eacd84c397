// One process of scripts/swarm, with its share of the minions. The bundle also gives its parent what needs the source.
export { LocalClient, MasterSocket } from '@saltern/client';
export { loadMasterConfig } from '@saltern/config';
export { simulate } from './swarm-simulated.mjs';

export async function runMember(options) {
  const { minions, processes, index } = options;
  const numbers = [];
  for (let number = index + 1; number <= minions; number += processes) numbers.push(number);
  process.on('disconnect', () => process.exit());
  if (options.configDir) await (await import('./swarm-stored.mjs')).storeMinions(numbers, options);
  else if (options.query) await (await import('./swarm-simulated.mjs')).readMineAtOnce(numbers, options);
  else if (options.daemons) await (await import('./swarm-daemons.mjs')).startDaemons(numbers, options);
  else await (await import('./swarm-simulated.mjs')).startSimulated(numbers, options);
}

if (require.main === module) runMember(JSON.parse(process.argv[2]));
