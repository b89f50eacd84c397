import { type CommandResult, type CommandRunner, linesOf, operand, type ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { keptAnswer } from '../kept-answers.ts';
import { withGivenLocale } from '../locale.ts';
import { inOwnScope, outwaitLock } from '../locks.ts';
import type { Command, Installable, InstallOptions, PackageManager, Patch, Versions } from '../manager.ts';
import * as rpm from '../rpm.ts';
import { anyHolds, filesUnder, pathsIn, stampOf } from '../stamps.ts';
import { installFlags, listingFlags, repoFlags } from './flags.ts';

const NO_WAITING = '--setopt=exit_on_lock=True';
const DNF = ['dnf', '--assumeyes', '--quiet', NO_WAITING];
const DNF5_LOCKS = '/etc/dnf/versionlock.toml';
const LOCKED_STATUS = 200;
const UPGRADES_STATUS = 100;

const CACHES = ['/var/cache/dnf', '/var/cache/libdnf5'];
const SETTINGS = [
  '/etc/dnf',
  '/etc/yum.repos.d',
  '/etc/yum/repos.d',
  '/etc/yum/vars',
  '/etc/distro.repos.d',
  '/usr/share/dnf5',
];
/** Other folders, or lists that dnf fetches again by itself within a run. */
const UNFORESEEABLE =
  /^\s*((\w*(dir|path|root)|locklist)\s*=\s*(?!\s|\/etc\/dnf\/[\w./-]+$)|metadata_expire\s*=\s*(\d{1,3}s?|\d\d?m)\s*$)/im;

const isLockedOut = ({ status, stderr }: CommandResult): boolean =>
  status === LOCKED_STATUS || /Failed to obtain (the|rpm) transaction lock|already locked by/.test(stderr);

function wordFor({ name, version, file }: Installable): string {
  const { bare, suffix } = rpm.splitArchitecture(operand(name));
  return file ?? (version === undefined ? name : `${bare}-${version}${suffix}`);
}

function wordsFor({ verb, packages, options }: Command): string[] {
  const exact = options.isExact ? ['--setopt=clean_requirements_on_remove=False'] : [];
  const named = packages.map(wordFor);
  if (verb === 'remove') return ['remove', ...exact, ...named];
  if (verb === 'upgrade') return [options.minimal ? 'upgrade-minimal' : 'upgrade', ...installFlags(options), ...named];
  const erasing = options.isExact ? ['--allowerasing', ...exact] : [];
  return [options.reinstall ? 'reinstall' : 'install', ...erasing, ...installFlags(options), ...named];
}

/** The table above dnf's question. dnf 4 writes `replacing name.arch`, and dnf 5 `replacing name arch`. */
export function parseTransaction(output: string, machine: string): Map<string, string> {
  const [gone, come]: [[string, string][], [string, string][]] = [[], []];
  for (const [, verb, rows = ''] of output.matchAll(
    /^(Installing|Upgrading|Downgrading|Removing).*:\n((?: .*\n)*)/gm,
  )) {
    for (const [, name, arch, version = ''] of rows.matchAll(/^ (\S+)\s+(\w+)\s+(?:0:)?(\S+-\S+)\s/gm)) {
      const key = rpm.normalize(`${name}.${arch}`, machine);
      if (verb === 'Removing') gone.push([key, '']);
      else come.push([key, version]);
    }
    for (const [, name, arch] of rows.matchAll(/^ {2,}replacing +(\S+)[. ] *(\w+) +\S+-\S+/gm))
      gone.push([rpm.normalize(`${name}.${arch}`, machine), '']);
  }
  return new Map([...gone, ...come]);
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

  /** The first column is the id in dnf 4 and 5, but for dnf 4's mark of what is installed and dnf 5's heading. */
  async function advisories(...words: string[]): Promise<string[][]> {
    const rows = linesOf(await ask('updateinfo', 'list', ...words)).map((line) =>
      line.replace(/^i? +/, '').split(/ +/),
    );
    return rows.filter(([id]) => id !== 'Name');
  }

  /** `undefined` without the plugin, in which case nothing can be held. */
  async function locks(): Promise<Map<string, string> | undefined> {
    try {
      return parseLocks(await ask('versionlock', 'list'));
    } catch (error) {
      if (error instanceof UserError && /No such command|Unknown argument/.test(error.message)) return undefined;
      throw error;
    }
  }

  const manager: PackageManager = {
    kind: 'dnf',
    ...rpm.openRpm(context),
    downloadFolders: CACHES,
    sourcesStamp: () => stampOf(files, pathsIn(files, '/etc/yum.repos.d')),
    answersStamp() {
      const settings = filesUnder(files, SETTINGS, 2);
      // Another user has a cache of its own.
      if (context.host.process.uid !== 0 || anyHolds(files, settings, UNFORESEEABLE)) return undefined;
      const lists = CACHES.flatMap((cache) => pathsIn(files, cache)).map((repo) => `${repo}/repodata/repomd.xml`);
      const installed = stampOf(files, rpm.USUAL_DATABASE_FILES);
      return installed ? installed + stampOf(files, [...settings, ...lists]) : undefined;
    },
    readHolds: async () => (await keptAnswer(context, manager, 'locks', locks)) ?? new Map(),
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
    async patches(choice) {
      const needed = new Set((await advisories(...repoFlags(choice))).map(([id]) => id));
      const all = await advisories('--all', ...repoFlags(choice));
      return new Map(
        all.map(([id = '', summary = '']): [string, Patch] => [
          id,
          { summary, status: needed.has(id) ? 'needed' : 'applied' },
        ]),
      );
    },
    async readAutomatic() {
      const output = await ask(
        'repoquery',
        '--installed',
        '--disablerepo=*',
        '--queryformat',
        '%{name}.%{arch} %{reason}\n',
      );
      const rows = output.matchAll(/^(\S+) (?:weak.)?dependency$/gim);
      return new Set(Array.from(rows, ([, name = '']) => rpm.normalize(name, machine)));
    },
    async simulate(command) {
      const decline = async (): Promise<CommandResult> => {
        const result = await reader.query(['dnf', '--assumeno', NO_WAITING, ...wordsFor(command)]);
        return /Operation aborted/.test(result.stderr) ? { ...result, status: 0 } : result;
      };
      return parseTransaction(await outwaitLock(context, isLockedOut, decline), machine);
    },
    perform: (commands, command) => run(commands, wordsFor(command), command.options),
    setAutomatic({ commands }, names, isAutomatic) {
      const [dependency, user] = reader.which('dnf5') ? ['dependency', 'user'] : ['remove', 'install'];
      return run(commands, ['mark', isAutomatic ? dependency : user, ...names.map(operand)]);
    },
    async setHold(commands, names, held) {
      if ((await locks()) === undefined) {
        throw new UserError("Holding packages needs dnf's versionlock plugin, which is not installed");
      }
      await run(commands, ['versionlock', held ? 'add' : 'delete', ...names.map(operand)]);
    },
  };
  return manager;
}
