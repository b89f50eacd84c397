import { type CommandResult, type CommandRunner, linesOf, operand, queryOrFail, type ReadContext } from '@saltern/kit';
import { isGlob, matchesGlob } from '@saltern/text';
import { UserError } from '@saltern/values';
import { withGivenLocale } from '../locale.ts';
import { inOwnScope, outwaitLock } from '../locks.ts';
import type { Command, Installable, InstallOptions, PackageManager } from '../manager.ts';
import { anyHolds, filesUnder, pathsIn, stampOf } from '../stamps.ts';
import { debianOrder } from '../version-order.ts';
import { withStatusAfter } from './assumed-status.ts';
import {
  automaticPackages,
  configFilesOf,
  database,
  describePackage,
  filesOf,
  isInstalled,
  ownArchitecture,
  ownerOf,
  STATUS_FILE,
} from './dpkg.ts';
import {
  parseCandidates,
  parseInstalls,
  parseOffers,
  parseRefresh,
  parseRemovals,
  parseUnreachable,
} from './output.ts';

const UNATTENDED = {
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTBUGS_FRONTEND: 'none',
  APT_LISTCHANGES_FRONTEND: 'none',
  UCF_FORCE_CONFFOLD: '1',
};

/** Without this, apt takes a name that it does not know, such as `php8.1`, for a regular expression. */
const NO_REGEX = ['-o', 'APT::Cmd::Pattern-Only=true'];

const SOURCE_FOLDERS = ['/etc/apt/sources.list.d', '/etc/apt/trusted.gpg.d'];

const STATE_PATHS = [
  '/var/lib/apt/lists',
  '/var/lib/apt/extended_states',
  STATUS_FILE,
  '/var/lib/dpkg/updates',
  '/var/lib/dpkg/arch',
];
const OTHER_PLACES = /^\s*#include|\bRootDir\b|\bDir\s*["{]|\bDir::(Etc|State)/im;

const isLockedOut = ({ stdout, stderr }: CommandResult): boolean =>
  /Could not get lock|locked by another process/.test(stderr || stdout);

/** apt-get reads a last `-` as "remove this", and a first `?` or `~` as a search. */
function packageName(name: string): string {
  if (/^[?~]|-$/.test(operand(name))) throw new UserError(`'${name}' is not a valid package name`);
  return name;
}

const wordFor = ({ name, version, file }: Installable): string =>
  file ?? (version === undefined ? packageName(name) : `${packageName(name)}=${version}`);

const DNF_ONLY = ['enablerepo', 'disablerepo', 'disableexcludes', 'exclude', 'setopt', 'minimal'] as const;

function releaseFlags(options: InstallOptions): string[] {
  const foreign = DNF_ONLY.find((name) => [options[name]].flat().some(Boolean));
  if (foreign) throw new UserError(`'${foreign}' is for dnf; apt has only 'fromrepo', and holds`);
  const release = options.fromrepo ?? options.repo;
  return release ? ['-o', `APT::Default-Release=${release}`] : [];
}

function installFlags(options: InstallOptions): string[] {
  const conffiles = options.force_conf_new ? ['confnew'] : ['confold', 'confdef'];
  return [
    ...conffiles.flatMap((rule) => ['-o', `DPkg::Options::=--force-${rule}`]),
    ...releaseFlags(options),
    ...(options.skip_verify ? ['--allow-unauthenticated'] : []),
    ...(options.install_recommends === undefined
      ? []
      : ['-o', `APT::Install-Recommends=${options.install_recommends}`]),
    ...(options.only_upgrade ? ['--only-upgrade'] : []),
    ...(options.force_yes ? ['--allow-downgrades', '--allow-change-held-packages'] : []),
    ...(options.allow_downgrades ? ['--allow-downgrades'] : []),
    ...(options.downloadonly || options.download_only ? ['--download-only'] : []),
    ...(options.reinstall ? ['--reinstall'] : []),
  ];
}

const upgradeVerb = (options: InstallOptions): string => (options.dist_upgrade ? 'dist-upgrade' : 'upgrade');

function wordsFor({ verb, packages, options }: Command): string[] {
  const start = [...NO_REGEX, ...(options.isExact ? ['--no-auto-remove'] : [])];
  const names = packages.map(({ name }) => packageName(name));
  if (verb === 'remove') return [...start, ...installFlags({}), options.purge ? 'purge' : 'remove', ...names];
  if (verb === 'upgrade' && names.length === 0) return [...start, ...installFlags(options), upgradeVerb(options)];
  if (verb === 'upgrade') return [...start, ...installFlags({ ...options, only_upgrade: true }), 'install', ...names];
  const pinning = packages.some(({ version, file }) => version ?? file) ? ['--allow-downgrades'] : [];
  return [...start, ...installFlags(options), ...pinning, 'install', ...packages.map(wordFor)];
}

