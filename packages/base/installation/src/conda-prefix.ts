import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@saltern/values';
import { PACKAGE_ROOT } from './installation.ts';

/**
 * conda writes the folder that it installs into over a long placeholder in some libraries. OpenSSL reads its config from
 * there, so on a host it must be a folder that only root can make. Nothing for a binary that can go as it is.
 */
export function withoutCondaPrefix(binary: string, node: string): Buffer | undefined {
  const prefix = join(realpathSync(node), '../..');
  if (!existsSync(join(prefix, 'conda-meta'))) return undefined;
  const bytes = readFileSync(binary);
  const old = Buffer.from(`${prefix}/`);
  if (!bytes.includes(old)) return undefined;
  for (let start = bytes.indexOf(old); start >= 0; ) {
    const end = bytes.indexOf(0, start);
    const text = Buffer.from(bytes.toString('utf8', start, end).replaceAll(prefix, `${PACKAGE_ROOT}/node`));
    if (bytes.subarray(end, start + text.length + 1).some(Boolean))
      throw new UserError(`${binary} names ${prefix}, and has no room for another folder`);
    bytes.fill(0, start, end).set(text, start);
    start = bytes.indexOf(old, start + text.length);
  }
  return bytes;
}
