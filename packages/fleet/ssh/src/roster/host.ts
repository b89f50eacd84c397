import { arg } from '@saltern/arguments';
import type { Logger, MasterSettings } from '@saltern/config';
import { didYouMean, isTruthy, type Mapping, type Place, str, UserError, type Value } from '@saltern/values';
import type * as z from 'zod';

/** ssh may put these into a `ProxyCommand`, which a shell reads. */
const PLAIN_HOST = /^(?!-)[\p{L}\p{N}_.:%@+/-]+$/u;
const PLAIN_USER = /^(?!-)[\p{L}\p{N}_.@+-]+(\\[\p{L}\p{N}_.@+-]+)?\$?$/u;

const line = () => arg.strictText.refine((text) => !/\p{Cc}/u.test(text), 'must be one line');
const userName = () => arg.strictText.refine((name) => PLAIN_USER.test(name), "must be a user's name");

/** Made on use, as settings are. */
const KEYS = {
  host: () =>
    arg.strictText
      .overwrite((name) => name.replace(/^\[(.*)\]$/, '$1'))
      .refine((name) => PLAIN_HOST.test(name), "must be a host's name or address"),
  port: () => arg.port,
  user: userName,
  passwd: line,
  priv: line,
  priv_passwd: line,
  identities_only: () => arg.flag,
  sudo: () => arg.flag,
  sudo_user: userName,
  tty: () => arg.flag,
  timeout: () => arg.seconds,
  keepalive: () => arg.flag,
  keepalive_interval: () => arg.count,
  keepalive_count_max: () => arg.count,
  ssh_options: () => arg.strictTexts,
  remote_port_forwards: line,
  thin_dir: line,
  disable_wipe: () => arg.flag,
  set_path: line,
  // YAML has made a number of 022 that reads 22.
  cmd_umask: () => arg.strictText.refine((mask) => /^[0-7]{1,4}$/.test(mask), "must be a mask such as '022'"),
  ssh_pre_flight: line,
  ssh_pre_flight_args: () => arg.strictTexts,
  ssh_pre_hook: () => arg.strictText,
  minion_opts: () => arg.mapping,
  grains: () => arg.mapping,
  mine_functions: () => arg.mapping,
};

type Keys = { readonly [Key in keyof typeof KEYS]?: z.output<ReturnType<(typeof KEYS)[Key]>> };

/** How to reach one host, with all defaults filled in. */
export type RosterHost = Keys & {
  readonly id: string;
  readonly host: string;
  readonly timeout: number;
  /** The config of ssh's that lists it, if that is not the one that ssh reads anyway. */
  readonly configFile?: string;
};

/** A host as a roster lists it. A key that is None has no default either. */
export interface RosterEntry {
  readonly keys: Mapping;
  readonly configFile?: string;
  placeOf(key: string): Place | undefined;
}

const DEFAULT_TIMEOUT_SECONDS = 60;

const defaultsOf = (id: string, settings: MasterSettings): Record<string, Value | undefined> => ({
  host: id,
  port: settings.ssh_port,
  user: settings.ssh_user,
  passwd: settings.ssh_passwd,
  priv_passwd: settings.ssh_priv_passwd,
  identities_only: settings.ssh_identities_only,
  sudo: settings.ssh_sudo,
  sudo_user: settings.ssh_sudo_user,
  timeout: settings.ssh_timeout,
  keepalive: settings.ssh_keepalive,
  keepalive_interval: settings.ssh_keepalive_interval,
  keepalive_count_max: settings.ssh_keepalive_count_max,
  remote_port_forwards: settings.ssh_remote_port_forwards,
});

export function hostOf(
  id: string,
  entry: RosterEntry,
  settings: MasterSettings,
  log: Pick<Logger, 'warn'>,
): RosterHost {
  const found: Record<string, unknown> = {};
  for (const [name, value] of new Map([...Object.entries(defaultsOf(id, settings)), ...entry.keys])) {
    const key = str(name);
    const refuse = (why: string) => new UserError(`The '${key}' of ${id} ${why}`, { place: entry.placeOf(key) });
    if (value === undefined || value === null || value === '') continue;
    if (Object.hasOwn(KEYS, key)) {
      const parsed = KEYS[key as keyof Keys]().safeParse(value);
      if (parsed.error) throw refuse(parsed.error.issues[0]?.message ?? '');
      found[key] = parsed.data;
    } else if (key !== 'winrm')
      log.warn(`Saltern does not act on the roster key '${key}'. ${didYouMean(key, Object.keys(KEYS)) ?? ''}`.trim());
    else if (isTruthy(value)) throw refuse('is not supported: hosts must run Linux');
  }
  const keys = found as Keys;
  if (keys.host === undefined) throw new UserError(`The 'host' of ${id} is empty`, { place: entry.placeOf('host') });
  return {
    ...keys,
    id,
    host: keys.host,
    ssh_options: [...(keys.ssh_options ?? []), ...settings.ssh_options],
    timeout: keys.timeout || DEFAULT_TIMEOUT_SECONDS,
    configFile: entry.configFile,
  };
}
