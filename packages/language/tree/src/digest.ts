import { createHash, type Hash } from 'node:crypto';
import { type BigIntStats, closeSync, constants, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { UserError } from '@saltern/values';

const CHUNK_BYTES = 256 * 1024;
const REMEMBERED_FILES = 100_000;
/** The coarsest clock of a common file system. A second edit within one tick leaves the times as they were. */
const TICK_MS = 2000n;

const digests = new Map<string, string>();
const streamedDigests = new Map<string, Promise<string>>();

/** What changes whenever the file is written to; `undefined` while the file is too fresh for that to hold. */
export function versionOf({ dev, ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
  return BigInt(Date.now()) - ctimeMs > TICK_MS ? `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}` : undefined;
}

/** Works a fact of a file out once for each of its versions. */
export function perVersion<T>(memory: Map<string, T>, status: BigIntStats, workOut: () => T): T {
  const version = versionOf(status);
  if (version === undefined) return workOut();
  const fact = memory.get(version) ?? workOut();
  if (memory.size >= REMEMBERED_FILES) memory.clear();
  memory.set(version, fact);
  return fact;
}

export function withRegularFile<T>(path: string, use: (descriptor: number, status: BigIntStats) => T): T {
  // Without O_NONBLOCK, a pipe put in the file's place would stall the process.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const status = fstatSync(descriptor, { bigint: true });
    if (!status.isFile()) throw new UserError(`${path} is not a regular file`);
    return use(descriptor, status);
  } finally {
    closeSync(descriptor);
  }
}

function hashOf(descriptor: number, { size }: BigIntStats): string {
  const hash = createHash('sha256');
  const chunk = Buffer.allocUnsafe(Math.min(Number(size) + 1, CHUNK_BYTES));
  for (let read = readSync(descriptor, chunk); read > 0; read = readSync(descriptor, chunk)) {
    hash.update(chunk.subarray(0, read));
  }
  return hash.digest('hex');
}

/** The hex SHA-256 of a regular file, in constant memory. A file that nobody writes to is read only once in a process. */
export const sha256OfFile = (path: string): string =>
  withRegularFile(path, (descriptor, status) => perVersion(digests, status, () => hashOf(descriptor, status)));

/** Reads the file every time, since a failing disk changes its bytes and not its times. */
export const sha256OfCopy = (path: string): string => withRegularFile(path, hashOf);

/** Feeds a file to a hash beside the event loop, and gives the hex digest. */
export async function streamedInto(hash: Hash, path: string): Promise<string> {
  for await (const chunk of createReadStream(path, { highWaterMark: 2 * CHUNK_BYTES })) hash.update(chunk);
  return hash.digest('hex');
}

/** As `sha256OfFile`, for a file that would hold up the event loop. */
export function sha256OfLargeFile(path: string): Promise<string> {
  const status = withRegularFile(path, (_descriptor, found) => found);
  return perVersion(streamedDigests, status, () => {
    const digest = streamedInto(createHash('sha256'), path);
    digest.catch(() => streamedDigests.clear());
    return digest;
  });
}
