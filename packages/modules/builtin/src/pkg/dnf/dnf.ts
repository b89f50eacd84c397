import { type CommandResult, type CommandRunner, linesOf, operand, queryOrFail, type ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { withGivenLocale } from '../locale.ts';
import { inOwnScope, outwaitLock } from '../locks.ts';
import type { Installable, InstallOptions, PackageManager, Versions } from '../manager.ts';
import { pathsIn, stampOf } from '../stamps.ts';
import { rpmOrder } from '../version-order.ts';
import { installFlags, listingFlags, repoFlags } from './flags.ts';
import * as rpm from './rpm.ts';

const DNF = ['dnf', '--assumeyes', '--quiet', '--setopt=exit_on_lock=True'];
const DNF5_LOCKS = '/etc/dnf/versionlock.toml';
const LOCKED_STATUS = 200;
const UPGRADES_STATUS = 100;

const isLockedOut = ({ status, stderr }: CommandResult): boolean =>
  status === LOCKED_STATUS || /Failed to obtain (the|rpm) transaction lock|already locked by/.test(stderr);

function wordFor({ name, version, file }: Installable): string {
  const { bare, suffix } = rpm.splitArchitecture(operand(name));
  return file ?? (version === undefined ? name : `${bare}-${version}${suffix}`);
}

/** The newest version of each package in dnf's columns, in which a long name pushes the rest to the next line. */
export function parseListing(output: string, machine: string): Map<string, string> {
  const rows = output.matchAll(/^(\S+)\.(\w+)\s+(?:(\d+):)?(\S+)-(\S+)\s/gm);
  const versions = rpm.parseVersions(Array.from(rows, (row) => row.slice(1).join(' ')).join('\n'), machine);
  return new Map(Array.from(versions, ([name, all]) => [name, all.at(-1) as string]));
}

/** dnf 4 lists `name-0:1.2-3.*`, and dnf 5 `Package name: name` above `evr = 1.2-3`. With `!`, a version is only barred. */
export function parseLocks(output: string): Map<string, string> {
  const found = output.matchAll(/^(?:Package name: (\S+)\n\w+ [^!\s]+ (.*)|([^\s!]\S*)-\d+:\S+)$/gm);
  return new Map(
    Array.from(found, ([line, named, version = '', locked = '']) =>
      named ? [named, `${named}-${version.includes(':') ? '' : '0:'}${version}.*`] : [locked, line],
    ),
  );
}

/** dnf 5 lists the upgrades of packages that are locked to one version, and then leaves them out. */
export function withoutPinned(upgrades: Map<string, string>, locks: string): Map<string, string> {
  const pins = new Map(
    Array.from(locks.matchAll(/^Package name: (\S+)\nevr = (?:0:)?(\S+)$/gm), ([, name, evr]) => [name, evr]),
  );
  return new Map([...upgrades].filter(([name, version]) => (pins.get(name) ?? version) === version));
}

export function openDnf(context: ReadContext): PackageManager {
  const { files, commands: reader } = context.host;
  const { machine } = context.host.kernel();
  const ask = (...words: string[]): Promise<string> =>
    outwaitLock(context, isLockedOut, () => reader.query([...DNF, ...words]));
  const repoquery = async (...words: string[]): Promise<Versions> =>
    rpm.parseVersions(await ask('repoquery', '--queryformat', rpm.LIST_FORMAT, ...words), machine);

  /** Unlike `repoquery`, dnf's listings go by the priorities of the repositories, as its transactions do. */
  async function listed(...words: string[]): Promise<Map<string, string>> {
    const list = async (): Promise<CommandResult> => {
      const result = await reader.query([...DNF, ...words]);
      const isAnswer = result.status === UPGRADES_STATUS || /No matching packages to list/i.test(result.stderr);
      return isAnswer ? { ...result, status: 0 } : result;
    };
    return parseListing(await outwaitLock(context, isLockedOut, list), machine);
  }

  async function run(commands: CommandRunner, words: string[], options: InstallOptions = {}): Promise<void> {
    const env = withGivenLocale(context, options.env);
    await outwaitLock(context, isLockedOut, () => commands.run(inOwnScope(context, [...DNF, ...words]), { env }));
  }

  const change = (commands: CommandRunner, verb: string, words: string[], options: InstallOptions): Promise<void> =>
    run(commands, [verb, ...installFlags(options), ...words], options);

  /** `undefined` without the plugin, in which case nothing can be held. */
  async function locks(): Promise<Map<string, string> | undefined> {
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
    normalize: async (name) => rpm.normalize(operand(name), machine),
    sourcesStamp: () => stampOf(files, pathsIn(files, '/etc/yum.repos.d')),
    inventory: async () => rpm.database(context, await rpm.databaseFolder(context)),
    readHolds: async () => (await locks()) ?? new Map(),
    providersOf: async (name) => rpm.query(context.host, ['--whatprovides', operand(name)]),
    async refresh(choice) {
      await ask('makecache', '--refresh', ...repoFlags(choice));
      return new Map();
    },
    candidates: (names, choice) => listed('list', '--available', ...repoFlags(choice), ...names.map(operand)),
    available: (patterns, choice) => repoquery('--available', ...repoFlags(choice), ...patterns.map(operand)),
    async upgrades(options) {
      const upgrades = await listed('check-update', ...listingFlags(options));
      const mayHoldLocks = upgrades.size > 0 && reader.which('dnf5') && files.status(DNF5_LOCKS);
      return mayHoldLocks ? withoutPinned(upgrades, await ask('versionlock', 'list')) : upgrades;
    },
    unneeded: async () => [...(await repoquery('--unneeded')).keys()],
    async versionOfFile(path) {
      const output = await queryOrFail(reader, ['rpm', '--query', '--package', '--queryformat', rpm.LIST_FORMAT, path]);
      return [...rpm.parseVersions(output, machine).values()].flat().join();
    },
    ownerOf: async (path) => (await rpm.query(context.host, ['--file', operand(path)]))[0],
    filesOf: async (name) =>
      linesOf(await queryOrFail(reader, ['rpm', '--query', '--list', operand(name)])).filter((line) =>
        line.startsWith('/'),
      ),
    alteredFiles: (name, options) => rpm.alteredFiles(reader, name, options),
    describe: (name) => rpm.describePackage(reader, name),
    install: (commands, packages, options) =>
      change(commands, options.reinstall ? 'reinstall' : 'install', packages.map(wordFor), options),
    upgrade: (commands, names, options) =>
      change(commands, options.minimal ? 'upgrade-minimal' : 'upgrade', names.map(operand), options),
    remove: (commands, packages, options) => run(commands, ['remove', ...packages.map(wordFor)], options),
    async setHold(commands, names, held) {
      if ((await locks()) === undefined) {
        throw new UserError("Holding packages needs dnf's versionlock plugin, which is not installed");
      }
      await run(commands, ['versionlock', held ? 'add' : 'delete', ...names.map(operand)]);
    },
  };
}
