import { sdbYamlData } from '@saltern/config';
import type { Context } from '@saltern/kit';
import { Registry, type SdbDriverDefinition, tableSource } from '@saltern/registry';
import { isTruthy, lookup, str } from '@saltern/values';

type Driver = SdbDriverDefinition<Context>;

/** The key is a variable of the process's environment. */
const env: Driver = {
  get: (key, _profile, { host }) => (Object.hasOwn(host.process.env, key) ? host.process.env[key] : null),
  /** As in Salt, a variable that is set keeps its value. */
  set(key, value, _profile, { host }) {
    if (!Object.hasOwn(host.process.env, key)) host.process.setVariable(key, str(value));
    return host.process.env[key];
  },
};

/**
 * The key is a path such as `db:password` in the profile's merged `files`, which must exist. With `gpg: True` the value
 * is decrypted.
 */
const yaml: Driver = {
  async get(key, profile, context) {
    const found =
      lookup(
        sdbYamlData(profile, (path) => context.host.files.read(path)),
        key,
      ) ?? null;
    if (!isTruthy(profile.get('gpg'))) return found;
    const { decryptValue } = await import('@saltern/pillar');
    return decryptValue(found, 'gpg', ['gpg'], await context.renderEnvironment());
  },
};

const loadVault = async () => import('../vault/sdb.ts');

/**
 * The key is a secret's path, a slash and one of its keys, or only the path for all of them. `sdb.set` reads and keeps
 * the secret's other keys, unless the profile has `patch: False`.
 */
const vault: Driver = {
  get: async (key, _profile, context) => (await loadVault()).get(key, context),
  set: async (key, value, profile, context) => (await loadVault()).set(key, value, profile, context),
};

const ours = tableSource(new Map(Object.entries({ env, yaml, vault })));

export const driversOf = ({ catalog, settings }: Context): Registry<Driver> =>
  new Registry('sdb', { tree: catalog.own?.<Driver>('sdb'), ours }, settings);
