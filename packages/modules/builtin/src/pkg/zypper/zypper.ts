import { type CommandResult, type CommandRunner, linesOf, operand, type ReadContext } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { UserError } from '@saltern/values';
import { keptAnswer } from '../kept-answers.ts';
import { withGivenLocale } from '../locale.ts';
import { inOwnScope, outwaitLock } from '../locks.ts';
import type { Command, Installable, InstallOptions, PackageManager, Patch } from '../manager.ts';
import { openRpm, USUAL_DATABASE_FILES } from '../rpm.ts';
import { anyHolds, filesUnder, pathsIn, stampOf } from '../stamps.ts';
import {
  type Attributes,
  elementsOf,
  nameOf,
  parseInfo,
  parseLocks,
  parseRefresh,
  parseSummary,
  unescaped,
} from './output.ts';

const ZYPPER = ['zypper', '--non-interactive', '--no-refresh'];
const AUTOMATIC_FILE = '/var/lib/zypp/AutoInstalled';

/** zypper(8), EXIT CODES. From 100 to 103 it only informs. */
const STATUS = { noRepos: 6, locked: 7, runAgain: 103, notFound: 104, reposSkipped: 106 };

const OTHER_PLACES = /^\s*[\w.]*(dir|path)\s*=/im;
const OTHER_KIND = /^(pattern|patch|product):/;
const DNF_ONLY = ['enablerepo', 'disablerepo', 'disableexcludes', 'exclude', 'setopt', 'minimal'] as const;

/** zypper reads a first `!` or `~` as "remove this", and a `+` as "install this". */
function packageName(name: string): string {
  if (/^[!~+]/.test(operand(name))) throw new UserError(`'${name}' is not a valid package name`);
  return name;
}

const wordFor = ({ name, version, file }: Installable): string =>
  file ?? (version === undefined ? packageName(name) : `${packageName(name)}=${version}`);

function repoFlags(options: InstallOptions, flag = 'repo'): string[] {
  const foreign = DNF_ONLY.find((name) => [options[name]].flat().some(Boolean));
  if (foreign) throw new UserError(`'${foreign}' is for dnf; zypper has only 'fromrepo', and holds`);
  const repo = options.fromrepo ?? options.repo;
  return repo ? [`--${flag}=${repo}`] : [];
}

function installFlags(options: InstallOptions): string[] {
  const recommends = options.no_recommends ? false : options.install_recommends;
  const mayChangeVendor = options.allowvendorchange || options.novendorchange === false;
  return [
    '--auto-agree-with-licenses',
    ...(recommends === undefined ? [] : [recommends ? '--recommends' : '--no-recommends']),
    ...(options.downloadonly || options.download_only ? ['--download-only'] : []),
    ...(mayChangeVendor ? ['--allow-vendor-change'] : options.dist_upgrade ? ['--no-allow-vendor-change'] : []),
  ];
}

/** The options before the verb, the verb, and what follows it. */
function wordsFor({ verb, packages, options }: Command, first: readonly string[] = []): string[] {
  const named = ['--', ...packages.map(wordFor)];
  if (verb === 'remove')
    return ['remove', ...first, '--name', ...(options.isExact ? ['--no-clean-deps'] : []), ...named];
  const [global, flags] = [options.skip_verify ? ['--no-gpg-checks'] : [], [...first, ...installFlags(options)]];
  if (verb === 'upgrade' && options.dist_upgrade && packages.length === 0)
    return [...global, 'dist-upgrade', ...flags, ...repoFlags(options, 'from')];
  if (verb === 'upgrade') return [...global, 'update', ...flags, ...repoFlags(options), ...named];
  return [
    ...[...global, 'install', ...flags, ...repoFlags(options, 'from')],
    // Without it, zypper tries a name first and then what provides it.
    ...(options.resolve_capabilities ? [] : ['--name']),
    ...(packages.some(({ version, file }) => version ?? file) ? ['--oldpackage'] : []),
    ...(options.reinstall ? ['--force'] : []),
    ...(options.isExact ? ['--force-resolution', '--allow-vendor-change'] : []),
    ...named,
  ];
}

