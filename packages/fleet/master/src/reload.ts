import { LOGIN_SETTINGS, type MasterConfig, type MasterSettings } from '@saltern/config';
import { parseTarget } from '@saltern/targeting';
import { describeError, equals, type Mapping, repr, str } from '@saltern/values';
import { THE_MASTER } from './audit/deed.ts';
import type { Parts } from './parts.ts';

/** What reads one of these reads it each time, or follows `reloads`. The API reads the last two too. */
export const RELOADED: readonly string[] = [
  ...(['external_auth', 'permissive_acl', 'sharedsecret', 'auth.pam.service', 'token_expire'] as const),
  ...(['token_expire_user_override', 'publisher_acl', 'publisher_acl_blacklist', 'sudo_acl'] as const),
  ...(['plan_second_person', 'peer', 'peer_run', 'mine_get', 'nodegroups', 'reactor'] as const),
  ...LOGIN_SETTINGS,
  ...(['api_token_max_days', 'netapi_enable_clients', 'rest_cherrypy'] as const),
] satisfies (keyof MasterSettings)[];

/** Only the reading of the files depends on these. */
const WITHOUT_EFFECT = ['include', 'default_include'];

const isReloaded = ([key]: [unknown, unknown]): boolean => RELOADED.includes(key as string);

const withReloaded = (running: Mapping, next: Mapping): Mapping =>
  new Map([...[...running].filter((entry) => !isReloaded(entry)), ...[...next].filter(isReloaded)]);

/** A broken group fails only what names it, which may be long after the edit. */
const faultsOfGroups = ({ nodegroups }: MasterSettings): string[] =>
  [...nodegroups.keys()].map(str).flatMap((name) => {
    try {
      parseTarget(name, 'nodegroup', { nodegroups });
      return [];
    } catch (error) {
      return `The node group ${repr(name)} cannot be used: ${describeError(error)}`;
    }
  });

/** Changes the config that all parts share. A worker that has the old `given` gets no further task. */
export async function reload(parts: Parts<'audit' | 'config' | 'log' | 'reloads'>, next: MasterConfig): Promise<void> {
  const { config, log } = parts;
  for (const warning of [...next.warnings, ...faultsOfGroups(next.settings)]) log.warn(warning);
  const settings = Object.fromEntries(RELOADED.map((key) => [key, next.settings[key as keyof MasterSettings]]));
  const changed = RELOADED.filter((key) => !equals(config.given.get(key) ?? null, next.given.get(key) ?? null));
  parts.audit.note({ ...THE_MASTER, kind: 'master', function: 'master.reload', details: { changed }, outcome: 'done' });
  Object.assign(config.settings, settings);
  Object.assign(config, { given: withReloaded(config.given, next.given), opts: withReloaded(config.opts, next.opts) });
  await Promise.all(parts.reloads.map((follow) => follow()));

  const unheeded = [...new Set([...config.given.keys(), ...next.given.keys()])].filter(
    (key) => !WITHOUT_EFFECT.includes(str(key)) && !equals(config.given.get(key) ?? null, next.given.get(key) ?? null),
  );
  log.info('Reloaded the config');
  if (unheeded.length > 0) log.warn(`A restart is needed for the changes to ${unheeded.map(repr).join(', ')}`);
}

/** For what is built from several of the settings. */
export function rebuiltOnReload<Built>(settings: MasterSettings, build: () => Built): () => Built {
  const values = (): unknown[] => RELOADED.map((key) => settings[key as keyof MasterSettings]);
  let [seen, built] = [values(), build()];
  return () => {
    if (values().some((value, index) => value !== seen[index])) [seen, built] = [values(), build()];
    return built;
  };
}
