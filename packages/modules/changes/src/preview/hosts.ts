import { basename } from 'node:path';
import { type Accounts, accountsIn, type FileReader, type Host, type Storage, withSystemFolders } from '@saltern/host';
import { type Onlooker, pretendReader } from './reader.ts';
import { PretendTree } from './tree.ts';
import { cannotPretend, pretendWriter } from './writer.ts';

const ACCOUNT_FILES = { passwd: '/etc/passwd', group: '/etc/group' };

export interface Listener extends Onlooker {
  /** A program or a server, which know nothing of what was pretended, gave no good answer. */
  wasRefused(): void;
}

export interface PreviewHosts {
  /** For the states as they inspect. What guards, slots and templates do with it is really done, as in any preview. */
  readonly looking: Host;
  /** For their steps. Nothing reaches the machine, and what cannot be pretended throws. */
  readonly pretending: Host;
}

function pretendAccounts(real: Host, files: FileReader, tree: PretendTree, { missed }: Onlooker): Accounts {
  const [onDisk, pretended] = [accountsIn(real.files, ACCOUNT_FILES), accountsIn(files, ACCOUNT_FILES)];
  const arePretended = (): boolean =>
    !tree.isUntouched && Object.values(ACCOUNT_FILES).some((path) => tree.find(path, true).isPretended);
  function lookUp<Account>(key: string | number, ask: (accounts: Accounts) => Account | undefined) {
    // One that only the files on the disk have has been removed.
    const found = arePretended()
      ? (ask(pretended) ?? (ask(onDisk) ? undefined : ask(real.accounts)))
      : ask(real.accounts);
    if (found === undefined) missed(String(key));
    return found;
  }
  return {
    user: (key) => lookUp(key, (accounts) => accounts.user(key)),
    group: (key) => lookUp(key, (accounts) => accounts.group(key)),
    filesOnly: real.accounts.filesOnly,
    arePretended,
  };
}

const forgetful = (storage: Storage): Storage => ({
  ...storage,
  makeFolder: (path) => path,
  write() {},
  copyIn() {},
  append() {},
  remove() {},
  save: cannotPretend,
  openToAppend: cannotPretend,
});

export function previewHosts(real: Host, listener: Listener): PreviewHosts {
  const tree = new PretendTree(real.files, real.process.cwd());
  const reader = pretendReader(tree, real.files, listener);
  const refusing = (error: unknown): never => {
    listener.wasRefused();
    throw error;
  };
  function which(program: string): string | undefined {
    const folders = tree.isUntouched ? [] : withSystemFolders(real.process.env.PATH).split(':');
    const paths = program.includes('/') ? [program] : folders.map((folder) => `${folder}/${program}`);
    const found =
      real.commands.which(program) ??
      paths.find((path) => tree.find(path, true).isPretended && reader.mayAccess(path, 'execute'));
    if (found === undefined) listener.missed(basename(program));
    return found;
  }
  const looking: Host = {
    ...real,
    assumed: new Map(),
    files: { ...real.files, ...reader },
    accounts: pretendAccounts(real, reader, tree, listener),
    commands: {
      ...real.commands,
      which,
      async query(argv, options) {
        const result = await real.commands.query(argv, options).catch(refusing);
        // A status alone is an answer, as that of `test` is.
        if (result.status !== 0 && result.stderr !== '') listener.wasRefused();
        return result;
      },
    },
    network: {
      ...real.network,
      connect: (endpoint, timeoutMs) => real.network.connect(endpoint, timeoutMs).catch(refusing),
      get: (request) => real.network.get(request).catch(refusing),
    },
  };
  const pretending: Host = {
    ...looking,
    files: pretendWriter(tree, reader, real.process),
    commands: { ...looking.commands, run: cannotPretend, launch: cannotPretend },
    network: { ...looking.network, send: cannotPretend, connect: cannotPretend },
    process: { ...real.process, setVariable: cannotPretend, signal: cannotPretend },
    storage: forgetful(real.storage),
  };
  return { looking, pretending };
}
