import { type Config, type ConfigSource, sdbUrisIn } from '@saltern/config';

/** A config with its `sdb://` addresses looked up, for a command that must not start while a setting lacks its value. */
export async function wholeConfig<Loaded extends Config<object>>(
  load: (source: ConfigSource) => Loaded | Promise<Loaded>,
  source: ConfigSource,
): Promise<Loaded> {
  const config = await load(source);
  if (sdbUrisIn(config.given).length === 0) return config;
  const whole = await load({ ...source, sdb: await (await import('./sdb-settings.ts')).askSdb(config) });
  // A setting without its value throws when it is read.
  Object.values(whole.settings);
  return whole;
}
