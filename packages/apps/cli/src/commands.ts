import type { CommandTable } from './command-table.ts';

export const COMMANDS: CommandTable = {
  call: { summary: 'Run a function on this machine, with or without a master', load: () => import('./call/run.ts') },
  minion: { summary: 'Start the minion daemon', load: () => import('./daemons/minion.ts') },
  salt: { summary: 'Run a function on the minions that a target matches', load: () => import('./salt/run.ts') },
  key: { summary: "List, accept, reject and delete minions' keys", load: () => import('./key/run.ts') },
  run: {
    summary: 'Run a runner on the master: jobs, rollouts, presence, events',
    load: () => import('./runner/run.ts'),
  },
  cp: { summary: 'Copy files from the master to minions', load: () => import('./copy/run.ts') },
  ssh: { summary: 'Run a function over ssh, on hosts that have no minion', load: () => import('./ssh/run.ts') },
  enroll: { summary: 'Make minions of hosts, over ssh', load: () => import('./ssh/enroll.ts') },
  master: { summary: 'Start the master daemon', load: () => import('./daemons/master.ts') },
  api: { summary: 'Start the HTTP API and the console', load: () => import('./daemons/api.ts') },
  store: { summary: "Back up the master's store, or copy it to PostgreSQL", load: () => import('./store/run.ts') },
  check: { summary: 'Report what a Salt setup would do differently here', load: () => import('./check/run.ts') },
  impact: { summary: 'Show which minions a commit would change, and how', load: () => import('./impact/run.ts') },
  lsp: { summary: 'Start the language server, for an editor', load: () => import('./lsp/run.ts') },
  'import-keys': { summary: "Take over a Salt master's keys", load: () => import('./key/import.ts') },
  doctor: { summary: 'Say why this minion cannot join its master', load: () => import('./setup/doctor.ts') },
  service: { summary: "Install a daemon's systemd unit", load: () => import('./setup/service.ts') },
  link: { summary: "Put Salt's command names in a folder", load: () => import('./setup/link.ts') },
  completion: {
    summary: 'Print the completion script for bash, zsh or fish',
    load: () => import('./setup/completion.ts'),
  },
  complete: {
    summary: '',
    load: () => import('./setup/candidates.ts').then(({ complete }) => ({ run: (argv) => complete(argv, COMMANDS) })),
  },
  'orchestration-process': { summary: '', load: () => import('./daemons/orchestration-process.ts') },
  'grains-process': { summary: '', load: () => import('./daemons/grains-process.ts') },
  'impact-worker': { summary: '', load: () => import('./impact/worker.ts') },
  'job-process': { summary: '', load: () => import('./daemons/job-process.ts') },
  'ssh-host': { summary: '', load: () => import('./ssh/host.ts') },
  'render-worker': { summary: '', load: () => import('./daemons/render-worker.ts') },
};
