import { loadPackageManagers } from '@saltern/builtin';
import type { Mapping } from '@saltern/values';
import type { BaseGrains } from '../grains/keeper.ts';
import { withHelperContext } from '../helper-context.ts';

type Listing = readonly [manager: 'dpkg' | 'rpm', list: string];

/** Null where the packages are neither dpkg's nor rpm's. Half-installed ones count, as their files are there. */
export const listPackages = (given: Mapping, baseGrains: BaseGrains | null): Promise<Listing | null> =>
  withHelperContext(given, baseGrains, 'pkg.list_pkgs', async (context) => {
    const { hasOurManager, packagesOf } = await loadPackageManagers();
    const manager = (await hasOurManager(context)) ? await packagesOf(context) : undefined;
    if (!manager || manager.kind === 'other') return null;
    const { installed, unfinished } = await manager.inventory();
    const lines = [...installed, ...unfinished].flatMap(([name, versions]) => versions.map((one) => `${name} ${one}`));
    return [manager.kind === 'apt' ? 'dpkg' : 'rpm', lines.sort().join('\n')];
  });
