import { UserError } from '@saltern/values';
import { assignments, type RemoteShell, ScriptError } from '../client/shell.ts';
import { BEGIN_UNPACKING, END_UNPACKING, unpack } from './scripts.ts';
import type { Platform, Runtime } from './supply.ts';

const IS_FULL = /No space left|quota exceeded|Wrote only \d+|short write/i;

function explained({ message }: ScriptError, advice?: string): UserError {
  if (message.includes('does not run on this host'))
    return new UserError(message, {
      hint: "A tarball for it in the folder that 'ssh_packages_dir' names is used instead.",
    });
  const cause = IS_FULL.test(message) ? 'its file system is full (No space left on device)' : message;
  return new UserError(`The runtime cannot be unpacked: ${cause}`, { hint: advice });
}

/** Unpacks a runtime as `name` in the shell's `$base`, whole or not at all. */
export async function deploy(
  shell: RemoteShell,
  runtime: Runtime,
  { tools }: Platform,
  { name, advice }: { name: string; advice?: string },
): Promise<void> {
  const isCompressed = tools.includes('gzip');
  try {
    await shell.run(assignments({ name }) + BEGIN_UNPACKING, 'making a folder');
    await shell.feed(await runtime.archive(isCompressed), unpack(isCompressed), 'taking the runtime');
    await shell.run(END_UNPACKING, 'trying the runtime');
  } catch (error) {
    throw error instanceof ScriptError ? explained(error, advice) : error;
  }
}
