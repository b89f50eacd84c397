import { machine, release, type, version } from 'node:os';
import type { Host } from '../host.ts';
import { localAccounts } from './accounts.ts';
import { localCommands } from './commands.ts';
import { localFiles } from './files.ts';
import { localNetwork } from './network.ts';
import { localProcess } from './process.ts';
import { ownStorage } from './storage.ts';

/** The machine that this process runs on. */
export const localHost: Host = {
  files: localFiles,
  commands: localCommands,
  accounts: localAccounts,
  network: localNetwork,
  process: localProcess,
  storage: ownStorage,
  kernel: () => ({ name: type(), release: release(), version: version(), machine: machine() }),
};