export function openApt(context: ReadContext): PackageManager {
  const { files, commands: reader } = context.host;
  const ask = (...argv: string[]): Promise<string> => queryOrFail(reader, argv);
  const entries = async () => (await database(context)).entries;

  async function change(commands: CommandRunner, argv: string[], options: InstallOptions = {}): Promise<void> {
    const conffiles = options.force_conf_new ? { UCF_FORCE_CONFFOLD: undefined, UCF_FORCE_CONFFNEW: '1' } : {};
    const env = { ...withGivenLocale(context, options.env), ...UNATTENDED, ...conffiles };
    await outwaitLock(context, isLockedOut, () => commands.run(inOwnScope(context, argv), { env }));
  }

  return {
    kind: 'apt',
    order: debianOrder,
    fileSuffix: '.deb',
    downloadFolders: ['/var/cache/apt/archives'],
    async normalize(name) {
      const [bare = '', suffix] = packageName(name).split(':');
      return suffix === undefined || ['all', 'any', await ownArchitecture(context)].includes(suffix) ? bare : name;
    },
    sourcesStamp: () =>
      stampOf(files, ['/etc/apt/sources.list', ...SOURCE_FOLDERS.flatMap((one) => pathsIn(files, one))]),
    answersStamp() {
      const settings = filesUnder(files, ['/etc/apt/apt.conf', '/etc/apt/apt.conf.d'], 1);
      if (context.host.process.env.APT_CONFIG || anyHolds(files, settings, OTHER_PLACES)) return undefined;
      return stampOf(files, [...filesUnder(files, ['/etc/apt'], 2), ...filesUnder(files, STATE_PATHS, 1)]);
    },
    inventory: () => database(context),
    readHolds: async () => new Map((await database(context)).held.map((name) => [name, name])),
    providersOf: async (virtual) =>
      (await entries())
        .filter((entry) => isInstalled(entry) && entry.provides.includes(virtual))
        .map(({ name }) => name),
    async refresh({ cache_valid_time, failhard }) {
      const ageMs = Date.now() - (files.status('/var/lib/apt/lists')?.modifiedMs ?? 0);
      if (cache_valid_time && ageMs < cache_valid_time * 1000) return new Map();
      const update = () => reader.query(['apt-get', '-q', 'update'], { env: UNATTENDED });
      const output = await outwaitLock(context, isLockedOut, update);
      const unreachable = failhard ? parseUnreachable(output) : [];
      if (unreachable.length > 0) throw new UserError(`Error getting repos: ${unreachable.join(', ')}`);
      return parseRefresh(output);
    },
    candidates: async (names, choice) =>
      parseCandidates(
        await ask('apt-cache', ...NO_REGEX, ...releaseFlags(choice), 'policy', ...names.map(packageName)),
      ),
    async available(patterns) {
      const known = patterns.some(isGlob) ? linesOf(await ask('apt-cache', 'pkgnames')) : [];
      const names = patterns.flatMap((pattern) =>
        isGlob(pattern) ? known.filter((name) => matchesGlob(pattern, name)) : packageName(pattern),
      );
      const offers = new Map<string, string[]>();
      // In batches, as every package of a distribution would not fit on one command line.
      for (let at = 0; at < names.length; at += 5000) {
        const output = await ask('apt-cache', ...NO_REGEX, 'madison', ...names.slice(at, at + 5000));
        for (const [name, versions] of parseOffers(output)) offers.set(name, versions);
      }
      return offers;
    },
    upgrades: async (options) =>
      parseInstalls(await ask('apt-get', '--simulate', ...releaseFlags(options), upgradeVerb(options))),
    unneeded: async () => parseRemovals(await ask('apt-get', '--simulate', 'autoremove')),
    versionOfFile: async (path) => (await ask('dpkg-deb', '--field', path, 'Version')).trim(),
    ownerOf: (path) => ownerOf(reader, path),
    filesOf: (name) => filesOf(reader, name),
    alteredFiles: () => Promise.reject(new UserError("pkg.verify not implemented: 'pkg_verify' is for dnf")),
    describe: async (name) => [await describePackage(reader, name)],
    configFilesOf: async (names, isPurge) => (isPurge ? configFilesOf(reader, names) : []),
    readAutomatic: () => automaticPackages(context),
    async simulate(command, earlier = new Map()) {
      const output = await withStatusAfter(context, earlier, (flags) =>
        ask('apt-get', '--simulate', ...flags, ...wordsFor(command)),
      );
      return new Map([...parseRemovals(output).map((name) => [name, ''] as const), ...parseInstalls(output)]);
    },
    perform: (commands, command) => change(commands, ['apt-get', '-q', '-y', ...wordsFor(command)], command.options),
    setAutomatic: ({ commands }, names, isAutomatic) =>
      change(commands, ['apt-mark', ...NO_REGEX, isAutomatic ? 'auto' : 'manual', ...names.map(packageName)]),
    setHold: (commands, names, held) =>
      change(commands, ['apt-mark', ...NO_REGEX, held ? 'hold' : 'unhold', ...names.map(packageName)]),
  };
}
