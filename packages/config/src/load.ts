import { dirname, join, resolve } from 'node:path';
import {
  describeError,
  didYouMean,
  type Loose,
  type LooseRecord,
  type Mapping,
  mapping,
  str,
  toValue,
  UserError,
} from '@saltern/data';
import type * as z from 'zod';
import { type ConfigFiles, readConfigFiles } from './files.ts';
import { findMinionId } from './minion-id.ts';
import { isSaltSetting } from './salt-keys.ts';
import { type MasterSettings, masterSchema } from './settings/master.ts';
import { type MinionSettings, minionSchema } from './settings/minion.ts';
import { ROOTED_PATHS, type Role } from './settings/process.ts';

export interface Config<Settings> {
  readonly settings: Settings;
  /** Every setting and every key of the user's own, as templates and `config.get` see them. */
  readonly opts: Mapping;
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

function warningsFor(files: ConfigFiles, known: readonly string[]): string[] {
  return [...files.values.keys()].map(str).flatMap((key) => {
    if (known.includes(key)) return [];
    const warning = (message: string, hint?: string) => [
      describeError(new UserError(message, { place: files.placeOf(key), hint })),
    ];
    if (isSaltSetting(key)) return warning(`Saltern does not act on the setting '${key}'`);
    const hint =
      key.length >= SHORTEST_MISSPELLING || known.includes(key.toLowerCase()) ? didYouMean(key, known) : undefined;
    return hint ? warning(`'${key}' is not a setting`, hint) : [];
  });
}

function underRoot(root: string, path: string): string {
  return root === '/' || path === root || path.startsWith(`${root}/`) ? resolve(root, path) : join(root, path);
}

function settle<Schema extends z.ZodObject>(
  schema: Schema,
  files: ConfigFiles,
  mainFile: string,
  overrides: LooseRecord,
) {
  const known = Object.keys(schema.shape);
  const given = new Map([...files.values, ...mapping(overrides)]);
  // A key with nothing after its colon keeps its default.
  const parsed = schema.safeParse(Object.fromEntries(known.map((key) => [key, given.get(key) ?? undefined])));
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0] as z.core.$ZodIssue;
    const key = String(path[0]);
    throw new UserError(`The setting '${key}' ${message}`, {
      place: overrides[key] === undefined ? files.placeOf(key) : undefined,
    });
  }
  const values: Record<string, unknown> = { ...parsed.data, config_dir: dirname(mainFile), conf_file: mainFile };
  const root = resolve(values.root_dir as string);
  values.root_dir = root;
  for (const key of ROOTED_PATHS) values[key] = underRoot(root, values[key] as string);

  const opts: Mapping = new Map(Object.entries(values).map(([key, value]) => [key, toValue(value as Loose)]));
  const resolved: readonly string[] = ['root_dir', ...ROOTED_PATHS];
  for (const [key, value] of given)
    if (!resolved.includes(str(key)) && (value !== null || !opts.has(key))) opts.set(key, value);
  const settings = values as z.output<Schema> & { config_dir: string };
  return { settings, opts, warnings: [...files.warnings, ...warningsFor(files, known)] };
}

function load<Schema extends z.ZodObject>(role: Role, schema: Schema, { configDir, overrides = {} }: ConfigSource) {
  const mainFile = mainFileOf(role, configDir);
  const config = settle(schema, readConfigFiles(mainFile, `${role}.d/*.conf`), mainFile, overrides);
  config.opts.set('__role', role);
  return config;
}

export const loadMasterConfig = (source: ConfigSource = {}): MasterConfig => load('master', masterSchema, source);

export async function loadMinionConfig(source: ConfigSource = {}): Promise<MinionConfig> {
  const { settings, opts, warnings } = load('minion', minionSchema, source);
  const id = settings.id ?? (await findMinionId(settings.config_dir));
  opts.set('id', id);
  if (settings.master.length === 1) opts.set('master', settings.master[0] as string);
  return { settings: { ...settings, id }, opts, warnings };
}

/** The settings that functions see when they run on the master for a minion, as in a pillar file. */
export function configForRendering({ settings, opts }: MasterConfig, id: string): MinionConfig {
  const merged = { ...minionSchema.parse({}), ...settings, id, file_client: 'local' as const };
  return { settings: merged, opts: new Map([...opts, ['id', id], ['file_client', 'local']]), warnings: [] };
}
