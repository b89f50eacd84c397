import type { CommandTable } from '../command-table.ts';

export const fleetCommands: CommandTable = {
  salt: { summary: 'Run a function on the minions that a target matches', load: () => import('./salt/run.ts') },
  key: { summary: "List, accept, reject and delete minions' keys", load: () => import('./key.ts') },
  run: { summary: 'Run a runner on the master: jobs, rollouts, presence, events', load: () => import('./runner.ts') },
  cp: { summary: 'Copy files from the master to minions', load: () => import('./copy.ts') },
  master: { summary: 'Start the master daemon', load: () => import('./daemons/master.ts') },
  minion: { summary: 'Start the minion daemon', load: () => import('./daemons/minion.ts') },
  'job-process': { summary: '', load: () => import('./daemons/job-process.ts') },
  'render-worker': { summary: '', load: () => import('./daemons/render-worker.ts') },
};
