import type { Logger, MasterSettings } from '@saltern/config';
import { didYouMean, isTruthy, type Mapping, type Place, str, UserError, type Value } from '@saltern/values';
import { KEYS, type Keys } from './keys.ts';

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
  // An entry that says `sudo: False` has opted out of a default's user on purpose.
  if (keys.sudo_user && !keys.sudo && !entry.keys.has('sudo'))
    log.warn(`'sudo_user' has no effect without 'sudo', so the job runs as the login user`);
  return {
    ...keys,
    id,
    host: keys.host,
    ssh_options: [...(keys.ssh_options ?? []), ...settings.ssh_options],
    timeout: keys.timeout || DEFAULT_TIMEOUT_SECONDS,
    configFile: entry.configFile,
  };
}
