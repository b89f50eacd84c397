import { basename } from 'node:path';
import { UserError } from '@saltern/data';
import type { FileReader, ReadContext } from '@saltern/engine';
import { withoutPassword } from '../../http/client.ts';
import type { DownloadOptions } from './download.ts';
import { findSource } from './locate.ts';

export interface Checksum {
  readonly algorithm: string;
  /** In lower-case hex. */
  readonly digest: string;
}

const ALGORITHM_BY_LENGTH = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [56, 'sha224'],
  [64, 'sha256'],
  [96, 'sha384'],
  [128, 'sha512'],
]);
const LARGEST_CHECKSUM_FILE_BYTES = 16 * 1024 * 1024;

export const ALGORITHMS: readonly string[] = [...ALGORITHM_BY_LENGTH.values()];

/** Reads `DIGEST` or `TYPE=DIGEST`. */
export function parseChecksum(text: string): Checksum | undefined {
  const [, named, digest = ''] = /^(?:(\w+)[=:])?([0-9a-f]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const algorithm = ALGORITHM_BY_LENGTH.get(digest.length);
  return algorithm !== undefined && (named ?? algorithm) === algorithm ? { algorithm, digest } : undefined;
}

/**
 * Picks from the output of sha256sum and its kin, in GNU's or BSD's form: the line for the first of the names that has
 * one, by its whole path or else its last part. Failing that, the first digest, which then has to match.
 */
export function pickChecksum(text: string, names: readonly string[]): Checksum | undefined {
  const entries = text.split('\n').flatMap((line) => {
    const words = line.split(/[\s()=]+/);
    const checksum = words.map(parseChecksum).find(Boolean);
    const after = /^\s*(?:\w+=)?[0-9a-f]{32,}\s+\*?(.*\S)/i.exec(line)?.[1];
    const files = after === undefined ? words : [after];
    return checksum ? [{ checksum, files: files.map((file) => file.replace(/^\.\//, '')) }] : [];
  });
  for (const name of names) {
    const named =
      entries.find(({ files }) => files.includes(name)) ??
      entries.find(({ files }) => files.some((file) => basename(file) === name));
    if (named) return named.checksum;
  }
  return entries[0]?.checksum;
}

/** The checksum that a `source_hash` gives or points to. `names` are those by which a file of sums may list it. */
export async function resolveChecksum(
  context: ReadContext,
  sourceHash: string,
  names: readonly string[],
  options: DownloadOptions & { readonly saltenv?: string },
): Promise<Checksum> {
  const shown = withoutPassword(sourceHash);
  let checksum = parseChecksum(sourceHash);
  if (checksum === undefined && /^(\/|\w+:\/\/)/.test(sourceHash)) {
    const file = await findSource(context, sourceHash, options);
    if (file === undefined) throw new UserError(`Source hash file ${shown} not found`);
    const text = context.host.files.readPart(file.localPath, Math.min(file.size, LARGEST_CHECKSUM_FILE_BYTES));
    checksum = pickChecksum(text.toString(), names);
  }
  if (checksum) return checksum;
  throw new UserError(
    `Source hash ${shown} format is invalid. Give a digest (${ALGORITHMS.join(', ')}), TYPE=DIGEST, ` +
      'or the path or URL of a file of checksums.',
  );
}

export const hasChecksum = (files: FileReader, path: string, { algorithm, digest }: Checksum): boolean =>
  files.status(path)?.kind === 'file' && files.digest(path, algorithm) === digest;
