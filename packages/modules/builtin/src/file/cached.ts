import {
  arg,
  argsInOrder,
  defineState,
  downloadPath,
  fetchArgs,
  forgetDownload,
  hasChecksum,
  localFile,
  locate,
  openSource,
  type Plan,
  type ReadContext,
  type Source,
  type Step,
  settled,
  signatureArgs,
  withoutPassword,
} from '@saltern/kit';
import * as z from 'zod';

const name = arg.text.describe('The URL of the file.');

const cachedHash = (context: ReadContext, url: string): string | null =>
  localFile(context, downloadPath(context, url))?.sha256() ?? null;

const cached = defineState({
  doc: "Ensures that a source is in the minion's cache, verified, where `cp.is_cached` finds it.",
  examples: ['https://example.com/app.tar.gz:\n  file.cached:\n    - source_hash: https://example.com/SUMS'],
  undoable: 'needless',
  args: argsInOrder(
    `name source_hash source_hash_name skip_verify use_etag source_hash_sig signed_by_any signed_by_all keyring gnupghome
 sig_backend`,
    { name, ...fetchArgs, ...signatureArgs },
  ),
  async inspect(args, context) {
    const source = await openSource(context, { ...args, source: args.name }, withoutPassword(args.name));
    if (source.location.kind !== 'remote') return { source, path: (await source.fetch()).localPath, current: true };
    const path = downloadPath(context, source.url);
    const current = source.checksum && hasChecksum(context.host.files, path, source.checksum);
    // The cached copy may have come by a state that asked for no signature.
    if (current && args.signature) await source.fetch();
    return { source, path, current };
  },
  plan(_args, { source, path, current }): Plan<Step & { readonly source: Source }> {
    if (current) return settled(`File is ${source.location.kind === 'remote' ? 'already ' : ''}cached to ${path}`);
    return {
      steps: [{ source, touches: [] }],
      would: `File will be cached to ${path}`,
      did: `File is cached to ${path}`,
    };
  },
  async apply({ source }, context) {
    const old = cachedHash(context, source.url);
    const fetched = (await source.fetch()).sha256();
    return { changes: old === fetched ? {} : { hash: { old, new: fetched } } };
  },
});

const not_cached = defineState({
  doc: "Ensures that the download of a URL is not in the minion's cache.",
  examples: ['https://example.com/app.tar.gz:\n  file.not_cached'],
  undoable: 'needless',
  args: z.object({ name }),
  inspect(args, context) {
    const path = downloadPath(context, args.name);
    return locate(context, args.name).kind === 'remote' && context.host.files.status(path) ? path : undefined;
  },
  plan({ name: url }, path): Plan<Step & { readonly url: string }> {
    if (path === undefined) return settled(`${withoutPassword(url)} is not cached`);
    return {
      steps: [{ url, touches: [], changes: { deleted: true } }],
      would: `${path} would be deleted`,
      did: `${path} was deleted`,
    };
  },
  apply: ({ url }, context) => forgetDownload(context, url),
});

export const states = { cached, not_cached };
