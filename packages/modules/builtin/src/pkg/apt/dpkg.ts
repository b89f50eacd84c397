import { type CommandReader, defineFact, linesOf, operand, queryOrFail, type ReadContext } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import type { Versions } from '../manager.ts';
import { pathsIn, stampOf } from '../stamps.ts';

const LIST_FORMAT = '${Package}\t${Architecture}\t${Version}\t${Status}\t${Provides}\n';

type DpkgEntry = ReturnType<typeof entryOf>;

/** Triggers that are still to run do not make a package any less installed. */
export const isInstalled = ({ status }: DpkgEntry): boolean => status === 'installed' || status.startsWith('triggers-');

export const ownArchitecture = defineFact({
  command: () => ['dpkg', '--print-architecture'],
  parse: (output) => output.trim(),
  stamp: () => '',
});

const HELD_OFF = 'Status: hold ok not-installed';

export const STATUS_FILE = '/var/lib/dpkg/status';

/** A name has its architecture, where that is foreign. */
const fullName = (name: string, architecture: string, native: string): string =>
  ['all', '', native].includes(architecture) ? name : `${name}:${architecture}`;

export const stanzasOf = (text = ''): string[] => text.split(/\n{2,}/).filter((stanza) => stanza.trim() !== '');

export function nameIn(stanza: string, native: string): string {
  const [name = '', architecture = ''] = [/^Package: (\S+)/m, /^Architecture: (\S+)/m].map(
    (field) => field.exec(stanza)?.[1],
  );
  return fullName(name, architecture, native);
}

/** `apt-mark showauto` reads the same file, after all the package lists. */
export async function automaticPackages(context: ReadContext): Promise<Set<string>> {
  const native = await ownArchitecture(context);
  const stanzas = stanzasOf(context.host.files.read('/var/lib/apt/extended_states')?.toString());
  return new Set(stanzas.filter((one) => /^Auto-Installed: 1/m.test(one)).map((one) => nameIn(one, native)));
}

export async function configFilesOf(commands: CommandReader, names: readonly string[]): Promise<string[]> {
  const output = await queryOrFail(commands, [
    'dpkg-query',
    '--show',
    '--showformat=${Conffiles}\n',
    ...names.map(operand),
  ]);
  return Array.from(output.matchAll(/^ (\/.*?) (?:[\da-f]{32}|newconffile)/gm), ([, path]) => path as string);
}

function entryOf(line: string, native: string) {
  const [name = '', architecture = '', version = '', state = '', provided = ''] = line.split('\t');
  const [selection = '', , status = ''] = state.split(' ');
  const provides = provided.split(', ').map((one) => one.replace(/ .*/, ''));
  return { name: fullName(name, architecture, native), version, selection, status, provides };
}

export const database = defineFact({
  stamp: ({ host: { files } }) => stampOf(files, [STATUS_FILE, ...pathsIn(files, '/var/lib/dpkg/updates')]),
  async read(context) {
    const native = await ownArchitecture(context);
    const output = await queryOrFail(context.host.commands, ['dpkg-query', '--show', `--showformat=${LIST_FORMAT}`]);
    const entries = linesOf(output).map((line) => entryOf(line, native));
    const those = (fits: (entry: DpkgEntry) => boolean): Versions =>
      new Map(entries.filter(fits).map(({ name, version }) => [name, [version]]));
    // dpkg-query leaves out a package that is held before it was ever installed.
    const status = context.host.files.read(STATUS_FILE);
    const barred = status?.includes(HELD_OFF)
      ? stanzasOf(status.toString()).filter((one) => one.includes(HELD_OFF))
      : [];
    const held = entries.flatMap(({ name, selection }) => (selection === 'hold' ? name : []));
    return {
      entries,
      held: [...held, ...barred.map((stanza) => nameIn(stanza, native))],
      installed: those(isInstalled),
      unfinished: those(({ status }) => status === 'unpacked' || status.startsWith('half-')),
      remnants: those(({ status }) => status === 'config-files'),
      toPurge: those((entry) => isInstalled(entry) && entry.selection === 'purge'),
    };
  },
});

export async function ownerOf(commands: CommandReader, path: string): Promise<string | undefined> {
  const pattern = operand(path).replace(/[*?[\\]/g, '\\$&');
  const output = await queryOrFail(commands, ['dpkg-query', '--search', pattern], { allow: [1] });
  const line = linesOf(output).find((found) => !/^(local )?diversion /.test(found));
  return line && /^[^:,]+/.exec(line)?.[0];
}

export async function filesOf(commands: CommandReader, name: string): Promise<string[]> {
  const output = await queryOrFail(commands, ['dpkg-query', '--listfiles', operand(name)]);
  return linesOf(output).filter((line) => line.startsWith('/'));
}

const DESCRIBED = {
  name: 'Package',
  version: 'Version',
  arch: 'Architecture',
  packager: 'Maintainer',
  source: 'source:Package',
  group: 'Section',
  url: 'Homepage',
  description: 'Description',
};

export async function describePackage(commands: CommandReader, name: string): Promise<LooseRecord> {
  const format = Object.values(DESCRIBED).map((field) => `\${${field}}\x1f`);
  const argv = ['dpkg-query', '--show', `--showformat=${format.join('')}`, operand(name)];
  const values = (await queryOrFail(commands, argv)).split('\x1f');
  const fields = Object.fromEntries(Object.keys(DESCRIBED).map((key, index) => [key, values[index] || undefined]));
  return { ...fields, description: `${fields.description ?? ''}\n` };
}
