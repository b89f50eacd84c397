import type { Context } from '@saltern/kit';
import { isMapping, lookup, type Mapping, str, type Value } from '@saltern/values';
import { MOUNTS } from './credentials.ts';
import { segmentsOf, VaultError } from './request.ts';
import { askVault } from './session.ts';

export interface Location {
  /** It is in a KV engine of version 2. */
  readonly isVersioned: boolean;
  pathFor(purpose: 'data' | 'metadata' | 'delete' | 'destroy'): string;
}

/** Whether each mount that the job has met is versioned, by its path with the last slash. */
const knownMounts = (): Map<string, boolean> => new Map();

async function mountOf(context: Context, path: string): Promise<readonly [string, boolean]> {
  const mounts = context.shared(knownMounts);
  const known = [...mounts].find(([mount]) => `${path}/`.startsWith(mount));
  if (known) return known;
  try {
    const answer = await askVault(context, { method: 'GET', path: `${MOUNTS}/${path}` });
    const at = (name: string): string => str(lookup(answer, `data:${name}`) ?? '');
    const mount = [at('path'), /^(kv|generic)$/.test(at('type')) && at('options:version') === '2'] as const;
    if (mount[0] !== '') mounts.set(...mount);
    return mount;
  } catch (error) {
    // There is no such mount, or none for this token. The request itself then says which.
    if (error instanceof VaultError && [403, 404].includes(error.status)) return ['', false];
    throw error;
  }
}

/** As in Salt, a path in a versioned engine may be written with its `data/` or without. */
export async function locateSecret(context: Context, written: string): Promise<Location> {
  const path = segmentsOf(written).join('/');
  const [mount, isVersioned] = await mountOf(context, path);
  const inner = path.slice(mount.length).replace(/^(data|metadata)(\/|$)/, '');
  return { isVersioned, pathFor: (purpose) => (isVersioned ? `${mount}${purpose}/${inner}` : path) };
}

/** `whole` has the metadata of a versioned secret too. */
export async function readSecret(context: Context, path: string, version?: number) {
  const { isVersioned, pathFor } = await locateSecret(context, path);
  if (version !== undefined && !isVersioned) throw new VaultError(400, ['this engine keeps no versions'], path);
  const query = version === undefined ? undefined : { version: String(version) };
  const whole = (await askVault(context, { method: 'GET', path: pathFor('data'), query })).get('data') ?? null;
  const data = isVersioned ? lookup(whole, 'data') : whole;
  if (!isMapping(data)) throw new VaultError(404, [], path);
  return { data, whole };
}

/** With `replacing`, a versioned secret is written only if that is still its version, or 0 for none. */
export async function writeSecret(context: Context, path: string, data: Mapping, replacing?: Value): Promise<Value> {
  const { isVersioned, pathFor } = await locateSecret(context, path);
  const body = isVersioned ? { data, options: { cas: replacing } } : data;
  return (await askVault(context, { method: 'POST', path: pathFor('data'), body })).get('data') ?? true;
}
