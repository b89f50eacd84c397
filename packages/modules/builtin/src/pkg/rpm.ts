import {
  type CommandReader,
  complaintOf,
  defineFact,
  linesOf,
  operand,
  queryOrFail,
  type ReadContext,
  type ReadOnlyHost,
} from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import type { Inventory, PackageManager, VerifyOptions } from './manager.ts';
import { stampOf } from './stamps.ts';
import { rpmOrder } from './version-order.ts';

/** Both rpm and `dnf repoquery` read this format. */
export const LIST_FORMAT = '%{name} %{arch} %{epoch} %{version} %{release}\n';

const ARCHITECTURE = /\.(noarch|x86_64(?:_v\d)?|i[3-6]86|aarch64|armv\w+|ppc(?:64(?:le)?)?|s390x?|riscv64)$/;

export function splitArchitecture(name: string): { readonly bare: string; readonly suffix: string } {
  const suffix = ARCHITECTURE.exec(name)?.[0] ?? '';
  return { bare: name.slice(0, name.length - suffix.length), suffix };
}

export function normalize(name: string, machine: string): string {
  const { bare, suffix } = splitArchitecture(name);
  return suffix === '.noarch' || suffix.startsWith(`.${machine}`) ? bare : name;
}

/** Versions by name, oldest first, with an epoch only where it is not 0. Keys and source packages are left out. */
export function parseVersions(output: string, machine: string): Map<string, string[]> {
  const versions = new Map<string, string[]>();
  for (const line of linesOf(output)) {
    const [name, architecture, epoch = '', upstream, release, more] = line.split(' ');
    if (release === undefined || more !== undefined || name === 'gpg-pubkey' || architecture === 'src') continue;
    const key = normalize(`${name}.${architecture}`, machine);
    const version = `${/^[1-9]/.test(epoch) ? `${epoch}:` : ''}${upstream}-${release}`;
    versions.set(key, [...new Set([...(versions.get(key) ?? []), version])].sort(rpmOrder.compare));
  }
  return versions;
}

const databaseFolder = defineFact({
  command: () => ['rpm', '--eval', '%{_dbpath}'],
  parse: (output) => output.trim(),
  stamp: () => '',
});

/** The files of each of rpm's database formats that a transaction writes and a query does not. */
const databaseFiles = (folder: string): string[] =>
  ['rpmdb.sqlite', 'rpmdb.sqlite-wal', 'Packages', 'Packages.db'].map((name) => `${folder}/${name}`);

/** Where the distributions keep it. */
export const USUAL_DATABASE_FILES = ['/var/lib/rpm', '/usr/lib/sysimage/rpm'].flatMap(databaseFiles);

const database = defineFact({
  stamp: ({ host }, folder: string) => stampOf(host.files, databaseFiles(folder)),
  async read({ host }): Promise<Inventory> {
    const output = await queryOrFail(host.commands, ['rpm', '--query', '--all', '--queryformat', LIST_FORMAT]);
    const installed = parseVersions(output, host.kernel().machine);
    return { installed, unfinished: new Map(), remnants: new Map(), toPurge: new Map() };
  },
});

/** rpm ends with 1 when it finds nothing, and says so on standard output. */
async function query(host: ReadOnlyHost, words: readonly string[]): Promise<string[]> {
  const { status, stdout } = await host.commands.query(['rpm', '--query', '--queryformat', LIST_FORMAT, ...words]);
  return status === 0 ? [...parseVersions(stdout, host.kernel().machine).keys()] : [];
}

const FILE_TYPES: Readonly<Record<string, string>> = { c: 'config', d: 'doc', g: 'ghost', l: 'license', r: 'readme' };

async function alteredFiles(commands: CommandReader, name: string, options: VerifyOptions): Promise<string[]> {
  const flags = (options.verify_options ?? []).map((option) => `--${option}`);
  const result = await commands.query(['rpm', '--verify', ...flags, operand(name)]);
  if (result.status !== 0 && result.stdout === '')
    throw new UserError(`Failed to verify ${name}: ${complaintOf(result)}`);
  const found = [...result.stdout.matchAll(/^(?:missing|[\w.?]{9}) +(?:(\w) )?(\/.*)$/gm)];
  return found.flatMap(([, type = '', path = '']) =>
    options.ignore_types?.includes(FILE_TYPES[type] ?? '') ? [] : path,
  );
}

const DESCRIBED = 'name version release arch group license vendor packager url summary description'.split(' ');

async function describePackage(commands: CommandReader, name: string): Promise<LooseRecord[]> {
  const format = `${DESCRIBED.map((tag) => `%{${tag}}\x1f`).join('')}\x1e`;
  const output = await queryOrFail(commands, ['rpm', '--query', '--queryformat', format, operand(name)]);
  const fieldsOf = (values: string[]) =>
    Object.fromEntries(DESCRIBED.map((tag, at) => [tag, values[at] === '(none)' ? undefined : values[at]]));
  const texts = output.split('\x1e').filter(Boolean);
  const records = texts.map((text) => fieldsOf(text.split('\x1f')));
  return records.sort((a, b) => rpmOrder.compare(`${a.version}-${a.release}`, `${b.version}-${b.release}`));
}

/** What dnf and zypper both leave to rpm. */
export function openRpm(context: ReadContext) {
  const { commands } = context.host;
  const { machine } = context.host.kernel();
  const paths = async (flag: string, names: readonly string[]): Promise<string[]> =>
    linesOf(await queryOrFail(commands, ['rpm', '--query', flag, ...names.map(operand)])).filter((line) =>
      line.startsWith('/'),
    );
  return {
    order: rpmOrder,
    fileSuffix: '.rpm',
    normalize: async (name) => normalize(operand(name), machine),
    inventory: async () => database(context, await databaseFolder(context)),
    providersOf: async (name) => query(context.host, ['--whatprovides', operand(name)]),
    async versionOfFile(path) {
      const output = await queryOrFail(commands, ['rpm', '--query', '--package', '--queryformat', LIST_FORMAT, path]);
      return [...parseVersions(output, machine).values()].flat().join();
    },
    ownerOf: async (path) => (await query(context.host, ['--file', operand(path)]))[0],
    filesOf: (name) => paths('--list', [name]),
    configFilesOf: (names) => paths('--configfiles', names),
    alteredFiles: (name, options) => alteredFiles(commands, name, options),
    describe: (name) => describePackage(commands, name),
  } satisfies Partial<PackageManager>;
}
