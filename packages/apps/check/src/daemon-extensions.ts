import { BUILT_IN_RETURNERS } from '@saltern/jobs';
import { Registry, tableSource } from '@saltern/registry';
import { str } from '@saltern/values';
import type { ReadConfig } from './configs.ts';
import type { Tools } from './tools.ts';

/** Checks the returners and engines that a config names. */
export function checkDaemonExtensions({ config: { settings }, placeOf }: ReadConfig, { knownModules }: Tools): void {
  const ours = tableSource<unknown>(new Map(BUILT_IN_RETURNERS.map((name) => [name, name])));
  const returners = new Registry('returners', { tree: knownModules.tree('returners'), ours }, settings);
  const [setting, names] =
    'event_return' in settings ? ['event_return', settings.event_return] : ['return', settings.return];
  for (const name of names.flatMap((text) => text.match(/[^\s,]+/g) ?? []))
    knownModules.checkExtension(returners, name, 'setting', placeOf(setting));

  const engines = new Registry('engines', { tree: knownModules.tree('engines') }, settings);
  for (const [name, options] of settings.engines.flatMap((entry) => [...entry]))
    knownModules.checkExtension(engines, str(options?.get('engine_module') ?? name), 'setting', placeOf('engines'));
}
