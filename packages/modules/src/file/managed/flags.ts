import { resolve } from 'node:path';
import { arg, type CommandReader, type CommandRunner } from '@saltern/engine';
import * as z from 'zod';
import { queryOrFail, runOrFail } from '../../host/checked-commands.ts';

/** Flags that the file system sets, and that `chattr` cannot take away. */
const AUTOMATIC = /[-eEhINVXZ]/g;

export const flagsArg = arg.text
  .pipe(z.string().regex(/^[aAcCdDeFijmPsStTux]*$/, 'must be letters that chattr knows'))
  .meta({ type: 'text' });

export const normalFlags = (flags: string): string => [...new Set(flags.replace(AUTOMATIC, ''))].sort().join('');

/** The letters that `lsattr` shows for a path. */
export async function listFlags(commands: CommandReader, path: string): Promise<string> {
  const output = await queryOrFail(commands, ['lsattr', '-d', resolve(path)]);
  return (output.split(' ')[0] as string).replaceAll('-', '');
}

export async function setFlags(commands: CommandRunner, path: string, from: string, to: string): Promise<void> {
  const without = (flags: string, others: string): string =>
    [...flags].filter((flag) => !others.includes(flag)).join('');
  const changes = [`-${without(from, to)}`, `+${without(to, from)}`].filter((change) => change.length > 1);
  if (changes.length > 0) await runOrFail(commands, ['chattr', ...changes, resolve(path)]);
}
