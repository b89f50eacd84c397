import {
  defineFact,
  type FileReader,
  type FileStatus,
  foresightOf,
  handlesSecret,
  hasChecksum,
  hidesDiff,
  type InspectContext,
  isWithin,
  markSecret,
  OBFUSCATED,
  obfuscatesDiffs,
  REDACTED,
  type ReadContext,
  type Source,
} from '@saltern/kit';
import { isBinary, LARGEST_DIFFED_BYTES, unifiedDiff } from '@saltern/text';
import { UserError } from '@saltern/values';

/** Bytes in memory, or a source that is copied as it is and never held whole. */
export type Content = Buffer | Source;

const LINK_REPLACED = 'Replace symbolic link with regular file';
const SNIFFED_BYTES = 4096;
/** Up to this size, reading two files is quicker than setting up a hash. */
const COMPARED_BYTES = 16 * 1024;

/** A small file takes one read, of a byte more than it should have. */
const hasBytes = (files: FileReader, path: string, bytes: Buffer): boolean =>
  (bytes.length > COMPARED_BYTES ? files.read(path) : files.readPart(path, bytes.length + 1))?.equals(bytes) === true;

const bytesOfSource = defineFact({
  read: ({ host }, file: { localPath: string; size: number }) => host.files.readPart(file.localPath, file.size + 1),
});

/** Downloads the source only when its checksum does not already tell. */
async function holds(context: ReadContext, path: string, old: FileStatus, content: Content): Promise<boolean> {
  const { files } = context.host;
  if (old.kind !== 'file') return false;
  if (Buffer.isBuffer(content)) return old.size === content.length && hasBytes(files, path, content);
  if (content.checksum) return hasChecksum(files, path, content.checksum);
  const file = await content.fetch();
  if (old.size !== file.size) return false;
  // A size of 0 may be no true one, as in /proc.
  if (file.size === 0 || file.size > COMPARED_BYTES) return files.digest(path, 'sha256') === file.sha256();
  return hasBytes(files, path, bytesOfSource(context, file));
}

export interface Side {
  readonly size: number;
  /** Only the start, of a file too large to diff. */
  readonly bytes: Buffer;
}

export function sideOf({ host: { files } }: ReadContext, path: string): Side {
  const status = files.status(path);
  if (status?.kind !== 'file') return { size: 0, bytes: Buffer.alloc(0) };
  const bytes = files.readPart(path, status.size > LARGEST_DIFFED_BYTES ? SNIFFED_BYTES : status.size);
  return { size: status.size, bytes };
}

/** A diff, or the reason why there is none. */
export function describeChange(before: Side, after: Side, names?: [string, string]): string {
  const [wasBinary, willBeBinary] = [isBinary(before.bytes), isBinary(after.bytes)];
  if (wasBinary) return willBeBinary ? 'Replace binary file' : 'Replace binary file with text file';
  if (willBeBinary) return 'Replace text file with binary file';
  if (Math.max(before.size, after.size) > LARGEST_DIFFED_BYTES) return 'Replace large file';
  return unifiedDiff(before.bytes.toString(), after.bytes.toString(), names) || 'Replace bytes that are not UTF-8';
}

export async function sideOfContent(context: ReadContext, content: Content): Promise<Side> {
  if (Buffer.isBuffer(content)) return { size: content.length, bytes: content };
  return sideOf(context, (await content.fetch()).localPath);
}

interface WantedContent {
  readonly path: string;
  readonly content: Content;
  readonly showsChanges: boolean;
  readonly showsNewFile?: boolean;
  /** For one of several files. Else it is so whenever the state handles a secret. */
  readonly isSecret?: boolean;
}

/** A stray pipe or device gives way to a file, but /dev/null, to which a masked unit leads, must not. */
export function checkReplaceable(files: FileReader, path: string): void {
  if (isWithin('/dev', files.realPath(path))) throw new UserError(`Specified target ${path} is not a regular file`);
}

async function diffOf(context: InspectContext, wanted: WantedContent): Promise<string> {
  if (hidesDiff(context, wanted.path)) return REDACTED;
  if (await obfuscatesDiffs(context)) return OBFUSCATED;
  if (!wanted.showsChanges) return '<show_changes=False>';
  return describeChange(sideOf(context, wanted.path), await sideOfContent(context, wanted.content));
}

/** The `diff` to report for giving a file this content, or `undefined` when it has it. */
export async function contentChange(
  context: InspectContext,
  wanted: WantedContent,
  old: FileStatus | undefined,
): Promise<string | undefined> {
  const { files } = context.host;
  const { path, content } = wanted;
  if (old === undefined || (old.kind !== 'file' && old.kind !== 'symlink')) {
    if (old) checkReplaceable(files, path);
    const isAtHand = Buffer.isBuffer(content) || content.location.kind !== 'remote';
    const isAsked = wanted.showsNewFile || (isAtHand && foresightOf(context).showsNewFiles);
    const isShown = isAsked && (await sideOfContent(context, content)).size > 0;
    return isShown ? diffOf(context, wanted) : 'New file';
  }
  const shown = old.kind === 'symlink' ? files.status(path) : old;
  if (shown === undefined || (old.kind === 'symlink' && files.isPlanted(path))) return LINK_REPLACED;
  if (!(await holds(context, path, shown, content))) return diffOf(context, wanted);
  if (old.kind === 'symlink') return LINK_REPLACED;
  // The file may have had the secret before it was sealed.
  if (wanted.isSecret ?? handlesSecret(context)) markSecret(context, path);
  return undefined;
}
