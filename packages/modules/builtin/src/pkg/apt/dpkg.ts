import type { CommandReader } from '@saltern/kit';
import { linesOf, operand, queryOrFail } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import type { Inventory, Versions } from '../manager.ts';

export interface DpkgEntry {
  /** With its architecture, where that is foreign. */
  readonly name: string;
  readonly version: string;
  readonly selection: string;
  readonly status: string;
  readonly provides: readonly string[];
}

const LIST_FORMAT = '${Package}\t${Architecture}\t${Version}\t${Status}\t${Provides}\n';

/** Triggers that are still to run do not make a package any less installed. */
export const isInstalled = ({ status }: DpkgEntry): boolean => status === 'installed' || status.startsWith('triggers-');

export async function listPackages(commands: CommandReader, ownArchitecture: string): Promise<DpkgEntry[]> {
  const output = await queryOrFail(commands, ['dpkg-query', '--show', `--showformat=${LIST_FORMAT}`]);
  return linesOf(output).map((line) => {
    const [name = '', architecture = '', version = '', state = '', provides = ''] = line.split('\t');
    const [selection = '', , status = ''] = state.split(' ');
    return {
      name: ['all', '', ownArchitecture].includes(architecture) ? name : `${name}:${architecture}`,
      version,
      selection,
      status,
      provides: provides.split(', ').map((provided) => provided.replace(/ .*/, '')),
    };
  });
}

export function inventoryOf(entries: readonly DpkgEntry[]): Inventory {
  const those = (fits: (entry: DpkgEntry) => boolean): Versions =>
    new Map(entries.filter(fits).map(({ name, version }) => [name, [version]]));
  return {
    installed: those(isInstalled),
    unfinished: those(({ status }) => status === 'unpacked' || status.startsWith('half-')),
    remnants: those(({ status }) => status === 'config-files'),
    toPurge: those((entry) => isInstalled(entry) && entry.selection === 'purge'),
  };
}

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
  const output = await queryOrFail(commands, [
    'dpkg-query',
    '--show',
    `--showformat=${format.join('')}`,
    operand(name),
  ]);
  const values = output.split('\x1f');
  const fields = Object.fromEntries(Object.keys(DESCRIBED).map((key, index) => [key, values[index] || undefined]));
  return { ...fields, description: `${fields.description ?? ''}\n` };
}
