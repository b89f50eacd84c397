import { readFile } from 'node:fs/promises';
import { ChildEndedError, startPythonHelper } from '@saltern/channel';
import { errorCode, UserError } from '@saltern/values';
import type { AccountState } from './account-state.ts';
import script from './pam.py?raw';

interface Calls {
  check(service: string, username: string, password: string | null): AccountState | null;
}

const TIMEOUT_MS = 30_000;

/** In a process of its own: PAM's modules block, sleep after a failure, and may crash. Nothing for a refusal. */
export async function askPam(service: string, username: string, password?: string): Promise<AccountState | undefined> {
  const child = startPythonHelper<Calls>('python3', script);
  try {
    return (await child.call('check', [service, username, password ?? null], { ms: TIMEOUT_MS })) ?? undefined;
  } catch (error) {
    if (!(error instanceof ChildEndedError)) throw error;
    if (errorCode(error.cause) === 'ENOENT') throw new UserError('The master needs the program python3 for this');
    throw new UserError(`python3 failed: ${child.lastErrorLine() || `it ${error.message}`}`);
  } finally {
    child.close(TIMEOUT_MS);
  }
}

export const isLocalAccount = async (username: string): Promise<boolean> =>
  `\n${await readFile('/etc/passwd', 'utf8')}`.includes(`\n${username}:`);
