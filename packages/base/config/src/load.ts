import { dirname, join, resolve } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import {
  describeError,
  didYouMean,
  type Loose,
  type LooseRecord,
  type Mapping,
  mapping,
  type Place,
  str,
  toValue,
  UserError,
  type Value,
} from '@saltern/values';
import { type ConfigFiles, readConfigFiles } from './files.ts';
import { isOwnSetting, isUsersOwn, mayBeMeantForUs, OWN_SECTION, ownSectionOf } from './own-settings.ts';
import { refusalOf } from './refused-settings.ts';
import { isSaltSetting } from './salt-keys.ts';
import { plainSdbAnswers, sdbUrisIn, withSdbAnswers } from './sdb.ts';
import type { MasterSettings } from './settings/master.ts';
import type { MinionSettings } from './settings/minion.ts';
import { ROOTED_PATHS, type Role } from './settings/process.ts';
import type { Settings, SettingsSchema, ValuesOf } from './settings/setting.ts';

export interface Config<Values> {
  readonly settings: Values;
  /** Every setting and every key of the user's own, as templates and `config.get` see them. */
  readonly opts: Mapping;
  /** The keys that the user gave, from which a child process restores the same config. */
  readonly given: Mapping;
  /** For the caller to log, once it has a logger. */
  readonly warnings: readonly string[];
}

export type MinionConfig = Config<MinionSettings>;
export type MasterConfig = Config<MasterSettings>;

export interface ConfigSource {
  /** `-c`; else `SALT_CONFIG_DIR`, else `/etc/salt`. */
  readonly configDir?: string;
  /** In place of the role's file in that folder. */
  readonly mainFile?: string;
  /** In place of the disk. */
  readonly readFile?: typeof readIfPresent;
  /** Settings from the command line, which win over the files. */
  readonly overrides?: LooseRecord;
  /** Settings from another of the user's files, such as a Saltfile. They count as those of a last config file. */
  readonly further?: { readonly values: Mapping; readonly file: string };
  /** By `sdb://` address, what drivers other than `env` and `yaml` gave, or why they failed. */
  readonly sdb?: { readonly answers: ReadonlyMap<string, Value>; readonly faults: ReadonlyMap<string, string> };
}

const SHORTEST_MISSPELLING = 6;
/** Other unknown keys may be the user's own data. */
const LOGIN_KEY = /^auth\.(ldap|oidc)(\.|$)/i;

function mainFileOf(role: Role, configDir: string | undefined): string {
  const named = configDir === undefined ? process.env[`SALT_${role.toUpperCase()}_CONFIG`] : undefined;
  return resolve(named ?? join(configDir ?? process.env.SALT_CONFIG_DIR ?? '/etc/salt', role));
}

function assertObeyed(role: Role, files: ConfigFiles, known: readonly string[]): void {
  for (const key of files.values.keys()) {
    const refusal = typeof key === 'string' && !known.includes(key) && refusalOf(role, key, files.values);
    if (!refusal) continue;
    throw new UserError(`Saltern cannot obey the setting '${key}', which in Salt ${refusal.effect}`, {
      place: files.placeOf(key),
      hint: refusal.instead ?? 'Take it out if you can do without that.',
    });
  }
}

function warningsFor(files: ConfigFiles, known: readonly string[]): string[] {
  return [...files.values].flatMap(([name, value]) => {
    const key = str(name);
    const warning = (message: string, hint?: string) => [
      describeError(new UserError(message, { place: files.placeOf(key), hint })),
    ];
    if (mayBeMeantForUs(key, value) && !ownSectionOf(files.values).has(key))
      return warning(`The value of '${key}' does not fit Saltern's setting of that name, so it is taken for your own`);
    if (key === 'features' && known.includes(key) && value instanceof Map) {
      const idle = [...value.keys()].filter((feature) => feature !== 'x509_v2');
      return idle.flatMap((feature) => warning(`Saltern does not act on the feature '${str(feature)}'`));
    }
    if (known.includes(key) || key === OWN_SECTION) return [];
    if (isSaltSetting(key)) return warning(`Saltern does not act on the setting '${key}'`);
    const hint =
      key.length >= SHORTEST_MISSPELLING || known.includes(key.toLowerCase()) ? didYouMean(key, known) : undefined;
    return hint || LOGIN_KEY.test(key) ? warning(`'${key}' is not a setting`, hint) : [];
  });
}

function underRoot(root: string, path: string): string {
  return root === '/' || path === root || path.startsWith(`${root}/`) ? resolve(root, path) : join(root, path);
}

/** Settings of Salt's that templates read, and that have only one value here. */
const factsInOpts = (): LooseRecord => ({
  hash_type: 'sha256',
  transport: 'zeromq',
  user: process.geteuid?.() === 0 ? 'root' : process.env.USER,
});

