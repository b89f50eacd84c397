import { spawnSync } from 'node:child_process';
import type { Accounts, GroupAccount, UserAccount } from '@saltern/engine';
import { localReader } from './file-reader.ts';

type Key = string | number;

/** How long an answer of the name service is used. Unlike the files, it has nothing that tells of a change. */
const FOUND_MS = 30_000;
const NOT_FOUND_MS = 1000;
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
  return spawnSync('getent', ['--', database, String(key)], options).stdout ?? '';
}

/** Answers from the file, which is read again whenever it has changed, and asks the name service for the rest. */
function openDatabase<Account>(
  database: string,
  file: string,
  parse: (fields: string[]) => Account,
): (key: Key) => Account | undefined {
  let version: string | undefined;
  let inFile = new Map<Key, Account>();
  const answers = new Map<Key, { account: Account | undefined; untilMs: number }>();
  return (key) => {
    const status = localReader.status(file);
    const current = `${status?.inode} ${status?.size} ${status?.changedMs}`;
    if (current !== version) {
      version = current;
      inFile = index(localReader.read(file)?.toString() ?? '', parse);
      answers.clear();
    }
    if (inFile.has(key)) return inFile.get(key);
    const known = answers.get(key);
    if (known && known.untilMs > Date.now()) return known.account;
    const [account] = index(askNameService(database, key), parse).values();
    answers.set(key, { account, untilMs: Date.now() + (account ? FOUND_MS : NOT_FOUND_MS) });
    return account;
  };
}

export function openAccounts(passwdFile: string, groupFile: string): Accounts {
  return { user: openDatabase('passwd', passwdFile, parseUser), group: openDatabase('group', groupFile, parseGroup) };
}

export const localAccounts: Accounts = openAccounts('/etc/passwd', '/etc/group');
