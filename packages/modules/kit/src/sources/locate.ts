import { isAbsolute } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import { expandHome } from '@saltern/host';
import { parseSaltUrl, type TreeFile } from '@saltern/tree';
import { UserError } from '@saltern/values';
import { withoutPassword } from '../network/http-client.ts';
import { type DownloadOptions, download } from './download.ts';

export type Location =
  | { readonly kind: 'tree'; readonly path: string; readonly saltenv: string }
  | { readonly kind: 'local'; readonly path: string }
  | { readonly kind: 'remote' };

/** Where a source is: in the file roots, on this machine, or on a web server. */
export function locate(context: ReadContext, url: string, saltenv = context.saltenv): Location {
  const inTree = parseSaltUrl(url);
  if (inTree) return { kind: 'tree', path: inTree.path, saltenv: inTree.saltenv ?? saltenv };
  if (/^https?:\/\//i.test(url)) return { kind: 'remote' };
  const path = expandHome(url.replace(/^file:\/\//, ''), context.host);
  if (isAbsolute(path)) return { kind: 'local', path };
  throw new UserError(`The source ${withoutPassword(url)} is not supported`, {
    hint: 'Give a salt://, http://, https:// or file:// URL, or an absolute path.',
  });
}

export function localFile({ host: { files } }: ReadContext, path: string): TreeFile | undefined {
  const status = files.status(path);
  if (status === undefined || status.kind === 'directory') return undefined;
  return { localPath: path, size: status.size, mode: status.mode, sha256: () => files.digest(path, 'sha256') };
}

/** Any source as a file on this machine, unverified. A URL that cannot be fetched is an error, not `undefined`. */
export async function findSource(
  context: ReadContext,
  url: string,
  options: DownloadOptions & { readonly saltenv?: string } = {},
): Promise<TreeFile | undefined> {
  const location = locate(context, url, options.saltenv);
  if (location.kind === 'tree') return context.files.find(location.saltenv, location.path);
  return localFile(context, location.kind === 'local' ? location.path : await download(context, url, options));
}
