import type { CommandTable } from './command-table.ts';

export const minionCommands: CommandTable = {
  call: { summary: 'Run a function on this machine, with or without a master', load: () => import('./call/run.ts') },
  minion: { summary: 'Start the minion daemon', load: () => import('./fleet/daemons/minion.ts') },
  'grains-process': { summary: '', load: () => import('./fleet/daemons/grains-process.ts') },
  'job-process': { summary: '', load: () => import('./fleet/daemons/job-process.ts') },
};
