import type { Accounts, GroupAccount, UserAccount } from './accounts.ts';
import type { FileReader } from './files.ts';

type Key = string | number;
type Database = 'passwd' | 'group';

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

/**
 * Answers from the files, each of which is read again whenever its inode, size or time of change is another. The name
 * service, which gives lines of the same form, is asked afresh for the rest.
 */
export function accountsIn(
  files: FileReader,
  paths: Readonly<Record<Database, string>>,
  askNameService?: (database: Database, key: Key) => string,
): Accounts {
  function open<Account>(database: Database, parse: (fields: string[]) => Account) {
    let known = { stamp: '', accounts: new Map<Key, Account>() };
    return (key: Key): Account | undefined => {
      const status = files.status(paths[database]);
      const stamp = `${status?.inode} ${status?.size} ${status?.changedMs}`;
      if (stamp !== known.stamp)
        known = { stamp, accounts: index(files.read(paths[database])?.toString() ?? '', parse) };
      if (known.accounts.has(key) || !askNameService) return known.accounts.get(key);
      return index(askNameService(database, key), parse).values().next().value;
    };
  }
  return { user: open('passwd', parseUser), group: open('group', parseGroup), filesOnly: !askNameService };
}
