import { BUILT_IN_RETURNERS } from '@saltern/jobs';
import { Registry, tableSource } from '@saltern/registry';
import type { ReturnerDefinition } from '../catalog/extensions.ts';
import type { MinionParts } from '../parts.ts';

const loadedOnUse = (name: (typeof BUILT_IN_RETURNERS)[number]): ReturnerDefinition => ({
  send: async ({ ret_kwargs, ...record }, context) =>
    (await import('./deliver.ts')).deliver(name, record, { ret_config: record.ret_config, ret_kwargs }, context),
  sendEvents: async (events, context) => (await import('./deliver.ts')).deliver(name, [...events], {}, context),
});

export function returnersOf({ catalog, config }: MinionParts): Registry<ReturnerDefinition> {
  const ours = tableSource(new Map(BUILT_IN_RETURNERS.map((name) => [name, loadedOnUse(name)])));
  return new Registry('returners', { tree: catalog.own?.<ReturnerDefinition>('returners'), ours }, config.settings);
}
