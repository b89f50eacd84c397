import { createHash } from 'node:crypto';
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { UserError } from '@saltern/data';

const CHUNK_BYTES = 256 * 1024;
const REMEMBERED_FILES = 100_000;
/** The coarsest clock of a common file system. A second edit within one tick leaves the times as they were. */
const TICK_MS = 2000n;

const digests = new Map<string, string>();

/** What changes whenever the file's contents do; `undefined` while the file is too fresh for that to hold. */
function versionOf({ dev, ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
  return BigInt(Date.now()) - ctimeMs > TICK_MS ? `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}` : undefined;
}

function hashOf(descriptor: number, size: number): string {
  const hash = createHash('sha256');
  const chunk = Buffer.allocUnsafe(Math.min(size + 1, CHUNK_BYTES));
  for (let read = readSync(descriptor, chunk); read > 0; read = readSync(descriptor, chunk)) {
    hash.update(chunk.subarray(0, read));
  }
  return hash.digest('hex');
}

/** The hex SHA-256 of a regular file, in constant memory. An unchanged file is read only once in a process. */
export function sha256OfFile(path: string): string {
  // Without O_NONBLOCK, a pipe put in the file's place would stall the process.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const status = fstatSync(descriptor, { bigint: true });
    if (!status.isFile()) throw new UserError(`${path} is not a regular file`);
    const version = versionOf(status);
    if (version === undefined) return hashOf(descriptor, Number(status.size));
    const digest = digests.get(version) ?? hashOf(descriptor, Number(status.size));
    if (digests.size >= REMEMBERED_FILES) digests.clear();
    digests.set(version, digest);
    return digest;
  } finally {
    closeSync(descriptor);
  }
}
