import { resolve } from 'node:path';
import { knownLayoutOf, overridesOf, rolesIn, rootsAround } from '@saltern/check';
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

function layoutHere(): LooseRecord {
  const { saltclass, ...roots } = knownLayoutOf('.') ?? rootsAround(resolve('top.sls'), resolve('.'));
  return {
    ...overridesOf(roots),
    ext_pillar: saltclass && [{ saltclass: [{ path: saltclass }] }],
    master_tops: saltclass && { saltclass: { path: saltclass } },
  };
}

/** No config of this machine is read unless it is named. */
export async function configOf({ configDir, fileRoots, pillarRoots }: RootOptions): Promise<MasterConfig> {
  const overrides = overridesOf({ configDir, fileRoots, pillarRoots });
  if (configDir === undefined) {
    const settings = fileRoots
      ? overrides
      : { ...layoutHere(), ...(pillarRoots && { pillar_roots: overrides.pillar_roots }) };
    return restoreMasterConfig(mapping({ ...settings, conf_file: '/etc/salt/master' }));
  }
  const [role] = rolesIn(configDir);
  if (role === undefined) throw new UserError(`There is no master or minion config in ${configDir}`);
  if (role === 'master') return loadMasterConfig({ configDir, overrides });
  const minion = await loadMinionConfig({ configDir, overrides: { ...overrides, id: 'minion' } });
  return restoreMasterConfig(settingsOfTrees(minion).set('conf_file', resolve(configDir, 'minion')));
}
