import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '@saltern/values';
import { withSystemFolders } from '../commands.ts';

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findProgram(program: string, path = process.env.PATH, cwd = '/'): string | undefined {
  const folders = program.includes('/') ? [''] : withSystemFolders(path).split(':');
  return folders.map((folder) => resolve(cwd, folder, program)).find(isExecutable);
}

export function requireProgram(program: string, path?: string, cwd?: string): string {
  const found = findProgram(program, path, cwd);
  if (found === undefined) throw new UserError(`The program '${program}' is not installed, or is not executable`);
  return found;
}
