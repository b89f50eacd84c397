import { spawnSync } from 'node:child_process';
import { errorCode, UserError } from '@saltern/values';
import type { Accounts, GroupAccount, UserAccount } from '../accounts.ts';
import { localReader } from './file-reader.ts';

type Key = string | number;

const NAME_SERVICE_TIMEOUT_MS = 30_000;

const ACCOUNT_LINE = /^[^#+:\s-][^:]*:[^:]*:\d+:/;

function parseUser([name = '', , uid, gid, gecos = '', home = '', shell = '']: string[]): UserAccount {
  return { name, uid: Number(uid), gid: Number(gid), gecos, home, shell };
}

function parseGroup([name = '', , gid, members = '']: string[]): GroupAccount {
  return { name, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

function index<Account>(text: string, parse: (fields: string[]) => Account): Map<Key, Account> {
  const accounts = new Map<Key, Account>();
  // The first line for a name or a number wins, so it is put in last.
  for (const line of text.split('\n').reverse()) {
    if (!ACCOUNT_LINE.test(line)) continue;
    const fields = line.split(':');
    const account = parse(fields);
    accounts.set(fields[0] as string, account).set(Number(fields[2]), account);
  }
  return accounts;
}

function askNameService(database: string, key: Key): string {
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

/** Answers from the file, which is read again whenever it has changed, and asks the name service afresh for the rest. */
function openDatabase<Account>(
  database: string,
  file: string,
  parse: (fields: string[]) => Account,
  hasNameService: boolean,
): (key: Key) => Account | undefined {
  let version: string | undefined;
  let inFile = new Map<Key, Account>();
  return (key) => {
    const status = localReader.status(file);
    const current = `${status?.inode} ${status?.size} ${status?.changedMs}`;
    if (current !== version) {
      version = current;
      inFile = index(localReader.read(file)?.toString() ?? '', parse);
    }
    if (inFile.has(key) || !hasNameService) return inFile.get(key);
    const [account] = index(askNameService(database, key), parse).values();
    return account;
  };
}

export function openAccounts(passwdFile: string, groupFile: string, hasNameService = true): Accounts {
  return {
    user: openDatabase('passwd', passwdFile, parseUser, hasNameService),
    group: openDatabase('group', groupFile, parseGroup, hasNameService),
    filesOnly: !hasNameService,
  };
}

export const localAccounts: Accounts = openAccounts('/etc/passwd', '/etc/group');
