import { dirname } from 'node:path';
import type { Context, ReadContext, Step } from '@saltern/engine';
import { makeFolders, type Rewrite, readTextFile, saveTextFile, type TextFile } from '@saltern/host';

export interface RewriteStep extends Step {
  readonly rewrite: Rewrite;
}

/** A file of the system, such as /etc/hosts, whose place a key of the minion's config may change. */
export function readConfiguredFile({ host, opts }: ReadContext, key: string, usualPath: string): TextFile {
  const configured = opts.get(key);
  return readTextFile(host.files, typeof configured === 'string' ? configured : usualPath);
}

/** A new file and its folder can be read by all, whatever the minion's umask. */
export function saveSystemFile({ rewrite }: RewriteStep, { host }: Context): void {
  makeFolders(host.files, dirname(rewrite.file.path), { mode: 0o755 });
  saveTextFile(host.files, rewrite, { mode: 0o644 });
}
