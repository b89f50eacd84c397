import type { LooseRecord } from '@saltern/values';
import { type Command, InvalidArgumentError } from 'commander';
import { addSpelling, wholeNumber } from './command.ts';

export interface OutputFlags {
  readonly out?: string;
  readonly outIndent?: number;
  readonly outFile?: string;
  readonly outFileAppend?: true;
  readonly color: boolean;
  readonly forceColor?: true;
  readonly stateOutput?: string;
  readonly stateVerbose?: boolean;
  readonly outputDiff?: true;
}

const SPELLINGS = [
  ['--output <name>', 'out'],
  ['--output-indent <n>', 'outIndent'],
  ['--output-file <file>', 'outFile'],
  ['--output-file-append', 'outFileAppend'],
  ['--no-colour', 'color'],
  ['--force-colour', 'forceColor'],
  ['--state_output <mode>', 'stateOutput'],
  ['--state_verbose <flag>', 'stateVerbose'],
] as const;

function trueOrFalse(text: string): boolean {
  if (!/^(true|false)$/i.test(text)) throw new InvalidArgumentError('It must be True or False.');
  return text.toLowerCase() === 'true';
}

export function addOutputFlags(command: Command): Command {
  command
    .option('--out <name>', 'The outputter: nested, highstate, json, yaml, txt, raw, pprint, table, quiet and others')
    .option('--out-indent <n>', 'Indent by this many spaces; a negative number gives the compact form', wholeNumber)
    .option('--out-file <file>', 'Write the results to this file')
    .option('--out-file-append', 'Add to that file and keep what it holds')
    .option('--no-color', 'Use no colours; so does the variable NO_COLOR')
    .option('--force-color', 'Use colours in a pipe or a file too')
    .option('--state-output <mode>', 'How to show states: full, terse, mixed, changes or filter, each also with _id')
    .option('--state-verbose <flag>', 'False leaves out states that succeeded and changed nothing', trueOrFalse)
    .option('--output-diff', 'Show only states that changed or failed');
  for (const [flags, name] of SPELLINGS) addSpelling(command, flags, name);
  return command;
}

/** The flags as settings, for `configSource`. The printer then reads the settings alone. */
export const outputOverrides = (flags: OutputFlags): LooseRecord => ({
  output: flags.out,
  output_indent: flags.outIndent,
  output_file: flags.outFile,
  output_file_append: flags.outFileAppend,
  color: flags.color ? undefined : false,
  force_color: flags.forceColor,
  state_output: flags.stateOutput,
  state_verbose: flags.stateVerbose,
  state_output_diff: flags.outputDiff,
});
