import type { Accounts } from './accounts.ts';
import type { CommandReader, CommandRunner } from './commands.ts';
import type { FileReader, FileWriter } from './files.ts';

export type * from './accounts.ts';
export type * from './commands.ts';
export type * from './files.ts';

/** The machine, as a state sees it while it inspects. */
export interface ReadOnlyHost {
  readonly files: FileReader;
  readonly commands: CommandReader;
  readonly accounts: Accounts;
}

export interface Host extends ReadOnlyHost {
  readonly files: FileWriter;
  readonly commands: CommandRunner;
}
