import { type FileReader, linesOf, queryOrFail, type ReadOnlyHost } from '@saltern/kit';
import { requireNameService } from './name-service.ts';

const isEntry = (line: string): boolean => /^[^#+\s:-][^:]*:/.test(line);

/**
 * The fields of each entry of /etc/passwd, /etc/group or /etc/shadow: the accounts that the tools can change. With
 * `holding`, only of those that have this text somewhere, which spares a state the parsing of every other account.
 */
export function localEntries(files: FileReader, database: 'passwd' | 'group' | 'shadow', holding = ''): string[][] {
  const lines = (files.read(`/etc/${database}`)?.toString() ?? '').split('\n');
  return lines.filter((line) => line.includes(holding) && isEntry(line)).map((line) => line.split(':'));
}

/** The password field of /etc/passwd or /etc/group, which is `x` wherever there is a shadow file. */
export function passwordField(files: FileReader, database: 'passwd' | 'group', name: string): string {
  return localEntries(files, database, name).find(([own]) => own === name)?.[1] ?? '*';
}

/** Every name that the name service will list, those of a directory included. */
export async function listedNames(host: ReadOnlyHost, database: 'passwd' | 'group'): Promise<string[]> {
  const { commands, accounts, files } = host;
  if (accounts.filesOnly) return localEntries(files, database).map(([name = '']) => name);
  await requireNameService(host, database);
  const lines = linesOf(await queryOrFail(commands, ['getent', database]));
  return [...new Set(lines.map((line) => line.slice(0, line.indexOf(':'))))];
}
