import { type MinionConfig, minionSchema, type TreeSettings } from '@saltern/config';
import type { Context } from '@saltern/engine';
import { syncedCodeStamp } from '@saltern/registry';
import type { RenderEnvironment } from '@saltern/template';
import { loadStateTops, type TopMatches } from '@saltern/tree';
import { type Mapping, str } from '@saltern/values';
import { hasUserModule } from './catalog/index.ts';
import type { TopsRequest } from './parts.ts';

export async function matchStateTop(
  context: Context,
  request: TopsRequest,
  given?: RenderEnvironment,
): Promise<TopMatches> {
  const { files, settings } = context;
  const environment = given ?? (await context.renderEnvironment());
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

/** Further settings of a minion that bear on what its top file gives. */
const RENDERING_SETTINGS =
  /^(renderer|disable_renders|jinja_|allow_undefined|pillar_(raise_on_missing|merge_lists)|(disable|whitelist)_modules)/;
/** The modules of the functions that a master lets a top file call. */
const TOP_FILE_MODULES = ['cp', 'grains', 'match', 'pillar', 'slsutil'];

/** Whether this minion's settings or modules could make something else of a top file than the master's would. */
export const rendersOwnTop = ({ given, settings }: MinionConfig): boolean =>
  [...given.keys()].map(str).some((name) => TOP_FILE_SETTINGS.includes(name) || RENDERING_SETTINGS.test(name)) ||
  hasUserModule(settings, ...TOP_FILE_MODULES) ||
  syncedCodeStamp(settings, 'renderers') !== undefined;

export function topSettingsFrom(settings: TreeSettings, values: Mapping): TreeSettings {
  const parsed: Record<string, unknown> = minionSchema.parse(
    Object.fromEntries(TOP_FILE_SETTINGS.map((name) => [name, values.get(name)])),
  );
  return { ...settings, ...Object.fromEntries(TOP_FILE_SETTINGS.map((name) => [name, parsed[name]])) };
}
