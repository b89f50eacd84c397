import { basename } from 'node:path';
import { quoteShellWord } from '@saltern/text';
import type { CommandOptions, CommandReader } from './commands.ts';

export interface ShellCall extends Pick<CommandOptions, 'privateInput'> {
  readonly argv: readonly string[];
}

export const isPosixShell = (path: string): boolean => /^(a|ba|da|k|mk|z)?sh$/.test(basename(path));

/** How a shell gets a command line. Every user can read a process's arguments, so a secret one comes by descriptor. */
export function shellCall(commands: CommandReader, shell: string, line: string, isSecret: boolean): ShellCall {
  if (!isSecret) return { argv: [shell, '-c', line] };
  if (!isPosixShell(shell)) return { argv: [shell, '/dev/fd/3'], privateInput: line };
  // The descriptor is closed before the line runs, so nothing that it starts inherits it.
  const reader = `eval "exec 3<&-; $(${quoteShellWord(commands.which('cat') ?? '/bin/cat')} <&3 || echo exit 126)"`;
  return { argv: [shell, '-c', reader], privateInput: line };
}
