import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import { isOpenToOthers, isTrusted, type ReadOnlyHost } from '@saltern/host';
import { messageOf, UserError } from '@saltern/values';
import { getUrl, withoutPassword } from '../network/http-client.ts';

export interface DownloadOptions {
  readonly verify_ssl?: boolean;
  readonly use_etag?: boolean;
}

/** A folder for each URL, so that no URL can name a place outside the cache, nor share one with another. */
export function downloadPath({ settings }: ReadContext, url: string): string {
  const name = (url.split(/[?#]/)[0] as string).replace(/.*[/@]/, '').slice(-200);
  const folder = createHash('sha256').update(url).digest('hex').slice(0, 32);
  return join(settings.cachedir, 'downloads', folder, /^\.*$/.test(name) ? 'index' : name);
}

export function forgetDownload(context: ReadContext, url: string): void {
  context.host.storage.remove(dirname(downloadPath(context, url)));
}

/** Whether another user could change the file, or put another in its place. */
function isExposed(host: ReadOnlyHost, path: string): boolean {
  const status = host.files.status(path);
  const isSticky =
    status?.kind === 'directory' && (status.mode & 0o1000) !== 0 && isTrusted(status.uid, host.process.uid);
  return (
    (status !== undefined && isOpenToOthers(status, host.process.uid) && !isSticky) ||
    (path !== '/' && isExposed(host, dirname(path)))
  );
}

/** Where a local file can be verified and then used, with no change in between: in place, or as a copy in the cache. */
export function keptFromOthers(context: ReadContext, path: string): string {
  const real = context.host.files.realPath(path);
  if (!isExposed(context.host, real)) return real;
  const copy = downloadPath(context, real);
  context.host.storage.copyIn(copy, real);
  return copy;
}

async function transfer(context: ReadContext, url: string, path: string, options: DownloadOptions): Promise<void> {
  const { storage } = context.host;
  const etag = options.use_etag && storage.has(path) ? storage.read(`${path}.etag`)?.toString() : undefined;
  const headers = etag ? { 'if-none-match': etag } : undefined;
  const response = await getUrl({ url, headers, verifyTls: options.verify_ssl }, context);
  if (response.statusCode !== 200) {
    response.destroy();
    if (response.statusCode === 304 && etag) return;
    throw new UserError(`HTTP ${response.statusCode}: ${response.statusMessage}`);
  }
  async function* body() {
    yield* response;
    // Only now, since a broken transfer leaves the old file, to which it belongs.
    storage.remove(`${path}.etag`);
  }
  await storage.save(path, body());
  if (options.use_etag && response.headers.etag) storage.write(`${path}.etag`, response.headers.etag);
}

/** Streams a URL into the cache, and returns its path there. A broken transfer leaves nothing. */
export async function download(context: ReadContext, url: string, options: DownloadOptions = {}): Promise<string> {
  const path = downloadPath(context, url);
  try {
    await transfer(context, url, path, options);
    return path;
  } catch (cause) {
    const shown = withoutPassword(url);
    throw new UserError(`Failed to cache ${shown}: Error: ${messageOf(cause)} reading ${shown}`, { cause });
  }
}

export async function isServed(context: ReadContext, url: string, options: DownloadOptions): Promise<boolean> {
  try {
    // Not HEAD, which signed URLs and many servers refuse.
    const response = await getUrl({ url, verifyTls: options.verify_ssl }, context);
    response.destroy();
    return response.statusCode === 200;
  } catch (error) {
    context.log.warn(`Passing over the source ${withoutPassword(url)}: ${messageOf(error)}`);
    return false;
  }
}
