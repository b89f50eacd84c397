import { basename } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import type { FileReader } from '@saltern/host';
import { isTruthy, UserError } from '@saltern/values';
import { withoutPassword } from '../network/http-client.ts';
import { keptFromOthers } from './download.ts';
import { findSource } from './locate.ts';
import { type SignatureRequest, signedText, verifySignature } from './signatures.ts';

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

export const NO_SUMS_TO_VERIFY = "'source_hash_sig' needs a 'source_hash' that is a file of sums, and no 'skip_verify'";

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

async function readSums(context: ReadContext, url: string, request: SignatureRequest): Promise<string> {
  const file = await findSource(context, url, request);
  if (file === undefined) throw new UserError(`Source hash file ${withoutPassword(url)} not found`);
  const { source_hash_sig: signature = null } = request;
  const path = isTruthy(signature) ? keptFromOthers(context, file.localPath) : file.localPath;
  if (isTruthy(signature)) await verifySignature(context, path, signature, request);
  if (signature === true) return signedText(context, path, request);
  return context.host.files.readPart(path, Math.min(file.size, LARGEST_CHECKSUM_FILE_BYTES)).toString();
}

/** The checksum that a `source_hash` gives or points to. `names` are those by which a file of sums may list it. */
export async function resolveChecksum(
  context: ReadContext,
  sourceHash: string,
  names: readonly string[],
  request: SignatureRequest,
): Promise<Checksum> {
  const shown = withoutPassword(sourceHash);
  const isFile = /^(\/|\w+:\/\/)/.test(sourceHash);
  if (!isFile && isTruthy(request.source_hash_sig)) throw new UserError(NO_SUMS_TO_VERIFY);
  const checksum = isFile
    ? pickChecksum(await readSums(context, sourceHash, request), names)
    : parseChecksum(sourceHash);
  if (checksum) return checksum;
  throw new UserError(
    `Source hash ${shown} format is invalid. Give a digest (${ALGORITHMS.join(', ')}), TYPE=DIGEST, ` +
      'or the path or URL of a file of checksums.',
  );
}

export const hasChecksum = (files: FileReader, path: string, { algorithm, digest }: Checksum): boolean =>
  files.status(path)?.kind === 'file' && files.digest(path, algorithm) === digest;
