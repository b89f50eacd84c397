import { basename } from 'node:path';
import { arg } from '@saltern/arguments';
import type { ReadContext } from '@saltern/engine';
import type { TreeFile } from '@saltern/tree';
import { isMapping, isTruthy, messageOf, str, UserError, type Value } from '@saltern/values';
import { borrowSecret, heldSecret } from '../files/secrecy.ts';
import { withoutPassword } from '../network/http-client.ts';
import { type Checksum, hasChecksum, NO_SUMS_TO_VERIFY, resolveChecksum } from './checksums.ts';
import { download, downloadPath, forgetDownload, isServed, keptFromOthers } from './download.ts';
import { findSource, type Location, localFile, locate } from './locate.ts';
import { asksForSignature, type SignatureRequest, verifyWhole } from './signatures.ts';

/** How a state fetches and verifies its `source`. */
export const fetchArgs = {
  source_hash: arg.text.optional().describe(`The digest of the source, as DIGEST or TYPE=DIGEST, or a file of sums.

The digest is MD5, SHA-1 or SHA-2, and the file is in GNU's or BSD's form. It is checked for every kind of source, before a template is rendered.`),
  source_hash_name: arg.text.optional().describe('The name by which the file of sums lists the source.'),
  skip_verify: arg.flag.default(false).describe('Accept a download without a `source_hash`.'),
  verify_ssl: arg.flag.default(true).describe("Check an HTTPS server's certificate, against the setting `ca_bundle`."),
  use_etag: arg.flag.default(false).describe('Download again only when the ETag has changed; needs no `source_hash`.'),
};

export interface SourceRequest extends SignatureRequest {
  /** A URL or path, or a list of which the first that exists is used. An item may be `{URL: hash}`. */
  readonly source: Value;
  readonly source_hash?: string;
  readonly source_hash_name?: string;
  readonly skip_verify?: boolean;
}

export interface Source {
  readonly url: string;
  readonly location: Location;
  /** What `source_hash` says of it. */
  readonly checksum?: Checksum;
  /** The file on this machine, verified. Only this downloads it. */
  fetch(): Promise<TreeFile>;
}

export const NO_SOURCE_FOUND = 'Unable to manage file: none of the specified sources were found';

interface Candidate {
  readonly url: string;
  readonly hash?: string;
}

function candidate(item: Value, hash: string | undefined): Candidate {
  const [url, own] = (isMapping(item) && [...item][0]) || [item, null];
  return { url: str(url), hash: own === null ? hash : str(own) };
}

async function exists(context: ReadContext, url: string, request: SourceRequest): Promise<boolean> {
  if (locate(context, url).kind === 'remote') return isServed(context, url, request);
  return (await findSource(context, url, request)) !== undefined;
}

export async function chooseSource(context: ReadContext, request: SourceRequest): Promise<Candidate> {
  if (!Array.isArray(request.source)) return candidate(request.source, request.source_hash);
  for (const item of request.source) {
    const offered = candidate(item, request.source_hash);
    if (await exists(context, offered.url, request)) return offered;
  }
  throw new UserError(NO_SOURCE_FOUND);
}

/** Throws unless a file that no other user can change is what the state says that it is. */
async function verify(
  context: ReadContext,
  path: string,
  checksum: Checksum | undefined,
  request: SourceRequest,
  name: string,
): Promise<void> {
  const actual = checksum && context.host.files.digest(path, checksum.algorithm);
  if (checksum && actual !== checksum.digest) {
    throw new UserError(
      `Specified ${checksum.algorithm} checksum for ${name} (${checksum.digest}) ` +
        `does not match actual checksum (${actual})`,
    );
  }
  if (!isTruthy(request.signature)) return;
  await verifyWhole(context, path, request).catch((cause: unknown) => {
    throw new UserError(`Failed checking new file's signature: ${messageOf(cause)}`, { cause });
  });
}

async function fetchRemote(
  context: ReadContext,
  { url, checksum }: Omit<Source, 'fetch'>,
  request: SourceRequest,
  name: string,
): Promise<TreeFile> {
  const path = downloadPath(context, url);
  const isCached = checksum !== undefined && hasChecksum(context.host.files, path, checksum);
  if (!isCached) await download(context, url, request);
  await verify(context, path, isCached ? undefined : checksum, request, name).catch((error: unknown) => {
    forgetDownload(context, url);
    throw error;
  });
  return localFile(context, path) as TreeFile;
}

async function fileAtHand(context: ReadContext, url: string, location: Location): Promise<TreeFile | undefined> {
  if (location.kind === 'remote') return undefined;
  if (location.kind === 'local') {
    const file = localFile(context, location.path);
    if (file === undefined) throw new UserError(`Local file source ${location.path} does not exist`);
    if (heldSecret(context, location.path)) borrowSecret(context);
    return file;
  }
  const file = await context.files.find(location.saltenv, location.path);
  if (file === undefined) throw new UserError(`Source file ${url} not found in saltenv '${location.saltenv}'`);
  return file;
}

/** The names by which a file of sums may list a source, the likeliest first. */
export function listedNames(request: Pick<SourceRequest, 'source_hash_name'>, url: string, name: string): string[] {
  return [request.source_hash_name ?? [], basename(url.replace(/[?#].*/, '')), basename(name)].flat();
}

/** Picks the source for the file `name`, and fails if it is missing or could not be verified. */
export async function openSource(context: ReadContext, request: SourceRequest, name: string): Promise<Source> {
  const isSigned = asksForSignature(request);
  const { url, hash } = await chooseSource(context, request);
  const location = locate(context, url, request.saltenv);
  const found = await fileAtHand(context, url, location);
  const hasSums = hash && !request.skip_verify;
  if (!hasSums && isTruthy(request.source_hash_sig)) throw new UserError(NO_SUMS_TO_VERIFY);
  const checksum = hasSums ? await resolveChecksum(context, hash, listedNames(request, url, name), request) : undefined;
  const source = { url, location, checksum };
  if (found) {
    if (!checksum && !isSigned) return { ...source, fetch: async () => found };
    const path = location.kind === 'local' ? keptFromOthers(context, location.path) : found.localPath;
    await verify(context, path, checksum, request, location.kind === 'local' ? location.path : url);
    const file = { ...(localFile(context, path) as TreeFile), mode: found.mode };
    return { ...source, fetch: async () => file };
  }
  if (checksum === undefined && !request.skip_verify && !request.use_etag) {
    throw new UserError(
      `Unable to verify upstream hash of source file ${withoutPassword(url)}, ` +
        'please set source_hash or set skip_verify to True',
    );
  }
  let fetched: Promise<TreeFile> | undefined;
  return { ...source, fetch: () => (fetched ??= fetchRemote(context, source, request, name)) };
}

export interface CacheRequest extends Pick<SourceRequest, 'saltenv' | 'source_hash' | 'verify_ssl' | 'use_etag'> {
  readonly path: string;
}

/** Where a source is on this machine, or `undefined` if the file roots or the disk have none such. */
export async function cacheSource(context: ReadContext, request: CacheRequest): Promise<string | undefined> {
  const { path, source_hash } = request;
  if (!source_hash) return (await findSource(context, path, request))?.localPath;
  if (locate(context, path).kind !== 'remote' && !(await findSource(context, path, request))) return undefined;
  const source = await openSource(context, { ...request, source: path }, basename(path));
  return (await source.fetch()).localPath;
}
