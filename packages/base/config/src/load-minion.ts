import { type Mapping, str, UserError } from '@saltern/values';
import { type Config, type ConfigSource, load, type MasterConfig, type MinionConfig, settle } from './load.ts';
import { minionIdOfHost, storedMinionId } from './minion-id.ts';
import { type MinionSettings, minionSchema } from './settings/minion.ts';

function named(config: Config<Omit<MinionSettings, 'id'>>, id: string): MinionConfig {
  const { settings, opts, given } = config;
  const idWasFound = (given.get('id') ?? null) === null;
  opts.set('id', id);
  given.set('id', id);
  if (settings.master.length === 1) opts.set('master', settings.master[0] as string);
  // Not a copy, which would read the settings that still wait for sdb.
  return { ...config, settings: Object.assign(settings, { id, idWasFound }) };
}

export async function loadMinionConfig(source: ConfigSource = {}): Promise<MinionConfig> {
  const config = load('minion', minionSchema, source);
  const { settings, given } = config;
  const known = settings.id ?? storedMinionId(settings.config_dir);
  if (known === undefined && given.get('id_function'))
    throw new UserError("Saltern cannot obey the setting 'id_function'", { hint: "Give the minion an 'id'." });
  const [id, domain] = [known ?? (await minionIdOfHost(settings)), settings.append_domain];
  return named(config, domain && !id.endsWith(domain) && !id.endsWith('.') ? `${id}.${domain}` : id);
}

export const restoreMinionConfig = (given: Mapping): MinionConfig =>
  named(settle('minion', minionSchema, given), str(given.get('id') ?? ''));

/** The settings that functions see when they run on the master for a minion, as in a pillar file. */
export function configForRendering({ settings, opts, given }: MasterConfig, id: string): MinionConfig {
  return {
    settings: { ...minionSchema.parse({}), ...settings, id, file_client: 'local' },
    opts: new Map([...opts, ['id', id], ['file_client', 'local']]),
    given,
    warnings: [],
  };
}
