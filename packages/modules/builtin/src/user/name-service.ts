import { type GroupAccount, isDirectory, isFile, type ReadOnlyHost, type UserAccount } from '@saltern/kit';
import { UserError } from '@saltern/values';

type Database = 'passwd' | 'group';

/** The sources of nsswitch.conf that ask a server. */
const DIRECTORIES = ['ldap', 'sss', 'winbind', 'nis', 'nisplus', 'hesiod'];
const TIMEOUT_MS = 30_000;

function directoriesOf({ files }: ReadOnlyHost, database: Database): string[] {
  const text = files.read('/etc/nsswitch.conf')?.toString() ?? '';
  const words = new RegExp(`^\\s*${database}\\s*:([^#\\n]*)`, 'm').exec(text)?.[1]?.split(/[\s[\]]+/) ?? [];
  return DIRECTORIES.filter((source) => words.includes(source));
}

/** Distributions list `sss` and `nis` on machines that have never had them. */
async function isSetUp({ files, commands }: ReadOnlyHost, source: string): Promise<boolean> {
  if (source === 'sss') {
    const snippets = isDirectory(files, '/etc/sssd/conf.d') ? files.list('/etc/sssd/conf.d') : [];
    if (!isFile(files, '/etc/sssd/sssd.conf') && !snippets.some((name) => name.endsWith('.conf'))) return false;
  }
  if (source.startsWith('nis') && !isFile(files, '/etc/yp.conf')) return false;
  if (commands.which('ldconfig') === undefined) return false;
  return (await commands.query(['ldconfig', '-p'])).stdout.includes(`libnss_${source}.so.2 `);
}

/** getent ends with 2 both for no such account and for no answer, so the files stand in for a source that gives none. */
async function answers(host: ReadOnlyHost, database: Database, source: string): Promise<boolean> {
  // Red Hat's library says "no such account" while its daemon is stopped.
  if (source === 'sss') {
    const { readProcesses } = await import('../ps/processes.ts');
    if (!readProcesses(host).some(({ name }) => name === 'sssd')) return false;
  }
  const askForRoot = async (sources: string): Promise<number> =>
    (await host.commands.query(['getent', '-s', sources, database, 'root'], { timeoutMs: TIMEOUT_MS })).status;
  return (await askForRoot(`${source} [NOTFOUND=return] files`)) === 2 || (await askForRoot(source)) === 0;
}

/** Fails while a directory is down, whose accounts would seem not to exist. */
export async function requireNameService(host: ReadOnlyHost, database: Database): Promise<void> {
  // Only root may read how a directory is set up, or act on the answer.
  if (host.accounts.filesOnly || host.process.uid !== 0) return;
  for (const source of directoriesOf(host, database)) {
    if (!(await isSetUp(host, source)) || (await answers(host, database, source))) continue;
    throw new UserError(`Cannot tell which accounts exist: the name service '${source}' does not answer`, {
      hint: `Start it, or take it off the line '${database}' of /etc/nsswitch.conf.`,
    });
  }
}

/** For whatever acts on a user's absence: `undefined` only if every source has said so. */
export async function findUser(host: ReadOnlyHost, name: string): Promise<UserAccount | undefined> {
  const user = host.accounts.user(name);
  if (user === undefined) await requireNameService(host, 'passwd');
  return user;
}

export async function findGroup(host: ReadOnlyHost, name: string): Promise<GroupAccount | undefined> {
  const group = host.accounts.group(name);
  if (group === undefined) await requireNameService(host, 'group');
  return group;
}
