import { spawnSync } from 'node:child_process';
import { errorCode, UserError } from '@saltern/values';
import { accountsIn } from '../account-files.ts';
import type { Accounts } from '../accounts.ts';
import { localReader } from './file-reader.ts';

const NAME_SERVICE_TIMEOUT_MS = 30_000;

function askNameService(database: string, key: string | number): string {
  // getent would take a name of digits for a number, and no name at all for every account.
  if (typeof key === 'string' && /^[\d\s+-]*$|\0/.test(key)) return '';
  const options = { encoding: 'utf8', timeout: NAME_SERVICE_TIMEOUT_MS } as const;
  const { stdout, status, error } = spawnSync('getent', ['--', database, String(key)], options);
  // Status 2 is for no such account, but also for a directory that is down, which user/name-service.ts tells apart.
  if (status === 0 || status === 2 || errorCode(error) === 'ENOENT') return stdout ?? '';
  throw new UserError(
    `The name service did not answer for '${key}': ${error?.message ?? `getent ended with ${status}`}`,
  );
}

export function openAccounts(passwdFile: string, groupFile: string, hasNameService = true): Accounts {
  return accountsIn(localReader, { passwd: passwdFile, group: groupFile }, hasNameService ? askNameService : undefined);
}

export const localAccounts: Accounts = openAccounts('/etc/passwd', '/etc/group');
