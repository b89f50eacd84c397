import type { ReadOnlyHost } from '@saltern/kit';
import { compileGlob } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';
import type { Archive, ArchiveFormat, Member } from './member.ts';
import type { NameKind, Rename } from './transform.ts';

const TAR_NAME = /\.(tar(\.(gz|bz2|xz|lzma|zst|lz|lz4|lzo|Z))?|tgz|tbz2?|txz|tlz|tzst)$/i;

/** Stands for a member, and for all that lies in it. */
export interface MemberPattern {
  readonly text: string;
  readonly isGlob: boolean;
  /** It must match from the beginning of a name, and not only from that of any part. */
  readonly isAnchored: boolean;
}

export interface Selection {
  /** Where there are any, only these are extracted, and each must be there. */
  readonly members?: readonly MemberPattern[];
  /** They are applied in order, and before `strip`. */
  readonly renames?: readonly Rename[];
  /** Folders are left out, and every file goes directly into the destination. */
  readonly flattens?: boolean;
  /** How many leading parts are cut from each name. A member with no more than that is left out. */
  readonly strip?: number;
  readonly excludes?: readonly MemberPattern[];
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
    else yield* (await import('./zip.ts')).zipMembers(path, host, password);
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
  const kept = parts.slice(strip).filter((part) => part !== '.');
  return parts.length > strip ? kept.join('/') : undefined;
}

function matcherOf({ text, isGlob, isAnchored }: MemberPattern): (name: string) => boolean {
  const pattern = (isGlob ? text : text.replace(/[*?[]/g, '[$&]')).replace(/\/+$/, '');
  const starts = isAnchored ? [pattern] : [pattern, `*/${pattern}`];
  const tests = starts.flatMap((start) => [start, `${start}/*`]).map(compileGlob);
  return (name) => tests.some((matches) => matches(name));
}

/** The members to extract. Throws for one whose name would lead out of the destination. */
export async function* selectedMembers(
  archive: Archive,
  { strip = 0, excludes = [], members = [], renames = [], flattens }: Selection,
  host: ReadOnlyHost,
): AsyncGenerator<PlacedMember> {
  const unwanted = excludes.map(matcherOf);
  const wanted = members.map((pattern) => ({ pattern, matches: matcherOf(pattern) }));
  const unmatched = new Set(wanted);
  const renamed = (name: string, kind: NameKind): string => renames.reduce((last, rename) => rename(last, kind), name);
  for await (const member of membersOf(archive, host)) {
    const askedBy = wanted.filter(({ matches }) => matches(member.name));
    for (const one of askedBy) unmatched.delete(one);
    if ((wanted.length > 0 && askedBy.length === 0) || unwanted.some((matches) => matches(member.name))) continue;
    if (flattens && member.kind === 'directory') continue;
    const place = placeOf(renamed(member.name, 'r'), flattens ? partsOf(member.name).length - 1 : strip);
    if (place === undefined) continue;
    if (place === '' && member.kind !== 'directory') throw new UserError(`The archive has a file named ${member.name}`);
    const target = member.kind === 'symlink' ? renamed(member.target, 's') : member.target;
    const targetPlace = member.kind === 'hardLink' ? placeOf(renamed(target, 'h'), strip) : undefined;
    yield { ...member, place, target, targetPlace };
  }
  const [absent] = unmatched;
  if (absent) throw new UserError(`${absent.pattern.text}: Not found in archive`);
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