/** Gives what zypper printed. `answers` are further statuses that are no failure. */
function outcomeOf(context: ReadContext, attempt: () => Promise<CommandResult>, answers: readonly number[] = []) {
  return outwaitLock(
    context,
    ({ status }) => status === STATUS.locked,
    async () => {
      const result = await attempt();
      const { status, stdout, stderr } = result;
      if (status === STATUS.reposSkipped) context.log.warn(`zypper skipped a repository: ${stderr.trim()}`);
      if ((status >= 100 && status <= STATUS.runAgain) || [STATUS.reposSkipped, ...answers].includes(status))
        return { ...result, status: 0 };
      // The solver's problems are on standard output, and with XML so are all errors.
      const errors = Array.from(
        stdout.matchAll(/<(?:message type="error"|prompt[^>]*>\s*<description)>([^<]*)/g),
        ([, text = '']) => unescaped(text),
      );
      return { ...result, stderr: [stderr, ...(stdout.startsWith('<?xml') ? errors : [stdout])].join('\n') };
    },
  );
}

/** The XML of a command that only looks. */
export const askZypper = (context: ReadContext, ...words: string[]): Promise<string> =>
  outcomeOf(context, () => context.host.commands.query([...ZYPPER, '--xmlout', ...words]), [
    STATUS.notFound,
    STATUS.noRepos,
  ]);

export const readLocks = ({ host }: ReadContext): Map<string, Attributes> =>
  parseLocks(host.files.read('/etc/zypp/locks')?.toString() ?? '');

