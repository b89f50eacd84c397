import { basename, dirname, join } from 'node:path';
import { absolutePath, canonical, type FileReader, type ReadOnlyHost, withoutEndSlash } from '@saltern/host';
import { UserError } from '@saltern/values';

const TOP = /^\/(bin|boot|dev|etc|home|lib|lib32|lib64|libx32|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var)?$/;
/** These are tidied or given modes on purpose, as /var/log is. */
const SECOND = /^\/(usr\/(bin|include|lib|lib64|libexec|local|sbin|share)|var\/(cache|lib|log|spool|tmp))$/;

const VERBS = { remove: 'remove', clean: 'clean', tidy: 'tidy', change: 'change all under' };

/**
 * Throws for one of the system's own folders, which is what `/home/{{ user }}` becomes when the variable is empty.
 * Give the name as it was written: a slash at its end is the trace of such a variable.
 */
export function refuseSystemFolder(files: FileReader, name: string, act: keyof typeof VERBS): void {
  if ((act === 'remove' ? files.linkStatus(name) : files.status(name)) === undefined) return;
  const path = canonical(name);
  // A link is removed itself, but all else is done to what it leads to.
  const real =
    act === 'remove' ? join(files.realPath(dirname(path), 'any'), basename(path)) : files.realPath(path, 'any');
  const mayBeMeant = act !== 'remove' && !name.endsWith('/');
  const isRefused = (folder: string): boolean =>
    SECOND.test(folder) || (act === 'tidy' && folder === '/tmp') ? !mayBeMeant : TOP.test(folder);
  const folder = [path, real].find(isRefused);
  if (folder === undefined) return;
  if (folder === '/')
    throw new UserError(act === 'remove' ? 'Refusing to make "/" absent' : `Refusing to ${VERBS[act]} "/"`);
  throw new UserError(`Refusing to ${VERBS[act]} "${name}", which is the system's folder ${folder}`, {
    hint: 'Has a part of the name rendered to nothing?',
  });
}

/** A path as `remove` may take it: never a folder of the system, and never through a link at its end. */
export function removablePath(name: string, host: ReadOnlyHost): string {
  const path = withoutEndSlash(absolutePath(name, host));
  refuseSystemFolder(host.files, path, 'remove');
  return path;
}
