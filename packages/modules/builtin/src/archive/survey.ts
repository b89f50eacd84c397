import { createHash } from 'node:crypto';
import { join } from 'node:path';
import {
  attributeChanges,
  type FileReader,
  hasChanges,
  type InspectContext,
  type Owner,
  type Source,
  walk,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import type { ExtractedArgs } from './arguments.ts';
import type { Archive, ArchiveFormat } from './member.ts';
import { collect, type PlacedMember, partsOf, selectedMembers } from './reading.ts';
import type { UnpackOptions } from './unpack.ts';

/** What is known before the archive is opened. */
export interface Job {
  readonly args: ExtractedArgs;
  /** Without a slash at its end, which Salt's comments have. */
  readonly folder: string;
  readonly source: Source;
  /** The source's URL, safe to show. */
  readonly shown: string;
  readonly format: ArchiveFormat;
  readonly options: UnpackOptions;
  readonly owner: Owner;
}

export interface Survey {
  readonly archive: Archive;
  readonly members: readonly PlacedMember[];
  /** The paths that the archive brings directly into the folder. */
  readonly tops: readonly string[];
  /** Places that hold something of another kind than their member. */
  readonly clashes: readonly string[];
  /** Why it must be extracted, as Salt ends its comment; `undefined` if it need not be. */
  readonly reason?: string;
}

function recordPath({ settings, state }: InspectContext, { folder }: Job): string {
  return join(settings.cachedir, 'archive-sums', createHash('sha256').update(`${state.id}\0${folder}`).digest('hex'));
}

/** The digest of the archive that this state extracted last. */
export const lastDigest = (context: InspectContext, job: Job): string | undefined =>
  context.host.storage.read(recordPath(context, job))?.toString();

export const digestOf = async ({ source }: Job): Promise<string> =>
  source.checksum?.digest ?? (await source.fetch()).sha256();

export async function recordDigest(context: InspectContext, job: Job): Promise<void> {
  if (!job.args.source_hash_update && !job.args.skip_files_list_verify) return;
  context.host.storage.write(recordPath(context, job), await digestOf(job), { durable: false });
}

function checkTopLevel(members: readonly PlacedMember[], { folder, shown, options }: Job): void {
  const paths = members.map(({ name, kind }) => ({ kind, parts: partsOf(name).slice(options.strip) }));
  const hasLooseFile = paths.some(({ kind, parts }) => parts.length === 1 && kind !== 'directory');
  if (!hasLooseFile && new Set(paths.map(({ parts }) => parts[0])).size <= 1) return;
  throw new UserError(
    "Archive does not have a single top-level directory. To allow this archive to be extracted, set 'enforce_toplevel' " +
      `to False. To keep the files of ${shown} together, also give them a folder of their own under ${folder}.`,
  );
}

function conditionOf(files: FileReader, path: string, { kind }: PlacedMember): 'present' | 'missing' | 'clash' {
  const found = files.linkStatus(path)?.kind;
  if (found === undefined) return 'missing';
  if (kind === 'directory') return files.status(path)?.kind === 'directory' ? 'present' : 'clash';
  if (kind === 'symlink') return found === 'symlink' ? 'present' : 'clash';
  return found === 'directory' ? 'clash' : 'present';
}

/** Reads the whole archive, so that a damaged or unsafe one is refused before anything is written. */
export async function survey(job: Job, context: InspectContext): Promise<Survey> {
  const { args, folder, source, format, options } = job;
  const archive = { path: (await source.fetch()).localPath, format, password: args.password };
  const members = await collect(selectedMembers(archive, options, context.host));
  if (args.password === undefined && members.some(({ encrypted }) => encrypted)) {
    throw new UserError(
      `Archive ${job.shown} is password-protected, but no password was specified. Please set the 'password' argument.`,
    );
  }
  if (args.enforce_toplevel) checkTopLevel(members, job);
  const conditions = members.map((member) => conditionOf(context.host.files, join(folder, member.place), member));
  const clashes = members.filter((_, index) => conditions[index] === 'clash').map(({ place }) => place);
  const tops = [...new Set(members.flatMap(({ place }) => partsOf(place).slice(0, 1)))].map((top) => join(folder, top));
  const last = args.source_hash_update ? lastDigest(context, job) : undefined;

  let reason = args.overwrite ? '' : undefined;
  if (conditions.some((condition) => condition !== 'present')) reason = ', due to absence of one or more files/dirs';
  else if (last !== undefined && last !== (await digestOf(job))) reason = ', due to source_hash update';
  return { archive, members, tops, clashes, reason };
}

/** What has another owner than the state gives, among these paths and all under them. No link is followed. */
export function wronglyOwned(files: FileReader, paths: readonly string[], owner: Owner): string[] {
  if (owner.user === undefined && owner.group === undefined) return [];
  const entries = paths.flatMap((path) => {
    const status = files.linkStatus(path);
    return status === undefined ? [] : [{ path, status }, ...(status.kind === 'directory' ? walk(files, path) : [])];
  });
  return entries.filter(({ status }) => hasChanges(attributeChanges(status, owner))).map(({ path }) => path);
}