export function openZypper(context: ReadContext): PackageManager {
  const { files, commands: reader } = context.host;
  const { machine } = context.host.kernel();
  const rpm = openRpm(context);
  const askText = (...words: string[]): Promise<string> =>
    outcomeOf(context, () => reader.query([...ZYPPER, ...words]), [STATUS.notFound, STATUS.noRepos]);
  const search = async (...words: string[]): Promise<Attributes[]> =>
    elementsOf(await askZypper(context, 'search', '--details', ...words), 'solvable');
  const automatic = (): string[] =>
    linesOf(files.read(AUTOMATIC_FILE)?.toString() ?? '').filter((line) => !line.startsWith('#'));

  async function run(commands: CommandRunner, words: readonly string[], options: InstallOptions = {}): Promise<void> {
    const [argv, env] = [inOwnScope(context, [...ZYPPER, '--quiet', ...words]), withGivenLocale(context, options.env)];
    await outcomeOf(context, async () => {
      const result = await commands.run(argv, { env });
      // It has patched itself, and left the rest for a second go.
      return result.status === STATUS.runAgain ? commands.run(argv, { env }) : result;
    });
  }

  async function patches(choice: InstallOptions): Promise<Map<string, Patch>> {
    const updates = elementsOf(await askZypper(context, 'list-patches', '--all', ...repoFlags(choice)), 'update');
    const all = updates.map(({ name = '', summary = '', status }): [string, Patch] => [
      name,
      { summary, status: status === 'applied' || status === 'not-needed' ? status : 'needed' },
    ]);
    // A patch may be listed for each repository, and counts as needed if any of them says so.
    return new Map([...all, ...all.filter(([, { status }]) => status === 'needed')]);
  }

  async function installedOfKind(kind: string): Promise<[string, string[]][]> {
    if (kind === 'patch')
      return [...(await patches({}))].flatMap(([id, { status }]): [string, string[]][] =>
        status === 'needed' ? [] : [[`patch:${id}`, ['1']]],
      );
    const found = (await search('--installed-only', `--type=${kind}`)).filter(({ status }) => status === 'installed');
    return found.map((one) => [nameOf(one, machine), [one.edition as string]]);
  }

  async function simulate(command: Command): Promise<Map<string, string>> {
    const argv = [...ZYPPER, '--xmlout', ...wordsFor(command, ['--dry-run'])];
    return parseSummary(await outcomeOf(context, () => reader.query(argv)), machine);
  }

  const manager: PackageManager = {
    kind: 'zypper',
    ...rpm,
    downloadFolders: ['/var/cache/zypp/packages'],
    sourcesStamp: () => stampOf(files, pathsIn(files, '/etc/zypp/repos.d')),
    answersStamp() {
      const settings = filesUnder(files, ['/etc/zypp', '/usr/etc/zypp'], 2);
      const configured = settings.filter((path) => path.endsWith('.conf'));
      if (context.host.process.env.ZYPP_CONF || anyHolds(files, configured, OTHER_PLACES)) return undefined;
      const installed = stampOf(files, USUAL_DATABASE_FILES);
      return installed
        ? installed + stampOf(files, [...settings, ...filesUnder(files, ['/var/cache/zypp/solv'], 2)])
        : undefined;
    },
    async inventory(named = []) {
      const inventory = await rpm.inventory();
      const others: [string, string[]][] = [];
      for (const kind of new Set(named.flatMap((name) => OTHER_KIND.exec(name)?.[1] ?? []))) {
        const all = await keptAnswer(context, manager, `installed ${kind}`, () => installedOfKind(kind));
        others.push(...all.filter(([name]) => named.includes(name)));
      }
      return others.length > 0 ? { ...inventory, installed: new Map([...inventory.installed, ...others]) } : inventory;
    },
    async readHolds() {
      const names = Array.from(readLocks(context), ([name, { type = 'package' }]) =>
        type === 'package' ? name : `${type}:${name}`,
      );
      return new Map(names.map((name) => [name, name]));
    },
    async refresh({ force, gpgautoimport, repos = [] }) {
      const argv = ['zypper', '--non-interactive', ...(gpgautoimport ? ['--gpg-auto-import-keys'] : []), 'refresh'];
      const refresh = () => reader.query([...argv, ...(force ? ['--force'] : []), '--', ...repos]);
      return parseRefresh(await outcomeOf(context, refresh, [STATUS.noRepos]));
    },
    candidates: async (names, choice) =>
      parseInfo(await askText('info', ...repoFlags(choice), '--', ...names.map(packageName))),
    async available(patterns, choice) {
      const kinds = new Set(patterns.map((pattern) => `--type=${OTHER_KIND.exec(pattern)?.[1] ?? 'package'}`));
      const words = patterns.map((pattern) => packageName(pattern).replace(OTHER_KIND, ''));
      const offers = new Map<string, string[]>();
      for (const found of await search(...kinds, ...repoFlags(choice), '--', ...words)) {
        const name = nameOf(found, machine);
        if (found.repository !== '(System Packages)' && patterns.some((pattern) => matchesGlob(pattern, name)))
          offers.set(name, [...new Set([...(offers.get(name) ?? []), found.edition as string])]);
      }
      return offers;
    },
    async upgrades(options) {
      if (options.dist_upgrade) {
        const effects = await simulate({ verb: 'upgrade', packages: [], options: { ...options, downloadonly: false } });
        return new Map([...effects].filter(([, version]) => version));
      }
      const updates = elementsOf(await askZypper(context, 'list-updates', ...repoFlags(options)), 'update');
      return new Map(updates.map((one) => [nameOf(one, machine), one.edition as string]));
    },
    async unneeded() {
      const rows = (await askText('packages', '--unneeded')).matchAll(/^i\S* *\|.*\| *(\S+) *\| *\S+ *\| *(\S+) *$/gm);
      return [...new Set(Array.from(rows, ([, name = '', arch = '']) => nameOf({ name, arch }, machine)))];
    },
    patches,
    readAutomatic: async () => new Set(automatic()),
    simulate,
    perform: (commands, command) => run(commands, wordsFor(command), command.options),
    // zypper has no command for this.
    async setAutomatic(host, names, isAutomatic) {
      const all = [...automatic().filter((name) => !names.includes(name)), ...(isAutomatic ? names : [])];
      host.files.replace(
        AUTOMATIC_FILE,
        all
          .sort()
          .map((name) => `${name}\n`)
          .join(''),
        { mode: 0o644 },
      );
    },
    setHold: (commands, names, held) =>
      run(commands, [held ? 'addlock' : 'removelock', '--', ...names.map(packageName)]),
  };
  return manager;
}
