import type { Host } from '../host.ts';
import { localAccounts } from './accounts.ts';
import { localCommands } from './commands.ts';
import { localFiles } from './files.ts';

/** The machine that this process runs on. */
export const localHost: Host = { files: localFiles, commands: localCommands, accounts: localAccounts };
