import { UserError } from '@saltern/data';
import type { CommandResult, CommandRunner, ReadContext } from '@saltern/engine';
import { linesOf, operand, queryOrFail } from '../../host/checked-commands.ts';
import { inOwnScope, outwaitLock } from '../locks.ts';
import type { Installable, InstallOptions, PackageManager, RepoChoice, Versions } from '../manager.ts';
import { pathsIn, stampOf } from '../stamps.ts';
import { rpmOrder } from '../version-order.ts';
import { describePackage, LIST_FORMAT, normalize, parseVersions, queryRpm, splitArchitecture } from './rpm.ts';

/** The files of each of rpm's database formats that a transaction writes and a query does not. */
const DATABASE_FILES = ['rpmdb.sqlite', 'rpmdb.sqlite-wal', 'Packages', 'Packages.db'];
const DNF = ['dnf', '--assumeyes', '--quiet', '--setopt=exit_on_lock=True'];
const LOCKED_STATUS = 200;

const isLockedOut = ({ status, stderr }: CommandResult): boolean =>
  status === LOCKED_STATUS || /Failed to obtain (the|rpm) transaction lock|already locked by/.test(stderr);

function repoFlags({ fromrepo, enablerepo, disablerepo, disableexcludes }: RepoChoice): string[] {
  const chosen = fromrepo ? { disablerepo: '*', enablerepo: fromrepo } : { disablerepo, enablerepo };
  // dnf 5 has the setting but not the flag, and says `*` where dnf 4 says `all`.
  const setopt = disableexcludes && `disable_excludes=${disableexcludes === 'all' ? 'all,*' : disableexcludes}`;
  return Object.entries({ ...chosen, setopt }).flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
}

function installFlags(options: InstallOptions): string[] {
  return [
    ...repoFlags(options),
    ...(options.skip_verify ? ['--nogpgcheck'] : []),
    ...(options.install_recommends === false ? ['--setopt=install_weak_deps=False'] : []),
    ...(options.downloadonly ? ['--downloadonly'] : []),
  ];
}

function wordFor({ name, version, file }: Installable): string {
  const { bare, suffix } = splitArchitecture(operand(name));
  return file ?? (version === undefined ? name : `${bare}-${version}${suffix}`);
}

const newestOf = (versions: Versions): Map<string, string> =>
  new Map(Array.from(versions, ([name, all]) => [name, all.at(-1) as string]));

/** dnf 4 lists `name-0:1.2-3.*`, and dnf 5 `Package name: name` above `evr = 1.2-3`. With `!`, a version is only barred. */
export function parseLocks(output: string): Set<string> {
  const found = output.matchAll(/^(?:Package name: (\S+)\n\w+ [^!].*|([^\s!]\S*)-\d+:\S+)$/gm);
  return new Set(Array.from(found, ([, named, locked]) => (named ?? locked) as string));
}

export function openDnf(context: ReadContext): PackageManager {
  const { files, commands: reader } = context.host;
  const ask = (...words: string[]): Promise<string> =>
    outwaitLock(context, isLockedOut, () => reader.query([...DNF, ...words]));
  const repoquery = async (...words: string[]): Promise<Versions> =>
    parseVersions(await ask('repoquery', '--queryformat', LIST_FORMAT, ...words));
  const available = (patterns: readonly string[], choice: RepoChoice): Promise<Versions> =>
    repoquery('--available', ...repoFlags(choice), ...patterns.map(operand));
  let databaseFolder: Promise<string> | undefined;

  async function change(commands: CommandRunner, words: string[]): Promise<void> {
    await outwaitLock(context, isLockedOut, () => commands.run(inOwnScope(context, [...DNF, ...words])));
  }

  /** `undefined` without the plugin, in which case nothing can be held. */
  async function locks(): Promise<Set<string> | undefined> {
    try {
      return parseLocks(await ask('versionlock', 'list'));
    } catch (error) {
      if (error instanceof UserError && /No such command|Unknown argument/.test(error.message)) return undefined;
      throw error;
    }
  }

  return {
    kind: 'dnf',
    order: rpmOrder,
    fileSuffix: '.rpm',
    normalize: async (name) => normalize(operand(name)),
    async databaseStamp() {
      databaseFolder ??= queryOrFail(reader, ['rpm', '--eval', '%{_dbpath}']);
      const folder = (await databaseFolder).trim();
      return stampOf(
        files,
        DATABASE_FILES.map((name) => `${folder}/${name}`),
      );
    },
    sourcesStamp: () => stampOf(files, pathsIn(files, '/etc/yum.repos.d')),
    readInventory: async () => ({
      installed: parseVersions(await queryOrFail(reader, ['rpm', '--query', '--all', '--queryformat', LIST_FORMAT])),
      remnants: new Map(),
    }),
    readHolds: async () => (await locks()) ?? new Set(),
    providersOf: async (name) => [...(await queryRpm(reader, ['--whatprovides', operand(name)])).keys()],
    async refresh(choice) {
      await ask('makecache', '--refresh', ...repoFlags(choice));
      return new Map();
    },
    candidates: async (names, choice) => newestOf(await available(names, choice)),
    available,
    upgrades: async (options) => newestOf(await repoquery('--upgrades', ...repoFlags(options))),
    unneeded: async () => [...(await repoquery('--unneeded')).keys()],
    async versionOfFile(path) {
      const output = await queryOrFail(reader, ['rpm', '--query', '--package', '--queryformat', LIST_FORMAT, path]);
      return [...parseVersions(output).values()].flat().join();
    },
    ownerOf: async (path) => [...(await queryRpm(reader, ['--file', operand(path)])).keys()][0],
    filesOf: async (name) =>
      linesOf(await queryOrFail(reader, ['rpm', '--query', '--list', operand(name)])).filter((line) =>
        line.startsWith('/'),
      ),
    describe: (name) => describePackage(reader, name),
    install: (commands, packages, options) =>
      change(commands, [
        options.reinstall ? 'reinstall' : 'install',
        ...installFlags(options),
        ...packages.map(wordFor),
      ]),
    upgrade: (commands, names, options) =>
      change(commands, ['upgrade', ...installFlags(options), ...names.map(operand)]),
    remove: (commands, packages) => change(commands, ['remove', ...packages.map(wordFor)]),
    async setHold(commands, names, held) {
      if ((await locks()) === undefined) {
        throw new UserError("Holding packages needs dnf's versionlock plugin, which is not installed");
      }
      await change(commands, ['versionlock', held ? 'add' : 'delete', ...names.map(operand)]);
    },
  };
}
