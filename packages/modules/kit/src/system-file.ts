import type { ReadContext } from '@saltern/engine';
import { readTextFile, type TextFile } from '@saltern/host';

/** A file of the system, such as /etc/hosts, whose place a key of the minion's config may change. */
export function readConfiguredFile({ host, opts }: ReadContext, key: string, usualPath: string): TextFile {
  const configured = opts.get(key);
  return readTextFile(host.files, typeof configured === 'string' ? configured : usualPath);
}