/** A setting of ours keeps an address that gives nothing, since None would stand for its default. */
function withSdbValues(values: Mapping, known: readonly string[], { sdb }: ConfigSource): Mapping {
  if (sdbUrisIn(values).length === 0) return values;
  const answers = new Map([...plainSdbAnswers(values, readIfPresent), ...(sdb?.answers ?? [])]);
  const found = new Map([...answers].filter(([, answer]) => answer !== null));
  const isOurs = (key: Value, value: Value) =>
    key === OWN_SECTION || (known.includes(str(key)) && !isUsersOwn(key, value));
  return new Map(
    Array.from(values, ([key, value]) => [key, withSdbAnswers(value, isOurs(key, value) ? found : answers)]),
  );
}

export function settle<Table extends Settings>(
  role: Role,
  schema: SettingsSchema<Table>,
  given: Mapping,
  placeOf: (key: string) => Place | undefined = () => undefined,
  sdb?: ConfigSource['sdb'],
): Config<ValuesOf<Table> & { config_dir: string }> {
  const own = ownSectionOf(given, given.has(OWN_SECTION) ? placeOf(OWN_SECTION) : undefined);
  const named = [...given].filter(([key, value]) => typeof key === 'string' && !isUsersOwn(key, value));
  const written = new Map([...named, ...own]);
  const place = (key: string): Place | undefined => placeOf(own.has(key) ? OWN_SECTION : key);
  const urisOf = (key: string): string[] =>
    Object.hasOwn(schema.table, key) ? sdbUrisIn(written.get(key) ?? null) : [];
  const waiting = new Set([...written.keys()].map(str).filter((key) => urisOf(key).length > 0));
  const ready = [...written].filter(([key]) => !waiting.has(str(key)));
  const values: Record<string, unknown> = schema.parse(Object.fromEntries(ready), place);
  // Only what reads such a setting fails, so `salt` works without the secrets that the daemon was started with.
  for (const key of waiting) {
    const get = (): never => {
      const [uri = ''] = urisOf(key);
      throw new UserError(`The setting '${key}' has no value from ${uri}`, {
        place: place(key),
        hint: sdb?.faults.get(uri),
      });
    };
    Object.defineProperty(values, key, { get, enumerable: true });
  }
  const root = resolve(values.root_dir as string);
  const paths = ROOTED_PATHS.filter((key) => values[key] !== undefined).map(
    (key) => [key, underRoot(root, values[key] as string)] as const,
  );
  const resolved = new Map([['root_dir', root], ['config_dir', dirname(given.get('conf_file') as string)], ...paths]);
  Object.assign(values, Object.fromEntries(resolved));

  const opts = mapping();
  // `config.get` looks here first, so a default of ours would hide a grain or a pillar key of the same name.
  for (const key of Object.keys(schema.table))
    if (!isOwnSetting(key) && !waiting.has(key)) opts.set(key, toValue(values[key] as Loose));
  const saltsPaths = [...resolved].filter(([key]) => !isOwnSetting(key));
  for (const [key, value] of [...mapping(factsInOpts()), ...given, ...saltsPaths])
    if (value !== null || !opts.has(key)) opts.set(key, value);
  // Formulas ask these to learn which features they may use.
  opts.set('__role', role).set('__cli', given.get('__cli') ?? `salt-${role}`);
  const settings = values as ValuesOf<Table> & { config_dir: string };
  return { settings, opts, given: new Map([...given, ['root_dir', root]]), warnings: [] };
}

const withFurther = (files: ConfigFiles, { values, file }: NonNullable<ConfigSource['further']>): ConfigFiles => ({
  values: new Map([...files.values, ...values]),
  warnings: files.warnings,
  placeOf: (key, entry) => (values.has(key) ? { file } : files.placeOf(key, entry)),
});

export function load<Table extends Settings>(role: Role, schema: SettingsSchema<Table>, source: ConfigSource) {
  const { configDir, mainFile = mainFileOf(role, configDir), overrides = {} } = source;
  const read = readConfigFiles(mainFile, `${role}.d/*.conf`, source.readFile);
  const written = source.further ? withFurther(read, source.further) : read;
  const known = Object.keys(schema.table);
  const files = { ...written, values: withSdbValues(written.values, known, source) };
  assertObeyed(role, written, known);
  if (files.values !== written.values) assertObeyed(role, files, known);
  const given = new Map([...files.values, ...mapping({ ...overrides, conf_file: mainFile })]);
  const config = settle(
    role,
    schema,
    given,
    (key) => (overrides[key] === undefined ? files.placeOf(key) : undefined),
    source.sdb,
  );
  return { ...config, warnings: [...files.warnings, ...warningsFor(files, known)] };
}
