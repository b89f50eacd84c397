import type { Host } from '@saltern/kit';
import { localEntries } from './account-files.ts';

// What shadow-utils' tools would do to their files, for the later states of a preview.

type Database = 'passwd' | 'group' | 'shadow';
export type Fields = Readonly<Record<number, string | number | undefined>>;

const FIRST_ID = 1000;
const LAST_ID = 60_000;
const MEMBERS = 3;

function rewrite({ files }: Host, database: Database, change: (entries: string[][]) => string[][]): void {
  const entries = change(localEntries(files, database));
  files.write(`/etc/${database}`, entries.map((fields) => `${fields.join(':')}\n`).join(''));
}

export const pretendEntry = (host: Host, database: Database, fields: readonly (string | number)[]): void =>
  rewrite(host, database, (entries) => [...entries, fields.map(String)]);

export const pretendRemoval = (host: Host, database: Database, name: string): void =>
  rewrite(host, database, (entries) => entries.filter(([own]) => own !== name));

/** Sets fields of an entry, by their places. */
export const pretendFields = (host: Host, database: Database, name: string, fields: Fields): void =>
  rewrite(host, database, (entries) =>
    entries.map((entry) => (entry[0] === name ? entry.map((old, at) => String(fields[at] ?? old)) : entry)),
  );

/** `change` gets each group's name and members. */
export const pretendMembers = (host: Host, change: (group: string, members: string[]) => readonly string[]): void =>
  rewrite(host, 'group', (entries) =>
    entries.map((entry) =>
      entry.with(
        MEMBERS,
        [...new Set(change(entry[0] as string, entry[MEMBERS]?.split(',').filter(Boolean) ?? []))].join(','),
      ),
    ),
  );

export const pretendGroupsOf = (host: Host, user: string, groups: readonly string[]): void =>
  pretendMembers(host, (group, members) =>
    groups.includes(group) ? [...members, user] : members.filter((one) => one !== user),
  );

/** As the tools choose with the usual login.defs: above the highest, or for the system the highest that is free. */
export function nextId({ files }: Host, database: 'passwd' | 'group', isSystem: boolean): number {
  const taken = localEntries(files, database).map((fields) => Number(fields[2]));
  if (!isSystem) return Math.max(FIRST_ID - 1, ...taken.filter((id) => id < LAST_ID)) + 1;
  let id = FIRST_ID - 1;
  while (taken.includes(id)) id--;
  return id;
}
