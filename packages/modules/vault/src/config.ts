import type { Context } from '@saltern/kit';
import { isMapping, isTruthy, lookup, type Mapping, str, UserError, type Value } from '@saltern/values';

/** What reaching Vault takes, which the master's daemon has too. */
export type Surroundings = Pick<Context, 'host' | 'settings' | 'opts' | 'log'>;

export interface Server {
  readonly url: string;
  /** False, a file of authorities or their text; else the machine's own count. */
  readonly verify: Value;
  readonly namespace?: string;
}

/** Each setting, followed by its names in Salt 3006. The reference prints these comments. */
const OBEYED = [
  /** Where Vault is. No redirect to another server is followed, so name the active node or one that forwards. */
  ['server:url', 'url'],
  /** The namespace. */
  ['server:namespace', 'namespace'],
  /** A file of authorities, their PEM text, or False. A minion uses the master's, so it needs that file too. */
  ['server:verify', 'verify'],
  /** As `server:verify`, and wins over it. */
  ['client:verify'],
  /** `token` or `approle`. */
  ['auth:method'],
  /** The token to log in with. */
  ['auth:token'],
  /** The AppRole's role id. */
  ['auth:role_id'],
  /** The AppRole's secret id. */
  ['auth:secret_id'],
  /** Where AppRole is mounted. */
  ['auth:approle_mount'],
  /** With `local`, a minion uses the login in its own config and does not ask the master. */
  ['config_location'],
  /** The patterns of a minion's policies. */
  ['policies:assign', 'policies'],
  /** Compile the pillar for each token, if a pattern names it. */
  ['policies:refresh_pillar', 'policies_refresh_pillar'],
  /** Only `token` is accepted. */
  ['issue:type'],
  /** `role_name` is the token role, and `params` has such limits as `explicit_max_ttl` and `num_uses`. */
  ['issue:token', 'role_name', 'auth:ttl', 'auth:uses'],
  /** A minion's config may choose its token's lifetime and uses. */
  ['issue:allow_minion_override_params', 'auth:allow_minion_override'],
  /** On a minion, the lifetime and uses that it asks for. */
  ['issue_params'],
  /** The keys for `salt-run vault.unseal`. */
  ['keys'],
].flat();

const warnedOf = new Set<string>();

/** Once for each in a process. */
function warnOfUnused(section: Mapping, log: Surroundings['log']): void {
  const paths = [...section].flatMap(([name, value]) =>
    isMapping(value) && name !== 'issue_params'
      ? Array.from(value.keys(), (key) => `${str(name)}:${str(key)}`)
      : str(name),
  );
  for (const path of paths.filter((one) => !OBEYED.includes(one) && !warnedOf.has(one))) {
    warnedOf.add(path);
    log.warn(`Saltern does not act on the setting 'vault:${path}'`);
  }
}

/** The section `vault`, in the form of Salt 3006 or of saltext-vault. Where both have a name, the newer one is first. */
export function vaultConfigOf({ opts, log }: Surroundings) {
  const section = opts.get('vault') ?? new Map();
  if (!isMapping(section)) throw new UserError("The setting 'vault' must be a mapping");
  warnOfUnused(section, log);
  const at = (...paths: string[]): Value =>
    paths.map((path) => lookup(section, path) ?? null).find((one) => one !== null) ?? null;
  const text = (...paths: string[]): string | undefined => {
    const value = at(...paths);
    if (value === null) return undefined;
    if (isMapping(value) || Array.isArray(value) || str(value).startsWith('sdb://'))
      throw new UserError(`The setting 'vault:${paths[0]}' must be text, or an sdb address that has some`);
    return str(value);
  };
  const required = (...paths: string[]): string => {
    const found = text(...paths);
    if (found) return found;
    throw new UserError(`The setting 'vault:${paths[0]}' is missing`);
  };
  const oneOf = (path: string, ...words: string[]): string | undefined => {
    const word = text(path);
    if (word === undefined || words.includes(word)) return word;
    throw new UserError(`Saltern cannot obey 'vault:${path}: ${word}'`, { hint: `It takes ${words.join(' or ')}.` });
  };
  const mappingAt = (path: string): Mapping => {
    const found = at(path) ?? new Map();
    if (isMapping(found)) return found;
    throw new UserError(`The setting 'vault:${path}' must be a mapping`);
  };
  /** Under `auth`, Salt 3006 has two of these. */
  const tokenParameters = (path: string): Mapping =>
    new Map(
      [
        ['explicit_max_ttl', at('auth:ttl')] as const,
        ['num_uses', at('auth:uses')] as const,
        ...mappingAt(path),
      ].filter(([, value]) => value !== null),
    );
  const verify = at('client:verify', 'server:verify', 'verify');
  return {
    verify,
    location: oneOf('config_location', 'local', 'master'),
    server: (): Server => ({
      url: required('server:url', 'url'),
      verify,
      namespace: text('server:namespace', 'namespace'),
    }),
    login: () =>
      oneOf('auth:method', 'token', 'approle') === 'approle'
        ? {
            mount: text('auth:approle_mount') ?? 'approle',
            role_id: required('auth:role_id'),
            secret_id: text('auth:secret_id'),
          }
        : required('auth:token'),
    /** What a minion would like of the token that it is issued. */
    wishes: () => tokenParameters('issue_params'),
    issue() {
      oneOf('issue:type', 'token');
      return {
        role: text('issue:token:role_name', 'role_name'),
        parameters: tokenParameters('issue:token:params'),
        obeysMinions: at('issue:allow_minion_override_params', 'auth:allow_minion_override') === true,
      };
    },
    policyPatterns(): string[] {
      const policies = at('policies');
      const isNewer = isMapping(policies) || isTruthy(at('server'));
      const ofMinion = isNewer ? 'saltstack/{minion}' : 'saltstack/minion/{minion}';
      const usual = isNewer ? ['saltstack/minions', ofMinion] : [ofMinion, 'saltstack/minions'];
      return [(isMapping(policies) ? policies.get('assign') : policies) ?? usual].flat().map(str);
    },
    refreshesPillar: at('policies:refresh_pillar', 'policies_refresh_pillar') === true,
    unsealKeys: () => [at('keys') ?? []].flat().map(str),
  };
}
