import { minionSchema, type TreeSettings } from '@saltern/config';
import type { Mapping } from '@saltern/data';
import type { Context } from '@saltern/engine';
import type { RenderEnvironment } from '@saltern/template';
import { type FileTree, loadStateTops, type TopMatches } from '@saltern/tree';
import type { TopsRequest } from './parts.ts';

export async function matchStateTop(
  context: Context,
  request: TopsRequest,
  within: { files?: FileTree; environment?: RenderEnvironment; settings?: TreeSettings } = {},
): Promise<TopMatches> {
  const {
    files = context.files,
    environment = await context.renderEnvironment(),
    settings = context.settings,
  } = within;
  const subject = { id: context.settings.id, grains: environment.grains, pillar: environment.pillar };
  const { matchTopFiles } = await loadStateTops();
  return matchTopFiles({ ...request, files, settings, environment, subject });
}

/** The top file's states and those of `master_tops`, each once. */
export function joinTops(
  fromFile: TopMatches,
  fromMasterTops: TopMatches,
  { saltenv }: TopsRequest,
  { master_tops_first }: Pick<TreeSettings, 'master_tops_first'>,
): TopMatches {
  const joined = new Map(fromFile);
  for (const [environment, names] of fromMasterTops) {
    if (saltenv !== undefined && environment !== saltenv) continue;
    const own = joined.get(environment) ?? [];
    joined.set(environment, [...new Set(master_tops_first ? [...names, ...own] : [...own, ...names])]);
  }
  return joined;
}

/** The settings by which top files are read. A master sends its own to a minion that has to render them itself. */
export const TOP_FILE_SETTINGS: readonly string[] = [
  'state_top',
  'state_top_saltenv',
  'top_file_merging_strategy',
  'env_order',
  'default_top',
  'nodegroups',
  'master_tops_first',
];

export function topSettingsFrom(settings: TreeSettings, values: Mapping): TreeSettings {
  const parsed: Record<string, unknown> = minionSchema.parse(
    Object.fromEntries(TOP_FILE_SETTINGS.map((name) => [name, values.get(name)])),
  );
  return { ...settings, ...Object.fromEntries(TOP_FILE_SETTINGS.map((name) => [name, parsed[name]])) };
}
