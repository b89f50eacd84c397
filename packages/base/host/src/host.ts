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
  /** In a state with sealed values: whether `commands` would refuse these arguments for holding one. */
  readonly showsSecret?: (argv: readonly string[]) => boolean;
}

export interface Host extends ReadOnlyHost {
  readonly files: FileWriter;
  readonly commands: CommandRunner;
}
