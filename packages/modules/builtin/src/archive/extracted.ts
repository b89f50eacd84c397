import { isAbsolute, join, normalize } from 'node:path';
import {
  type Applied,
  type ApplyContext,
  defineState,
  downloadPath,
  expandHome,
  findOwner,
  forgetDownload,
  hasChecksum,
  type InspectContext,
  isDirectory,
  isWithin,
  makeFolders,
  openSource,
  type Plan,
  refused,
  removablePath,
  type Step,
  settled,
  transparent,
  withoutEndSlash,
  withoutPassword,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { type ExtractedArgs, extractedArgs } from './arguments.ts';
import { parseOptions } from './options.ts';
import { formatOf } from './reading.ts';
import { digestOf, type Job, lastDigest, recordDigest, type Survey, survey, wronglyOwned } from './survey.ts';
import { unpack } from './unpack.ts';

const PRESENT = 'All files in archive are already present';
const NEW_OWNER = { 'updated ownership': true };

/** Without a survey, the archive has still to be downloaded, which a preview does not do. */
type Extraction = { readonly job: Job; readonly survey?: Survey };
type Facts = { readonly skipped: string } | (Extraction & { readonly needsOwner?: boolean });

const ownedPaths = ({ args }: Job, { tops }: Survey): readonly string[] =>
  args.enforce_ownership_on === undefined ? tops : [withoutEndSlash(normalize(args.enforce_ownership_on))];

function folderOf(args: ExtractedArgs, { host }: InspectContext): string {
  const folder = withoutEndSlash(normalize(expandHome(args.name, host)));
  if (!isAbsolute(folder)) throw new UserError(`${args.name} is not an absolute path`);
  if (host.files.status(folder) && !isDirectory(host.files, folder)) {
    throw new UserError(`${folder} exists and is not a directory`);
  }
  // Throws for a link that a user planted, in a preview too.
  host.files.realPath(folder);
  if (args.clean && args.clean_parent) throw new UserError("Only one of 'clean' and 'clean_parent' can be set to True");
  if (args.clean_parent) removablePath(folder, host);
  if (args.enforce_ownership_on !== undefined && !isWithin(folder, normalize(args.enforce_ownership_on))) {
    throw new UserError(`Value for 'enforce_ownership_on' must be within ${folder}`);
  }
  return folder;
}

async function inspect(args: ExtractedArgs, context: InspectContext): Promise<Facts> {
  const { files, accounts } = context.host;
  const folder = folderOf(args, context);
  if (args.if_missing && files.status(args.if_missing)) return { skipped: `Path ${args.if_missing} exists` };
  const source = await openSource(context, args, folder);
  const format = formatOf(source.url, args.archive_format);
  const ignoresModes = format === 'zip' && !args.extract_perms;
  const options = { ...parseOptions(args.options, format), ...(ignoresModes && { modes: 'ignored' as const }) };
  const owner = findOwner(accounts, args);
  const job: Job = { args, folder, source, shown: withoutPassword(source.url), format, options, owner };

  const isRemote = source.location.kind === 'remote';
  const maySkip = args.skip_files_list_verify && !args.overwrite && (source.checksum !== undefined || !isRemote);
  if (maySkip && isDirectory(files, folder) && lastDigest(context, job) === (await digestOf(job))) {
    const why =
      'existing source sum is the same as the expected one and skip_files_list_verify argument was set to True';
    return { skipped: `Archive ${job.shown} ${why}. Extraction is not needed` };
  }
  if (isRemote && !(source.checksum && hasChecksum(files, downloadPath(context, source.url), source.checksum)))
    return { job };
  const found = await survey(job, context);
  if (found.reason === undefined) await recordDigest(context, job);
  return { job, survey: found, needsOwner: wronglyOwned(files, ownedPaths(job, found), job.owner).length > 0 };
}

function clashOf({ args, folder }: Job, { clashes }: Survey): string | undefined {
  if (clashes.length === 0 || args.force || args.clean || args.clean_parent) return undefined;
  return (
    `The below paths (relative to ${join(folder, '/')}) exist, but are the incorrect type (file instead of directory, ` +
    "symlink instead of file, etc.). To proceed with extraction, set 'force' to True. Note that this will remove these " +
    `paths before extracting.\n\n${clashes.map((place) => `- ${place}`).join('\n')}`
  );
}

function preview({ args, folder, shown, source }: Job, found: Survey | undefined): string {
  if (found && found.reason === undefined) return `${PRESENT}. Their ownership would be updated`;
  if (found === undefined || source.location.kind !== 'local') {
    return `Archive ${shown} would be cached (if necessary) and checked to discover if extraction is needed`;
  }
  const cleaning = args.clean || args.clean_parent ? ', after cleaning destination path(s)' : '';
  return `Archive ${shown} would be extracted to ${join(folder, '/')}${cleaning}${found.reason}`;
}

function plan(_args: ExtractedArgs, facts: Facts): Plan<Step & Extraction> {
  if ('skipped' in facts) return settled(facts.skipped);
  const { job, survey: found, needsOwner } = facts;
  const clash = found && clashOf(job, found);
  if (clash) return refused(clash);
  if (found && found.reason === undefined && !needsOwner) return settled(PRESENT);
  const unmet = job.owner.missing?.replaceAll('is not available', 'does not exist').trim();
  return { steps: [{ job, survey: found }], would: preview(job, found), did: PRESENT, unmet };
}

/** Gives the paths that it removed. */
function clear({ args, folder }: Job, { tops, clashes }: Survey, { host: { files } }: ApplyContext): string[] {
  const paths = args.clean_parent ? [folder] : args.clean ? tops : clashes.map((place) => join(folder, place));
  return paths.flatMap((path) => {
    const kind = files.linkStatus(path)?.kind;
    if (kind === undefined) return [];
    if (path === folder) files.remove(path);
    else files.beneath(folder, path, (pinned) => files.remove(pinned));
    return [kind === 'directory' ? `${path}/` : path];
  });
}

function giveOwner(job: Job, found: Survey, { host: { files } }: ApplyContext): typeof NEW_OWNER | undefined {
  const paths = wronglyOwned(files, ownedPaths(job, found), job.owner);
  // A folder last, since a hard link in another user's folder counts as that user's doing.
  for (const path of paths.toReversed())
    files.beneath(job.folder, path, (pinned) => files.setLinkAttributes(pinned, job.owner));
  return paths.length > 0 ? NEW_OWNER : undefined;
}

async function extract(job: Job, found: Survey, context: ApplyContext): Promise<Applied> {
  const { args, folder, shown, format, options } = job;
  const removed = clear(job, found, context);
  const isNew = !isDirectory(context.host.files, folder);
  makeFolders(context.host.files, folder, job.owner);
  await unpack(found.archive, folder, options, context.host);
  // Salt lists a tar file's folders with their slash only when it runs tar itself, which it does for any option.
  const names = found.members.map(({ name }) => (format === 'tar' && !args.options ? withoutEndSlash(name) : name));
  const trimmed = args.trim_output ? `. Output was trimmed to ${args.trim_output} number of lines` : '';
  return {
    comment: `${shown} extracted to ${join(folder, '/')}${found.reason}${trimmed}`,
    changes: {
      removed: removed.length > 0 ? removed : undefined,
      directories_created: isNew ? [join(folder, '/')] : undefined,
      extracted_files: names.slice(0, args.trim_output),
      ...giveOwner(job, found, context),
    },
  };
}

async function apply({ job, survey: known }: Step & Extraction, context: ApplyContext): Promise<Applied> {
  if (context.host.assumed) throw new UserError('A preview unpacks nothing');
  try {
    const found = known ?? (await survey(job, context));
    const clash = clashOf(job, found);
    if (clash) return { failed: true, comment: clash };
    const applied =
      found.reason === undefined ? { changes: giveOwner(job, found, context) } : await extract(job, found, context);
    await recordDigest(context, job);
    return applied;
  } finally {
    if ((job.args.keep_source ?? job.args.keep) === false) forgetDownload(context, job.source.url);
  }
}

const extracted = defineState({
  doc: `Ensures that all the files of a tar or zip archive are in a directory, and extracts it if any is missing. Nothing is written outside that directory.

Saltern reads tar, zip and gzip itself. Any other compression, such as bzip2, xz or zstd, needs its program on the minion. There is no rar. A zip file may have a traditional password, but not AES or Deflate64.

The whole archive is read before anything is written, and one with an absolute name or a \`..\` is refused. A symbolic link under \`name\` is followed only if it stays inside. A member that would pass through any other stops the extraction. Each file appears whole, but as with tar it is not synced.`,
  examples: [
    '/opt:\n  archive.extracted:\n    - source: salt://app/app-2.1.tar.gz\n    - user: app',
    `/opt/shop:
  archive.extracted:
    - source: https://example.com/shop-2.1.tar.gz
    - source_hash: https://example.com/SHA256SUMS
    - options: --strip-components=1
    - enforce_toplevel: False
    - source_hash_update: True`,
  ],
  args: extractedArgs,
  inspect,
  plan,
  apply: transparent(apply),
});

export const states = { extracted };
