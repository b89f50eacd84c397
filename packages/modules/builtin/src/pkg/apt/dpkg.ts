import { type CommandReader, defineFact, linesOf, operand, queryOrFail } from '@saltern/kit';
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

/** A name has its architecture, where that is foreign. */
function entryOf(line: string, native: string) {
  const [name = '', architecture = '', version = '', state = '', provided = ''] = line.split('\t');
  const [selection = '', , status = ''] = state.split(' ');
  const suffix = ['all', '', native].includes(architecture) ? '' : `:${architecture}`;
  const provides = provided.split(', ').map((one) => one.replace(/ .*/, ''));
  return { name: name + suffix, version, selection, status, provides };
}

export const database = defineFact({
  stamp: ({ host: { files } }) => stampOf(files, ['/var/lib/dpkg/status', ...pathsIn(files, '/var/lib/dpkg/updates')]),
  async read(context) {
    const native = await ownArchitecture(context);
    const output = await queryOrFail(context.host.commands, ['dpkg-query', '--show', `--showformat=${LIST_FORMAT}`]);
    const entries = linesOf(output).map((line) => entryOf(line, native));
    const those = (fits: (entry: DpkgEntry) => boolean): Versions =>
      new Map(entries.filter(fits).map(({ name, version }) => [name, [version]]));
    return {
      entries,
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
