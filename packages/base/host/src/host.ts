import type { Accounts } from './accounts.ts';
import type { CommandReader, CommandRunner } from './commands.ts';
import type { FileReader, FileWriter } from './files.ts';
import type { Network, NetworkReader } from './network.ts';
import type { ProcessControl, ProcessReader } from './process.ts';
import type { Storage } from './storage.ts';

export interface Kernel {
  readonly name: string;
  readonly release: string;
  readonly version: string;
  /** As `uname -m` prints it. */
  readonly machine: string;
}

/** The machine, as a state sees it while it inspects. */
export interface ReadOnlyHost {
  readonly files: FileReader;
  readonly commands: CommandReader;
  readonly accounts: Accounts;
  readonly network: NetworkReader;
  readonly process: ProcessReader;
  readonly storage: Storage;
  readonly kernel: () => Kernel;
  /** Only in a preview. What its states have pretended beside files, such as packages, each under a key of its module's. */
  readonly assumed?: Map<object, unknown>;
  /** In a state with sealed values: whether `commands` would refuse these arguments for holding one. */
  readonly showsSecret?: (argv: readonly string[]) => boolean;
}

export interface Host extends ReadOnlyHost {
  readonly files: FileWriter;
  readonly commands: CommandRunner;
  readonly network: Network;
  readonly process: ProcessControl;
}
