import type { Context } from '@saltern/kit';
import { lookup, type Mapping, UserError, type Value } from '@saltern/values';
import { isMissing, readSecret, VaultError, writeSecret } from '@saltern/vault';

function split(address: string): [path: string, key: string] {
  const at = address.lastIndexOf(address.includes('?') ? '?' : '/');
  if (at < 0) throw new UserError(`'${address}' must be a path in Vault, a slash and a key`);
  return [address.slice(0, at), address.slice(at + 1)];
}

const secretIfAny = (context: Context, path: string) =>
  readSecret(context, path).catch((error: unknown) => (isMissing(error) ? undefined : Promise.reject(error)));

const orDenial = <T>(reading: Promise<T>): Promise<T | VaultError> =>
  reading.catch((error: unknown) =>
    error instanceof VaultError && error.status === 403 ? error : Promise.reject(error),
  );

/** A key of a secret or else, if the address is itself a secret's path, all of that secret. */
export async function get(address: string, context: Context): Promise<Value> {
  const [path, key] = split(address);
  // A mount's own path holds no secret.
  const parent = path.includes('/') ? await orDenial(secretIfAny(context, path)) : undefined;
  if (parent && !(parent instanceof VaultError) && parent.data.has(key)) return parent.data.get(key) ?? null;
  const whole = await orDenial(secretIfAny(context, `${path}/${key}`));
  if (whole && !(whole instanceof VaultError)) return whole.data;
  if (parent instanceof VaultError) throw parent;
  if (whole && !path.includes('/')) throw whole;
  return null;
}

/** The secret's other keys stay, unless the profile says `patch: False`. */
export async function set(address: string, value: Value, profile: Mapping, context: Context): Promise<true> {
  const [path, key] = split(address);
  const old = profile.get('patch') === false ? undefined : await secretIfAny(context, path);
  await writeSecret(context, path, new Map(old?.data).set(key, value), old && lookup(old.whole, 'metadata:version'));
  return true;
}
