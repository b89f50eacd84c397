import { dirname, join, resolve } from 'node:path';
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
} from '@saltern/values';
import { type ConfigFiles, readConfigFiles } from './files.ts';
import { isOwnSetting, isUsersOwn, mayBeMeantForUs, OWN_SECTION, ownSectionOf } from './own-settings.ts';
import { refusalOf } from './refused-settings.ts';
import { isSaltSetting } from './salt-keys.ts';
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
  /** Settings from the command line, which win over the files. */
  readonly overrides?: LooseRecord;
}

const SHORTEST_MISSPELLING = 6;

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
    if (known.includes(key) || key === OWN_SECTION) return [];
    if (isSaltSetting(key)) return warning(`Saltern does not act on the setting '${key}'`);
    const hint =
      key.length >= SHORTEST_MISSPELLING || known.includes(key.toLowerCase()) ? didYouMean(key, known) : undefined;
    return hint ? warning(`'${key}' is not a setting`, hint) : [];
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

export function settle<Table extends Settings>(
  role: Role,
  schema: SettingsSchema<Table>,
  given: Mapping,
  placeOf: (key: string) => Place | undefined = () => undefined,
): Config<ValuesOf<Table> & { config_dir: string }> {
  const own = ownSectionOf(given, given.has(OWN_SECTION) ? placeOf(OWN_SECTION) : undefined);
  const named = [...given].filter(([key, value]) => typeof key === 'string' && !isUsersOwn(key, value));
  const values: Record<string, unknown> = schema.parse(Object.fromEntries([...named, ...own]), (key) =>
    placeOf(own.has(key) ? OWN_SECTION : key),
  );
  const root = resolve(values.root_dir as string);
  const paths = ROOTED_PATHS.filter((key) => values[key] !== undefined).map(
    (key) => [key, underRoot(root, values[key] as string)] as const,
  );
  const resolved = new Map([['root_dir', root], ['config_dir', dirname(given.get('conf_file') as string)], ...paths]);
  Object.assign(values, Object.fromEntries(resolved));

  const opts = mapping();
  // `config.get` looks here first, so a default of ours would hide a grain or a pillar key of the same name.
  for (const key of Object.keys(schema.table)) if (!isOwnSetting(key)) opts.set(key, toValue(values[key] as Loose));
  const saltsPaths = [...resolved].filter(([key]) => !isOwnSetting(key));
  for (const [key, value] of [...mapping(factsInOpts()), ...given, ...saltsPaths])
    if (value !== null || !opts.has(key)) opts.set(key, value);
  // Formulas ask these to learn which features they may use.
  opts.set('__role', role).set('__cli', given.get('__cli') ?? `salt-${role}`);
  const settings = values as ValuesOf<Table> & { config_dir: string };
  return { settings, opts, given: new Map([...given, ['root_dir', root]]), warnings: [] };
}

export function load<Table extends Settings>(
  role: Role,
  schema: SettingsSchema<Table>,
  { configDir, overrides = {} }: ConfigSource,
) {
  const mainFile = mainFileOf(role, configDir);
  const files = readConfigFiles(mainFile, `${role}.d/*.conf`);
  const known = Object.keys(schema.table);
  assertObeyed(role, files, known);
  const given = new Map([...files.values, ...mapping({ ...overrides, conf_file: mainFile })]);
  const config = settle(role, schema, given, (key) => (overrides[key] === undefined ? files.placeOf(key) : undefined));
  return { ...config, warnings: [...files.warnings, ...warningsFor(files, known)] };
}
