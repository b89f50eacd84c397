import { compileGlob, messageOf, UserError } from '@saltern/data';
import type { ReadOnlyHost } from '@saltern/engine';
import type { Archive, ArchiveFormat, Member } from './member.ts';

const TAR_NAME = /\.(tar(\.(gz|bz2|xz|lzma|zst))?|tgz|tbz2?|txz|tlz|tzst)$/i;

export interface Selection {
  /** How many leading parts are cut from each name. A member with no more than that is left out. */
  readonly strip?: number;
  /** Shell patterns, for a member or any folder that it lies in. */
  readonly excludes?: readonly string[];
}

export interface PlacedMember extends Member {
  /** Where it goes, from the destination. Empty for the destination itself. */
  readonly place: string;
  /** For a hard link, where its target went. */
  readonly targetPlace?: string;
}

export function formatOf(source: string, given: string | undefined): ArchiveFormat {
  const name = source.replace(/[?#].*/, '');
  const format = given?.toLowerCase() ?? (TAR_NAME.test(name) ? 'tar' : /\.(zip|rar)$/i.exec(name)?.[1]?.toLowerCase());
  if (format === 'tar' || format === 'zip') return format;
  if (format !== undefined) throw new UserError(`Invalid archive_format '${format}'. Only tar and zip are supported`);
  throw new UserError(
    "Could not guess archive_format from the value of the 'source' argument. " +
      'Please set this archive_format to one of the following: tar, zip',
  );
}

export async function* membersOf({ path, format, password }: Archive, host: ReadOnlyHost): AsyncGenerator<Member> {
  try {
    if (format === 'tar') yield* (await import('./tar.ts')).tarMembers(path, host);
    else yield* (await import('./zip.ts')).zipMembers(path, password);
  } catch (cause) {
    throw new UserError(`Cannot read ${path} as a ${format} file: ${messageOf(cause)}`, { cause });
  }
}

export const partsOf = (name: string): string[] => name.split('/').filter((part) => part !== '');

function placeOf(name: string, strip: number): string | undefined {
  const parts = partsOf(name);
  if (name.startsWith('/') || parts.includes('..')) {
    throw new UserError(`The archive would write outside its folder: ${name}`);
  }
  return parts.length > strip
    ? parts
        .slice(strip)
        .filter((part) => part !== '.')
        .join('/')
    : undefined;
}

/** The members to extract. Throws for one whose name would lead out of the destination. */
export async function* selectedMembers(
  archive: Archive,
  { strip = 0, excludes = [] }: Selection,
  host: ReadOnlyHost,
): AsyncGenerator<PlacedMember> {
  const patterns = excludes.flatMap((text) => [text, `*/${text}`]).map((text) => text.replace(/\/$/, ''));
  const tests = patterns.flatMap((text) => [text, `${text}/*`]).map(compileGlob);
  for await (const member of membersOf(archive, host)) {
    const place = placeOf(member.name, strip);
    if (place === undefined || tests.some((matches) => matches(member.name))) continue;
    if (place === '' && member.kind !== 'directory') throw new UserError(`The archive has a file named ${member.name}`);
    if (member.kind === 'other') throw new UserError(`The archive holds a device or a pipe: ${member.name}`);
    yield { ...member, place, targetPlace: member.kind === 'hardLink' ? placeOf(member.target, strip) : undefined };
  }
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
