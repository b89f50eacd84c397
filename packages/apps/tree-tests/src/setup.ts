import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { knownLayoutOf, rootsAround } from '@saltern/check';
import {
  loadMasterConfig,
  loadMinionConfig,
  type MasterConfig,
  restoreMasterConfig,
  settingsOfTrees,
} from '@saltern/config';
import { type LooseRecord, mapping, UserError } from '@saltern/values';

export interface RootOptions {
  /** The folder with the config of a master, or of a minion without one. */
  readonly configDir?: string;
  /** In place of the config's, as the environment `base`. */
  readonly fileRoots?: readonly string[];
  readonly pillarRoots?: readonly string[];
}

function baseOf(folders: readonly string[] | undefined): LooseRecord | undefined {
  for (const folder of folders ?? []) if (!existsSync(folder)) throw new UserError(`There is no folder ${folder}`);
  return folders && { base: folders.map((folder) => resolve(folder)) };
}

function layoutHere(): LooseRecord {
  const { fileRoots, pillarRoots, saltclass } = knownLayoutOf('.') ?? rootsAround(resolve('top.sls'), resolve('.'));
  return {
    file_roots: Object.fromEntries(fileRoots),
    pillar_roots: Object.fromEntries(pillarRoots),
    ext_pillar: saltclass && [{ saltclass: [{ path: saltclass }] }],
    master_tops: saltclass && { saltclass: { path: saltclass } },
  };
}

/** No config of this machine is read unless it is named. */
export async function configOf({ configDir, fileRoots, pillarRoots }: RootOptions): Promise<MasterConfig> {
  const overrides = { file_roots: baseOf(fileRoots), pillar_roots: baseOf(pillarRoots) };
  if (configDir === undefined) {
    const found = fileRoots ? { pillar_roots: { base: [] } } : layoutHere();
    return restoreMasterConfig(
      new Map([...mapping({ ...found, conf_file: '/etc/salt/master' }), ...mapping(overrides)]),
    );
  }
  const role = ['master', 'minion'].find((name) =>
    [name, `${name}.d`].some((own) => existsSync(resolve(configDir, own))),
  );
  if (role === undefined) throw new UserError(`There is no master or minion config in ${configDir}`);
  if (role === 'master') return loadMasterConfig({ configDir, overrides });
  const minion = await loadMinionConfig({ configDir, overrides: { ...overrides, id: 'minion' } });
  return restoreMasterConfig(settingsOfTrees(minion).set('conf_file', resolve(configDir, 'minion')));
}
