import { basename } from 'node:path';
import { isMapping, str, UserError, type Value } from '@saltern/data';
import { arg, type ReadContext } from '@saltern/engine';
import type { TreeFile } from '@saltern/tree';
import { withoutPassword } from '../../http/client.ts';
import { type Checksum, hasChecksum, resolveChecksum } from './checksums.ts';
import { type DownloadOptions, download, downloadPath, forgetDownload, isServed } from './download.ts';
import { findSource, type Location, localFile, locate } from './locate.ts';

/** How a state fetches and verifies its `source`. */
export const fetchArgs = {
  source_hash: arg.text.optional().describe('The digest of the source, as DIGEST or TYPE=DIGEST, or a file of sums.'),
  source_hash_name: arg.text.optional().describe('The name by which the file of sums lists the source.'),
  skip_verify: arg.flag.default(false).describe('Accept a download without a `source_hash`.'),
  verify_ssl: arg.flag.default(true).describe("Check an HTTPS server's certificate."),
  use_etag: arg.flag.default(false).describe('Download again only when the ETag has changed; needs no `source_hash`.'),
};

export interface SourceRequest extends DownloadOptions {
  /** A URL or path, or a list of which the first that exists is used. An item may be `{URL: hash}`. */
  readonly source: Value;
  readonly source_hash?: string;
  readonly source_hash_name?: string;
  readonly skip_verify?: boolean;
  readonly saltenv?: string;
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

function mismatch(context: ReadContext, path: string, checksum: Checksum | undefined, name: string): Error | undefined {
  const actual = checksum && context.host.files.digest(path, checksum.algorithm);
  if (checksum === undefined || actual === checksum.digest) return undefined;
  return new UserError(
    `Specified ${checksum.algorithm} checksum for ${name} (${checksum.digest}) ` +
      `does not match actual checksum (${actual})`,
  );
}

async function fetchRemote(
  context: ReadContext,
  { url, checksum }: Omit<Source, 'fetch'>,
  request: SourceRequest,
  name: string,
): Promise<TreeFile> {
  const path = downloadPath(context, url);
  if (checksum === undefined || !hasChecksum(context.host.files, path, checksum)) {
    const fault = mismatch(context, await download(context, url, request), checksum, name);
    if (fault) {
      forgetDownload(context, url);
      throw fault;
    }
  }
  return localFile(context, path) as TreeFile;
}

/** The names by which a file of sums may list a source, the likeliest first. */
export function listedNames(request: Pick<SourceRequest, 'source_hash_name'>, url: string, name: string): string[] {
  return [request.source_hash_name ?? [], basename(url.replace(/[?#].*/, '')), basename(name)].flat();
}

/** Picks the source for the file `name`, and fails if it is missing or could not be verified. */
export async function openSource(context: ReadContext, request: SourceRequest, name: string): Promise<Source> {
  const { url, hash } = await chooseSource(context, request);
  const location = locate(context, url, request.saltenv);
  if (location.kind === 'tree') {
    const file = await context.files.find(location.saltenv, location.path);
    if (file === undefined) throw new UserError(`Source file ${url} not found in saltenv '${location.saltenv}'`);
    return { url, location, fetch: async () => file };
  }
  const names = listedNames(request, url, name);
  const checksum = hash && !request.skip_verify ? await resolveChecksum(context, hash, names, request) : undefined;
  const source = { url, location, checksum };
  if (location.kind === 'local') {
    const file = localFile(context, location.path);
    if (file === undefined) throw new UserError(`Local file source ${location.path} does not exist`);
    const fault = mismatch(context, location.path, checksum, location.path);
    if (fault) throw fault;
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
