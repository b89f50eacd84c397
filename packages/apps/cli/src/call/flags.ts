import { resolve } from 'node:path';
import type { LooseRecord } from '@saltern/values';
import { type Command, Option } from 'commander';
import { addSpelling, type CommonFlags, collect, createCommand, wholeNumber } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { addNoParseFlag } from '../flags/no-parse.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';

export interface CallFlags extends CommonFlags, OutputFlags {
  readonly local?: true;
  readonly id?: string;
  readonly master?: string;
  readonly fileRoot?: readonly string[];
  readonly pillarRoot?: readonly string[];
  readonly cachedir?: string;
  readonly timeout?: number;
  readonly retcodePassthrough?: true;
  readonly metadata?: true;
  readonly return?: string;
  readonly returnEvent: boolean;
  readonly grains?: true;
  readonly doc?: true;
  readonly noParse?: readonly string[];
  readonly profile?: true;
}

/** Salt's flags for what is always so: there is no grains cache, and a bug shows its stack trace. */
const ALWAYS_SO = ['--refresh-grains-cache', '--hard-crash'];

export function callCommand(): Command {
  const command = createCommand('salt-call', 'Runs a function on this machine, with or without a master.')
    .argument('[function]', 'Such as test.ping or state.apply')
    .argument('[arguments...]', 'Values, and name=value for keyword arguments; both are read as YAML')
    .option('--local', 'Use no master: read the file roots and the pillar roots of this machine')
    .option('--id <id>', "Use this minion id in place of the config's")
    .option('--master <host>', "Use this master in place of the config's")
    .option('--file-root <folder>', 'A file root of the base environment; may be repeated', collect)
    .option('--pillar-root <folder>', 'A pillar root of the base environment; may be repeated', collect)
    .option('--cachedir <folder>', 'Keep the cache here')
    .option('-t, --timeout <seconds>', 'How long signing in to the master may take', wholeNumber)
    .option('--retcode-passthrough', "Exit with the function's own status, not just 0 or 1")
    .option('--metadata', "Print the job's id, function, arguments and status with its return")
    .option('--return <returners>', 'Hand the result to these too, separated by commas')
    .option('--no-return-event', "Keep this run out of the master's job history and events")
    .option('-g, --grains', 'Print the grains')
    .option('-d, --doc', 'Print the documentation of a function, a module or everything')
    .option('--args-stdin', 'Read more flags and arguments from standard input, one a line')
    .option('--profile', 'After a state run, list the slowest renders and states');
  addHelpSection(command, 'Exit status', {
    '0': 'The function succeeded',
    '1': 'It failed, or could not run. With --retcode-passthrough: the states did not compile',
    '2': 'A flag was wrong. With --retcode-passthrough: a state failed',
    '5': 'With --retcode-passthrough: the pillar did not compile',
    '255': 'There is no such function',
  });
  for (const flag of ALWAYS_SO) command.addOption(new Option(flag).hideHelp());
  return addOutputFlags(addNoParseFlag(addSpelling(command, '--documentation', 'doc')));
}

const baseRoots = (folders: readonly string[] | undefined): LooseRecord | undefined =>
  folders && { base: folders.map((folder) => resolve(folder)) };

export const callOverrides = (flags: CallFlags): LooseRecord => ({
  ...outputOverrides(flags),
  // What is asked of the machine itself needs no master.
  file_client: flags.local || flags.grains || flags.doc ? 'local' : undefined,
  id: flags.id,
  master: flags.master,
  file_roots: baseRoots(flags.fileRoot),
  pillar_roots: baseRoots(flags.pillarRoot),
  cachedir: flags.cachedir && resolve(flags.cachedir),
  auth_timeout: flags.timeout,
  no_return_event: flags.returnEvent ? undefined : true,
  return: flags.return,
  __cli: 'salt-call',
  profile: flags.profile,
});
